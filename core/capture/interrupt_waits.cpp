#include "core/capture/interrupt_waits.h"

namespace xferprof::capture {
namespace {

Function interrupt_wait("Interrupt.wait", Api::pynq, Role::wait);

// Makes the wait last until now, unless the thread has done something else since.
bool prolong_wait(const Scope& scope, int64_t resumed_ns) {
  // asyncio takes several turns of its loop to resume a task. Anything longer is another task's work.
  constexpr int64_t kLongestResumptionNs = 1'000'000;
  auto* last = scope.writer().reopen_last<Burst>();
  const bool joins = last != nullptr && last->head.id == interrupt_wait.id() &&
                     resumed_ns - last->end_ns <= kLongestResumptionNs;
  if (joins) last->end_ns = now_ns();
  scope.writer().commit();
  return joins;
}

}  // namespace

void record_interrupt_wait(const Scope& scope, Site site, int64_t start_ns, bool continues) {
  if (!continues || !prolong_wait(scope, start_ns))
    scope.writer().write(Burst{at(start_ns, interrupt_wait.id()), site, 1, now_ns()});
}

int64_t record_last_look(const Scope& scope, Function& poll, int64_t start_ns, int64_t interrupted_ns) {
  if (interrupted_ns == 0) return record_burst(scope, poll, start_ns);
  if (prolong_wait(scope, start_ns)) return now_ns();
  record_burst(scope, poll, start_ns);
  return interrupted_ns;
}

}  // namespace xferprof::capture
