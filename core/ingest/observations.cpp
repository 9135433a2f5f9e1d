#include "core/ingest/observations.h"

#include <fmt/core.h>
#include <unistd.h>

namespace xferprof::ingest {
namespace {

// A shorter time off the processor is a lock or a page fault, and counts as running.
constexpr Ns kShortestAbsenceNs = 20'000;

std::optional<HostState> state_of(journal::Schedule schedule) {
  switch (schedule) {
    case journal::Schedule::running:
      return HostState::running;
    case journal::Schedule::blocked:
      return HostState::blocked;
    case journal::Schedule::preempted:
      return HostState::preempted;
    default:
      return std::nullopt;
  }
}

class Observations {
 public:
  Observations(Recording& recording, std::deque<ProcessIngest>& processes)
      : context_(recording.context),
        overhead_(recording.overhead),
        names_(context_.catalog, recording.lines, recording.aliases, path_of(journal::kStacksFile)) {
    for (ProcessIngest& process : processes)
      by_pid_[context_.catalog.processes[process.id()].pid].push_back(&process);
  }

  void read() {
    const std::string path = path_of(journal::kObservedFile);
    if (path.empty()) return;
    journal::StreamReader reader(path);
    names_.read_on();
    while (const journal::Head* head = reader.next()) {
      if (head->type == journal::Type::scheduled) take(journal::record_as<journal::Scheduled>(*head));
      if (head->type == journal::Type::sampled) take(journal::record_as<journal::Sampled>(*head));
    }
    for (auto& [ids, track] : tracks_)
      change(track, std::nullopt, context_.time_of(context_.session.observed_ns));
  }

  bool saw_any() const { return saw_any_; }

 private:
  struct Track {
    uint32_t pid = 0;
    ThreadId thread{};
    std::optional<HostState> state;
    Ns since_ns = 0;
    std::optional<StateSpan> held;  // the next may go on from it
    ProcessIngest* held_for = nullptr;
  };

  // Empty if there is no such file.
  std::string path_of(const char* name) const {
    const std::string path = context_.folder + "/" + name;
    return access(path.c_str(), F_OK) == 0 ? path : "";
  }

  // An exec makes several of one pid. Null for a process that never used a device.
  ProcessIngest* process_at(uint32_t pid, Ns time_ns) const {
    const auto found = by_pid_.find(pid);
    if (found == by_pid_.end()) return nullptr;
    const auto lasts = [&](const ProcessIngest* process) { return process->last_ns() >= time_ns; };
    return *std::find_if(found->second.begin(), found->second.end() - 1, lasts);
  }

  void take(const journal::Sampled* record) {
    if (record == nullptr) return;
    const Ns time_ns = context_.time_of(record->head.time_ns);
    const ProcessIngest* process = process_at(record->pid, time_ns);
    if (process == nullptr || time_ns > context_.writer.duration_ns()) return;
    constexpr Ns kHeaviestNs = 1'000'000'000;  // whatever a damaged journal says
    context_.writer.add(StackSample{process->id(), ThreadId{record->head.id},
                                    names_.sampled_stack(record->stack),
                                    std::clamp<Ns>(record->weight_ns, 0, kHeaviestNs), time_ns});
  }

  void take(const journal::Scheduled* record) {
    if (record == nullptr || by_pid_.count(record->pid) == 0) return;
    const std::pair ids(record->pid, record->head.id);
    const std::optional<HostState> state = state_of(static_cast<journal::Schedule>(record->head.flags));
    change(tracks_.try_emplace(ids, Track{ids.first, ThreadId{ids.second}}).first->second, state,
           context_.time_of(record->head.time_ns));
    if (state == HostState::blocked && context_.session.observing == journal::Observing::switches &&
        process_at(record->pid, context_.time_of(record->head.time_ns))->has_made_calls(ThreadId{ids.second}))
      ++overhead_.sleeps;
    if (!state) tracks_.erase(ids);
    saw_any_ = true;
  }

  void change(Track& track, std::optional<HostState> state, Ns time_ns) {
    time_ns = std::max(track.since_ns, std::min(time_ns, context_.writer.duration_ns()));
    if (track.state && time_ns > track.since_ns) {
      const HostState was = time_ns - track.since_ns < kShortestAbsenceNs ? HostState::running : *track.state;
      if (track.held && track.held->state == was) {
        track.held->end_ns = time_ns;
      } else {
        write_held(track);
        track.held_for = process_at(track.pid, time_ns);
        track.held = StateSpan{track.held_for->id(), track.thread, was, track.since_ns, time_ns};
      }
    }
    if (!state) write_held(track);
    std::tie(track.state, track.since_ns) = std::pair(state, time_ns);
  }

  // The part of a thread's running in which Python collected garbage gets rows of its own.
  void write_held(Track& track) {
    if (!track.held) return;
    StateSpan rest = *std::exchange(track.held, std::nullopt);
    const auto write_until = [&](Ns end_ns, HostState state) {
      end_ns = std::min(end_ns, rest.end_ns);
      if (end_ns <= rest.start_ns) return;
      context_.writer.add(StateSpan{rest.process, rest.thread, state, rest.start_ns, end_ns});
      rest.start_ns = end_ns;
    };
    std::deque<Interval>* collections =
        rest.state == HostState::running ? track.held_for->collections_of(track.thread) : nullptr;
    for (; collections != nullptr && !collections->empty(); collections->pop_front()) {
      write_until(collections->front().start_ns, HostState::running);
      write_until(collections->front().end_ns, HostState::gc);
      if (collections->front().end_ns > rest.end_ns) break;
    }
    write_until(rest.end_ns, rest.state);
  }

  Context& context_;
  Overhead& overhead_;
  Names names_;
  std::map<int64_t, std::vector<ProcessIngest*>> by_pid_;
  std::map<std::pair<uint32_t, uint32_t>, Track> tracks_;
  bool saw_any_ = false;
};

std::string why_refused(int error) {
  if (error == EACCES || error == EPERM)
    return "the kernel forbids perf_event_open; `sysctl kernel.perf_event_paranoid=2` allows it for one's "
           "own "
           "programs, and a container must let that call through";
  if (error == ENOMEM) return "no memory could be locked for them; raise `ulimit -l`";
  if (error == EMFILE) return "there are too many threads for `ulimit -n`";
  return fmt::format("the kernel's perf_event_open failed ({})", std::strerror(error));
}

void note_what_is_lacking(Context& context, bool saw_any) {
  const journal::Session& session = context.session;
  const auto note = [&](const std::string& message, int64_t count = 1) {
    context.catalog.diagnose(Severity::info, "no_samples", message, count);
  };
  if (session.sampling_error != 0)
    note("C and C++ were not sampled, and short waits count as running: " +
         why_refused(session.sampling_error));
  if (session.python_sampling_error == ENOTSUP) {
    note("Python's functions were not sampled: that needs a standard 64-bit CPython from 3.8 to 3.14");
  } else if (session.python_sampling_error != 0) {
    note(fmt::format("Python's functions were not sampled: the process's memory could not be read ({})",
                     std::strerror(session.python_sampling_error)));
  }
  if (session.observations_lost != 0)
    note("the recorder fell behind the kernel, so the threads' states and samples have gaps",
         session.observations_lost);
  if (session.observing == journal::Observing::switches && !saw_any && session.finished_ns != 0)
    note("there are no thread states or samples: the program ran in another pid namespace than xferprof");
}

}  // namespace

void add_observations(Recording& recording, std::deque<ProcessIngest>& processes) {
  Observations observations(recording, processes);
  observations.read();
  if (recording.calls != 0) note_what_is_lacking(recording.context, observations.saw_any());
}

}  // namespace xferprof::ingest
