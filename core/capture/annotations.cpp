#include "core/capture/annotations.h"

#include "core/interpose/hook.h"
#include "xferprof/annotate.h"

namespace xferprof::capture {
namespace {

std::string_view or_empty(const char* name) { return name != nullptr ? name : ""; }

// Regions are written during a pause too, so that their ends and beginnings pair up; but not after the
// recording.
Writer* annotation_writer() {
  const Session* session = recorder.session.load(std::memory_order_acquire);
  return session != nullptr && (session->end_ns == kNever || now_ns() < session->end_ns) ? thread_writer()
                                                                                         : nullptr;
}

constexpr xferprof_annotate_table kTable = {
    XFERPROF_ANNOTATE_MAGIC,
    [](const char* name) { begin_range(Key::none, name); },
    [] { end_range(Key::none); },
    [](const char* name) { mark(name, now_ns()); },
    [](const void* buffer, const char* name) { name_buffer(key_of(buffer), name); },
    [](int paused) { set_paused(paused != 0); }};

const char* get_variable(const char* name) {
  if (name[0] == 'X' && std::strcmp(name, XFERPROF_ANNOTATE_KEY) == 0) return kTable.magic;
  return interpose::real<get_variable>()(name);
}
XFERPROF_HOOK_FOR(outside_xrt, get_variable, "getenv");

}  // namespace

void begin_range(Key key, const char* name) {
  if (Writer* writer = annotation_writer())
    writer->write_anywhere(RangeBegin{at(now_ns()), key}, or_empty(name));
}

void end_range(Key key) {
  if (Writer* writer = annotation_writer()) writer->write_anywhere(RangeEnd{at(now_ns()), key});
}

void mark(const char* name, int64_t time_ns) {
  if (Writer* writer = annotation_writer()) writer->write_anywhere(Mark{at(time_ns)}, or_empty(name));
}

void name_buffer(Key buffer, const char* name) {
  if (Writer* writer = annotation_writer())
    writer->write_anywhere(BufferName{at(now_ns()), buffer}, or_empty(name));
}

}  // namespace xferprof::capture
