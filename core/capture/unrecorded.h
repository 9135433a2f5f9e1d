// Entry points that move data or start work, and that we do not record. Their calls are passed on unchanged,
// and the trace names them, so that nobody takes it for the whole of the run.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace xferprof::capture {

// One such entry point. Each diagnostic is made once in a recording, and only while it records.
class Unrecorded {
 public:
  // `symbol` may be mangled.
  void called(const char* symbol);
  void looked_up(const char* symbol);

 private:
  std::atomic<uint32_t> called_in_{0};
  std::atomic<uint32_t> looked_up_in_{0};
};

// How an entry point is dealt with, for scripts/entry-points.
enum class Coverage : int { none, recorded, reported, reported_if_looked_up };

// The arguments of a function whose type we do not know. None of these has more, nor one of floating point,
// and words beyond a function's own do it no harm.
#define XFERPROF_ANY_PARAMETERS                                                                           \
  uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
      uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m, uintptr_t n, uintptr_t o, uintptr_t p
#define XFERPROF_ANY_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p

}  // namespace xferprof::capture
