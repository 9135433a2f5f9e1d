/* Names regions of time and buffers in an xferprof trace. For C and C++; there is nothing to link.
 * Without the profiler each call is one load and one branch.
 *
 *   { xferprof::Range range("frame"); ... }       or  xferprof_range_begin("frame"); ...
 * xferprof_range_end(); xferprof::name_buffer(bo, "weights");         or  xferprof_name_buffer(handle,
 * "weights");
 */
#ifndef XFERPROF_ANNOTATE_H
#define XFERPROF_ANNOTATE_H

#include <stdlib.h>
#include <string.h>

#define XFERPROF_ANNOTATE_KEY "XFERPROF_ANNOTATE_1"
#define XFERPROF_ANNOTATE_MAGIC "\0xferprof-ann-1"

/* Not for direct use. */
struct xferprof_annotate_table {
  char magic[16];
  void (*range_begin)(const char*);
  void (*range_end)(void);
  void (*mark)(const char*);
  void (*name_buffer)(const void*, const char*);
  void (*set_paused)(int);
};

/* The profiler, if it is there, answers getenv with its table. Unlike a weak symbol or dlsym, that needs
 * neither a position-independent program nor a library. */
static inline const struct xferprof_annotate_table* xferprof_annotate_table_(void) {
  static struct xferprof_annotate_table absent;
  static const struct xferprof_annotate_table* known;
  const struct xferprof_annotate_table* table = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (__builtin_expect(!table, 0)) {
    const char* answer = getenv(XFERPROF_ANNOTATE_KEY);
    const int present = answer && !answer[0] && !strcmp(answer + 1, &XFERPROF_ANNOTATE_MAGIC[1]);
    table = present ? (const struct xferprof_annotate_table*)(const void*)answer : &absent;
    __atomic_store_n(&known, table, __ATOMIC_RELAXED);
  }
  return table;
}

/* Regions nest on their thread. */
static inline void xferprof_range_begin(const char* name) {
  const struct xferprof_annotate_table* table = xferprof_annotate_table_();
  if (table->range_begin) table->range_begin(name);
}

static inline void xferprof_range_end(void) {
  const struct xferprof_annotate_table* table = xferprof_annotate_table_();
  if (table->range_end) table->range_end();
}

/* A region of no length. */
static inline void xferprof_mark(const char* name) {
  const struct xferprof_annotate_table* table = xferprof_annotate_table_();
  if (table->mark) table->mark(name);
}

/* `buffer` is an xrtBufferHandle, a cl_mem or a pointer from clSVMAlloc. */
static inline void xferprof_name_buffer(const void* buffer, const char* name) {
  const struct xferprof_annotate_table* table = xferprof_annotate_table_();
  if (table->name_buffer) table->name_buffer(buffer, name);
}

/* Between these, the process's calls are not recorded. */
static inline void xferprof_pause(void) {
  const struct xferprof_annotate_table* table = xferprof_annotate_table_();
  if (table->set_paused) table->set_paused(1);
}

static inline void xferprof_resume(void) {
  const struct xferprof_annotate_table* table = xferprof_annotate_table_();
  if (table->set_paused) table->set_paused(0);
}

#ifdef __cplusplus
namespace xferprof {

// A region that lasts as long as this object.
class Range {
 public:
  explicit Range(const char* name) { xferprof_range_begin(name); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { xferprof_range_end(); }
};

// For xrt::bo.
template <class Buffer>
auto name_buffer(const Buffer& buffer, const char* name) -> decltype(void(buffer.get_handle().get())) {
  xferprof_name_buffer(buffer.get_handle().get(), name);
}

// For cl::Buffer.
template <class Buffer>
auto name_buffer(const Buffer& buffer, const char* name) -> decltype(void(buffer())) {
  xferprof_name_buffer(buffer(), name);
}

inline void name_buffer(const void* buffer, const char* name) { xferprof_name_buffer(buffer, name); }

}  // namespace xferprof
#endif

#endif
