// xrt::runlist, whose members do not pass through xrt::run::start.
#include <deque>

#include "xrt_hooks/attached.h"
#include "xrt_hooks/xrt_runs.h"

namespace xferprof::xrt_hooks {
namespace {

// The list owns its runs until it is reset.
struct RunList {
  std::vector<std::weak_ptr<void>> members;

  template <class Release>
  void released(Release release) {
    members.clear();
    release();
  }
};

RunList* list_of(const Object* list) {
  return Attached<RunList>::find_or_make(*list, [](RunList&) {});
}

template <bool kMoves>
void add_to_list(const Object* list, const Object* run) {
  const std::weak_ptr<void> member = *run;
  real<add_to_list<kMoves>>()(list, run);
  if (RunList* state = list_of(list)) guarded([&] { state->members.push_back(member); });
}
XFERPROF_HOOK(add_to_list<false>, "_ZN3xrt7runlist3addERKNS_3runE");
XFERPROF_HOOK(add_to_list<true>, "_ZN3xrt7runlist3addEONS_3runE");

void reset_list(const Object* list) {
  real<reset_list>()(list);
  if (RunList* state = list_of(list)) state->members.clear();
}
XFERPROF_HOOK(reset_list, "_ZN3xrt7runlist5resetEv");

void execute_list(const Object* list) {
  static Function function("xrt::runlist::execute", Api::xrt, Role::start);
  struct Member {
    Member(const Scope& scope, Object owned, int64_t submit_ns)
        : run(std::move(owned)), starting(scope, run_of(run), run, submit_ns) {}
    Object run;
    Starting starting;
  };
  const Scope scope(Api::xrt);
  Call call(scope, function);
  std::deque<Member> members;
  if (const RunList* state = list_of(list))
    guarded([&] {
      for (const auto& member : state->members) members.emplace_back(scope, member.lock(), call.time_ns());
    });
  real<execute_list>()(list);
  call.returned();
  for (Member& member : members) member.starting.started(member.run, call.time_ns());
}
XFERPROF_HOOK(execute_list, "_ZN3xrt7runlist7executeEv");

// Some devices mark only the list as finished, and not its members.
void list_ended(const Scope& scope, const Object* list, int64_t time_ns) {
  if (const RunList* state = list_of(list))
    for (const auto& member : state->members) {
      const Object run = member.lock();
      if (RunInfo* info = run_of(run)) record_waited(scope, watcher::ended_by_now(info->watch), time_ns);
    }
}

int wait_for_list(const Object* list, Word timeout) {
  static Function function("xrt::runlist::wait", Api::xrt, Role::wait);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int timed_out = call.returned(real<wait_for_list>()(list, timeout), false);
  if (timed_out == 0) list_ended(scope, list, call.time_ns());
  return timed_out;
}
XFERPROF_HOOK(wait_for_list, "_ZNK3xrt7runlist4waitERK" XRT_MILLISECONDS);

template <bool kGivesState>
int poll_list(const Object* list) {
  static Function function(kGivesState ? "xrt::runlist::state" : "xrt::runlist::poll", Api::xrt, Role::poll);
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const int result = real<poll_list<kGivesState>>()(list);
  const int64_t end_ns = scope ? record_burst(scope, function, start_ns) : 0;
  if (kGivesState ? result >= static_cast<int>(Watch::kCompleted) : result != 0)
    list_ended(scope, list, end_ns);
  return result;
}
XFERPROF_HOOK(poll_list<true>, "_ZNK3xrt7runlist5stateEv");
XFERPROF_HOOK(poll_list<false>, "_ZNK3xrt7runlist4pollEv");

}  // namespace
}  // namespace xferprof::xrt_hooks
