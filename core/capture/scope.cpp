#include "core/capture/scope.h"

namespace xferprof::capture {

int64_t record_burst(const Scope& scope, Function& function, int64_t start_ns, uint32_t count) {
  // A longer pause is the host's own work. Python on a small board needs tens of microseconds for a
  // statement.
  constexpr int64_t kLongestPauseNs = 200'000;
  const int64_t end_ns = now_ns();
  auto* burst = scope.writer().reopen_last<Burst>();
  if (burst != nullptr && burst->head.id == function.id() && start_ns - burst->end_ns <= kLongestPauseNs &&
      end_ns - burst->end_ns <= Burst::kOpenNs && burst->count <= UINT32_MAX - count) {
    burst->end_ns = end_ns;
    burst->count += count;
    scope.writer().commit();
  } else {
    scope.writer().write(Burst{at(start_ns, function.id()), scope.caller().site, count, end_ns});
  }
  return end_ns;
}

}  // namespace xferprof::capture
