// xrt::runlist, whose members do not pass through xrt::run::start.
#include <sys/resource.h>

#include <deque>

#include "xrt_hooks/attached.h"
#include "xrt_hooks/xrt_runs.h"

namespace xferprof::xrt_hooks {
namespace {

// The list owns its runs until it is reset.
struct RunList {
  std::vector<std::weak_ptr<void>> members;
  std::atomic<int64_t> last_busy_ns{0};  // when it was last known not to have ended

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
  if (RunList* state = list_of(list))
    guarded([&] {
      state->last_busy_ns = call.time_ns();
      for (const auto& member : state->members) members.emplace_back(scope, member.lock(), call.time_ns());
    });
  real<execute_list>()(list);
  call.returned();
  for (Member& member : members) member.starting.started(member.run, call.time_ns());
}
XFERPROF_HOOK(execute_list, "_ZN3xrt7runlist7executeEv");

void list_was_busy(const Object* list, int64_t time_ns) {
  if (RunList* state = list_of(list)) state->last_busy_ns = time_ns;
}

// The NPU's driver marks only the list as finished, and never its members. Those that are not marked end
// together here: the last with the list, and the others at some time before, which ingest shares out.
void list_ended(const Scope& scope, const Object* list, int64_t time_ns) {
  const RunList* state = list_of(list);
  if (state == nullptr) return;
  guarded([&] {
    std::vector<Done> unmarked;
    std::vector<Op> ended;
    for (const auto& member : state->members) {
      const Object run = member.lock();
      RunInfo* info = run_of(run);
      if (info == nullptr) continue;
      if (watcher::is_in_flight(info->watch)) {
        ended.push_back(info->watch.op);
        if (info->watch.generation == generation())
          unmarked.push_back({at(time_ns, ended.back(), Done::kUnobserved), info->watch.submit_ns});
        watcher::forget(info->watch);
      } else {
        ended.push_back(watcher::observed(info->watch, time_ns, false));
      }
    }
    if (!unmarked.empty()) unmarked.back() = {at(time_ns, Op{unmarked.back().head.id}), state->last_busy_ns};
    if (Writer* writer = thread_writer())
      for (const Done& done : unmarked) writer->write(done);
    for (const Op op : ended) record_waited(scope, op, time_ns);
  });
}

long times_slept() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

int wait_for_list(const Object* list, Word timeout) {
  static Function function("xrt::runlist::wait", Api::xrt, Role::wait);
  // XRT throws if the list has failed, which is an end too.
  struct Ending {
    ~Ending() {
      if (ended) list_ended(scope, list, time_ns != 0 ? time_ns : now_ns());
    }
    const Scope& scope;
    const Object* list;
    bool ended = true;
    int64_t time_ns = 0;
  };
  const Scope scope(Api::xrt);
  const long slept_before = times_slept();
  Call call(scope, function);
  Ending ending{scope, list};
  const int timed_out = call.returned(real<wait_for_list>()(list, timeout), false);
  ending.ended = timed_out == 0;
  ending.time_ns = call.time_ns();
  // The list's own packet is out of our reach. But XRT sleeps only if it finds that unfinished.
  if (times_slept() != slept_before) list_was_busy(list, call.time_ns() - kWakeNs);
  return timed_out;
}
XFERPROF_HOOK(wait_for_list, "_ZNK3xrt7runlist4waitERK" XRT_MILLISECONDS);

template <bool kGivesState>
int poll_list(const Object* list) {
  static Function function(kGivesState ? "xrt::runlist::state" : "xrt::runlist::poll", Api::xrt, Role::poll);
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const int result = real<poll_list<kGivesState>>()(list);
  const int64_t end_ns = scope ? record_burst(scope, function, start_ns) : start_ns;
  if (kGivesState ? result >= static_cast<int>(Watch::kCompleted) : result != 0) {
    list_ended(scope, list, end_ns);
  } else {
    list_was_busy(list, start_ns);
  }
  return result;
}
XFERPROF_HOOK(poll_list<true>, "_ZNK3xrt7runlist5stateEv");
XFERPROF_HOOK(poll_list<false>, "_ZNK3xrt7runlist4pollEv");

}  // namespace
}  // namespace xferprof::xrt_hooks
