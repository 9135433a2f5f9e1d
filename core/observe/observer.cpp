#include "core/observe/observer.h"

#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/journal/reader.h"

namespace xferprof::observe {
namespace {

using journal::at;
using journal::Schedule;
using Kind = ThreadChange::Kind;

// A ring holds a processor's samples for ten times as long.
constexpr int64_t kBetweenDrainsNs = 20'000'000;
constexpr int64_t kBetweenCrowdedDrainsNs = 4'000'000;
// With many busy threads, only some of their samples are unwound.
constexpr int64_t kUnwindingForADrainNs = 5'000'000;
// Python's stacks are read at random between these, so that the looks keep step with no loop.
constexpr int64_t kSoonestPythonLookNs = 3'000'000;
constexpr int64_t kLatestPythonLookNs = 7'000'000;
constexpr int64_t kWidestDriftNs = kLatestPythonLookNs;
// One look says little of a longer time, as when the recorder was stopped.
constexpr int64_t kHeaviestSampleNs = 100'000'000;
// Short enough to see a wait between the frames of a video. Many threads are asked less often, so that asking
// takes no more than this part of a processor.
constexpr int64_t kBetweenPollsNs = 1'000'000;
constexpr int64_t kRestPerPoll = 20;

int64_t own_processor_time_ns() { return journal::read_clock_ns(CLOCK_THREAD_CPUTIME_ID); }

// A process's files begin with its time and its pid.
std::vector<uint32_t> recorded_pids(const std::string& journal, const journal::Session& session) {
  std::vector<uint32_t> pids = {
      static_cast<uint32_t>(session.program_pid != 0 ? session.program_pid : getpid())};
  for (const journal::ProcessFiles& files : journal::list_processes(journal)) {
    const uint32_t pid = std::atoi(files.names.c_str() + files.names.rfind('-') + 1);
    if (std::find(pids.begin(), pids.end(), pid) == pids.end()) pids.push_back(pid);
  }
  return pids;
}

}  // namespace

Observer::Observer(const std::string& journal, journal::Session& session, Subject subject, bool samples)
    : journal_(journal),
      session_(session),
      samples_(samples),
      writer_(journal + "/" + journal::kObservedFile, session),
      names_(journal + "/" + journal::kStacksFile, session),
      looked_ns_(journal::now_ns()) {
  const auto pid = static_cast<uint32_t>(getpid());
  const std::vector<uint32_t> threads =
      subject == Subject::this_process ? threads_of(pid) : std::vector<uint32_t>();
  try {
    events_.emplace(threads, samples);
    session.observing = journal::Observing::switches;
  } catch (const std::system_error& error) {
    session.observing = journal::Observing::polls;
    if (samples) session.sampling_error = error.code().value();
    return;
  }
  for (const uint32_t tid : threads) {
    const ThreadStatus status = status_of(pid, tid);
    if (!status.exists) continue;
    changes_.push_back({looked_ns_, pid, tid, status.is_ours ? Kind::is_ours : Kind::scheduled,
                        status.awake ? Schedule::running : Schedule::blocked});
  }
}

void Observer::Thread::count_until(int64_t time_ns) {
  if (time_ns <= since_ns) return;
  if (state == Schedule::running) running_ns += time_ns - since_ns;
  if (state == Schedule::preempted) preempted_ns += time_ns - since_ns;
  since_ns = time_ns;
}

void Observer::follow_code(uint32_t pid, Process& process) {
  if (!std::exchange(process.code_changed, false) || !process.space.refresh()) return;
  if (process.python != nullptr && process.python->is_in(process.space)) return;
  for (auto& [tid, thread] : process.threads) {
    if (std::exchange(thread.in_python, false)) thread.unsampled_ns = 0;
  }
  process.python.reset();
  try {
    process.python = PythonStacks::find(pid, process.space);
  } catch (const std::system_error& error) {
    session_.python_sampling_error = error.code().value();
  }
}

journal::Site Observer::unwind(uint32_t pid, uint32_t tid, const StackCopy& copy) {
  Process& sampled = process(pid);
  const Thread& thread = sampled.threads[tid];
  if (thread.is_ours || thread.in_python || !begun_ || own_processor_time_ns() > unwinding_until_ns_)
    return journal::Site::none;
  follow_code(pid, sampled);
  return names_.name(sampled.space.unwind(copy));
}

// Until a delay is over, the states are only kept.
void Observer::begin_by(int64_t time_ns) {
  if (begun_ || time_ns < session_.begin_ns) return;
  begun_ = true;
  for (const auto& [pid, each] : processes_) {
    for (const auto& [tid, thread] : each.threads)
      writer_.write(journal::Scheduled{at(session_.begin_ns, tid, static_cast<uint8_t>(thread.state)), pid});
  }
}

void Observer::set_state(uint32_t pid, uint32_t tid, Thread& thread, Schedule state, int64_t time_ns) {
  thread.count_until(time_ns);
  if (std::exchange(thread.state, state) != state && begun_)
    writer_.write(journal::Scheduled{at(time_ns, tid, static_cast<uint8_t>(state)), pid});
}

void Observer::apply(const ThreadChange& change) {
  begin_by(change.time_ns);
  Process& owner = process(change.pid);
  Thread& thread = owner.threads[change.tid];
  thread.is_ours = thread.is_ours || change.kind == Kind::is_ours;
  set_state(change.pid, change.tid, thread, thread.is_ours ? Schedule::unknown : change.state,
            change.time_ns);
  if (change.kind == Kind::ended) {
    owner.threads.erase(change.tid);
    if (owner.threads.empty()) processes_.erase(change.pid);
  } else if (change.kind == Kind::sampled && begun_ && !thread.is_ours && !thread.in_python) {
    thread.unsampled_ns = std::min(thread.unsampled_ns + KernelEvents::kSamplePeriodNs, kHeaviestSampleNs);
    if (change.stack == journal::Site::none) return;
    writer_.write(journal::Sampled{at(change.time_ns, change.tid), change.pid, change.stack,
                                   std::exchange(thread.unsampled_ns, 0)});
  }
}

int64_t Observer::drain(int64_t now_ns) {
  unwinding_until_ns_ =
      own_processor_time_ns() + kUnwindingForADrainNs * (now_ns - looked_ns_) / kBetweenDrainsNs;
  const KernelEvents::Drained drained = events_->drain(
      {[&](uint32_t pid, uint32_t tid, const StackCopy& copy) { return unwind(pid, tid, copy); },
       [&](uint32_t pid) { process(pid).code_changed = true; }},
      changes_);
  std::stable_sort(changes_.begin(), changes_.end(),
                   [](const ThreadChange& a, const ThreadChange& b) { return a.time_ns < b.time_ns; });
  // Later ones wait for the next time, since a ring that was read earlier may lack what came before them.
  const bool lost = drained.lost_from_ns != INT64_MAX;
  const int64_t until_ns = std::min({now_ns, drained.lost_from_ns, session_.end_ns.load()});
  auto change = changes_.begin();
  for (; change != changes_.end() && change->time_ns <= until_ns; ++change) apply(*change);
  changes_.erase(changes_.begin(), change);
  if (lost) {
    ++session_.observations_lost;
    for (auto& [pid, each] : processes_) {
      for (auto& [tid, thread] : each.threads) set_state(pid, tid, thread, Schedule::unknown, until_ns);
    }
    const auto tells_a_state = [](const ThreadChange& each) {
      return each.kind == Kind::scheduled || each.kind == Kind::sampled;
    };
    changes_.erase(std::remove_if(changes_.begin(), changes_.end(), tells_a_state), changes_.end());
  }
  return drained.crowded ? kBetweenCrowdedDrainsNs : kBetweenDrainsNs;
}

int64_t Observer::poll(int64_t now_ns) {
  const int64_t start_ns = own_processor_time_ns();
  constexpr int64_t kBetweenListsNs = 50'000'000;
  if (now_ns - listed_ns_ > kBetweenListsNs) {
    listed_ns_ = now_ns;
    polled_pids_ = recorded_pids(journal_, session_);
    for (auto& [pid, each] : processes_) each.code_changed = each.python == nullptr;
  }
  polls_.look(polled_pids_, now_ns, changes_);
  for (const ThreadChange& change : changes_) apply(change);
  changes_.clear();
  return std::max(kBetweenPollsNs, kRestPerPoll * (own_processor_time_ns() - start_ns));
}

bool Observer::sample_python(int64_t now_ns) {
  const int64_t interval_ns = std::min(now_ns - looked_ns_, kHeaviestSampleNs);
  bool any = false;
  for (auto& [pid, each] : processes_) {
    follow_code(pid, each);
    if (each.python == nullptr) continue;
    any = true;
    std::optional<std::map<uint32_t, uint64_t>> states;
    for (auto& [tid, thread] : each.threads) {
      thread.count_until(now_ns);
      const auto running_ns = static_cast<double>(std::exchange(thread.running_ns, 0));
      const auto awake_ns = running_ns + static_cast<double>(std::exchange(thread.preempted_ns, 0));
      const bool awake = events_ ? thread.state == Schedule::running || thread.state == Schedule::preempted
                                 : polls_.is_awake(pid, tid);
      if (thread.in_python) thread.unsampled_ns += static_cast<int64_t>(running_ns);
      if (!awake || running_ns == 0) continue;
      if (!states) states = each.python->threads();
      const auto state = states->find(tid);
      const journal::Site stack =
          state == states->end() ? journal::Site::none : names_.name(each.python->stack_of(state->second));
      const bool was_in_python = std::exchange(thread.in_python, stack != journal::Site::none);
      if (thread.in_python != was_in_python)
        thread.unsampled_ns = was_in_python ? 0 : static_cast<int64_t>(running_ns);
      if (!thread.in_python) continue;
      auto weight_ns = static_cast<int64_t>(static_cast<double>(interval_ns) * running_ns / awake_ns);
      // A busy machine makes looks late, and their weights vary. The kernel has said what they must add up
      // to.
      if (events_)
        weight_ns =
            std::clamp(weight_ns, thread.unsampled_ns - kWidestDriftNs, thread.unsampled_ns + kWidestDriftNs);
      weight_ns = std::clamp<int64_t>(weight_ns, 1, kHeaviestSampleNs);
      thread.unsampled_ns = std::min(thread.unsampled_ns - weight_ns, kHeaviestSampleNs);
      writer_.write(journal::Sampled{at(now_ns, tid), pid, stack, weight_ns});
    }
  }
  return any;
}

int64_t Observer::look() {
  const int64_t now_ns = journal::now_ns();
  const bool over = now_ns >= session_.end_ns;
  int64_t rest_ns = events_ ? drain(now_ns) : poll(now_ns);
  begin_by(now_ns);
  if (samples_ && begun_ && !over && sample_python(now_ns) && events_) {
    rest_ns =
        std::min(rest_ns, std::uniform_int_distribution(kSoonestPythonLookNs, kLatestPythonLookNs)(luck_));
  }
  session_.observed_ns = std::min(looked_ns_ = now_ns, session_.end_ns.load());
  if (!begun_) rest_ns = std::min(rest_ns, session_.begin_ns - now_ns);
  return over ? 0 : rest_ns;
}

}  // namespace xferprof::observe
