// A trace as a program that can be run again: each thread's calls, and the operations that they ask for.
#pragma once

#include <optional>

#include "core/analysis/measure/measures.h"

namespace xferprof {

// A position in one of the graph's lists.
using Index = uint32_t;
inline constexpr Index kNoIndex = UINT32_MAX;

// Only a damaged trace nests sub-buffers deeper.
inline constexpr int kDeepestSubBuffer = 16;

enum class TaskKind : uint8_t { upload, download, copy, cache, stream, run };

// A transfer or a run. It begins lag_ns after it is ready, or turnaround_ns after its lane is free.
struct Task {
  TaskKind kind{};
  Index row = 0;             // in Graph::runs or Graph::transfers
  Index step = 0;            // that asks for it
  Index gate = kNoIndex;     // a step that must end first, as one that completes a user event
  Index partner = kNoIndex;  // the run or the send at the other end of its stream, which that step begins
  Index lane = kNoIndex;     // none if it needs no shared resource
  Index pool = kNoIndex;     // the lanes that a run was allowed
  Index pass = kNoIndex;
  Ns issue_ns = 0;  // from the start of its step
  Ns lag_ns = 0;
  Ns turnaround_ns = 0;
  Ns handover_ns = 0;  // from the end of the one before it in its queue, until it is ready
  Ns service_ns = 0;
  Ns fixed_ns = 0;        // of that, the latency or the dispatch, which does not grow with its size
  Ns hidden_ns = 0;       // of that, what can pass while its lane is still busy
  bool queued = false;    // in the recording it waited for its lane
  bool pageable = false;  // the driver copies its bytes through memory of its own
  int64_t bytes = 0;
  int64_t shift_bytes = 0;  // where a chunk lies in the recorded transfer
  std::vector<Index> after;
  std::vector<Index> after_in_queue;
  std::vector<Index> after_for_data;  // earlier users of its bytes; binding only where a rewrite says so

  bool crosses_link() const { return kind == TaskKind::upload || kind == TaskKind::download; }
};

// A call. It ends own_ns after its start, or wake_ns after the last task that it waits for.
struct Step {
  CallRole role{};
  Index row = kNoIndex;  // in Graph::calls; none if the trace has no such call
  Index thread = 0;
  Index pass = kNoIndex;
  Index handed_by = kNoIndex;  // another thread's step that it must follow, by handover_ns
  Ns handover_ns = 0;
  Ns think_ns = 0;      // the host's own code since the thread's previous step
  Ns profilers_ns = 0;  // what the recording had before it beyond that
  Ns own_ns = 0;
  Ns wake_ns = 0;
  Index core = kNoIndex;    // steps with the same one think, and make their calls, one at a time
  bool blocked = false;     // in the recording it waited for a task
  bool takes_lock = false;  // `handed_by` is the last step of the thread that held it
  bool in_span = false;     // in the recording it began before the last task had ended
  std::vector<Index> issues;
  std::vector<Index> awaits;
};

// The lanes of a device that slow each other down.
enum class Sharing : uint8_t { none, link, cus };

// What does one thing at a time: one direction of a link, a CU, or a whole device that names none.
struct Lane {
  DeviceId device{};
  CuId cu{};
  TextId kernel{};
  Sharing sharing{};
};

// What a rewrite changes. Only the steps that `threads` lists are run.
struct Program {
  std::vector<Task> tasks;
  std::vector<Step> steps;
  std::vector<std::vector<Index>> threads;
  std::vector<Lane> lanes;
  std::vector<std::vector<Index>> pools;
  bool choose_cus = false;      // by the driver's rule, instead of as recorded
  bool first_ready_cu = false;  // that rule is the first that is free, and not the least used
  double link_slowdown = 0;     // as the platform's
  double cu_slowdown = 0;
  Ns origin_ns = 0;  // when the threads begin
};

// When everything happened, in the recording or in a replay.
struct Schedule {
  struct TaskTime {
    Ns issued_ns = kUnknown;
    Interval served = {kUnknown, kUnknown};
    Index lane = kNoIndex;
    Index behind = kNoIndex;  // the task before it on its lane
  };
  std::vector<TaskTime> tasks;
  std::vector<Interval> steps;
  Interval span;
  Ns host_end_ns =
      0;  // of the span's host work, which a change may push past the last task but does not save

  Ns length_ns() const { return std::max(span.end_ns, host_end_ns) - span.start_ns; }
};

// Bytes of an allocation that a task uses. Sub-buffers are resolved to their parents.
struct Use {
  BufferId root{};
  int64_t begin = 0;
  int64_t end = 0;
  Access access{};  // unknown: it may do either
  ParameterId parameter{};
  bool overlaps(const Use& other) const {
    return root == other.root && begin < other.end && other.begin < end;
  }
};

// Of a kernel's runs: the first decile, the median and the last decile.
struct RunLengths {
  Ns short_ns = 0;
  Ns median_ns = 0;
  Ns long_ns = 0;
};

using ThreadKey = std::pair<ProcessId, ThreadId>;

// While the operations went on.
struct ThreadTimes {
  bool makes_calls = false;
  IntervalSet asleep;  // only if it does
  double awake_share = 0;
};

struct Graph {
  Program program;  // its tasks are in the order in which the host asked
  Schedule recorded;
  std::vector<Call> calls;
  std::vector<Call> profilers_calls;  // no steps: they lie within the steps' think time
  std::vector<Transfer> transfers;
  std::vector<Run> runs;
  std::vector<RunArg> run_args;  // in order of run
  std::map<BufferId, Buffer> buffers;
  std::vector<std::vector<Use>> uses;        // by task
  std::map<TextId, RunLengths> run_lengths;  // by kernel
  std::map<ThreadKey, ThreadTimes> thread_times;
  std::map<Index, ThreadKey>
      producers;  // the threads that make the input, by the program's thread for its source
  bool sampled = false;
  size_t tasks_without_call = 0;
  Ns holes_ns = 0;  // the part of the recorded span that a replay leaves out

  const Operation& operation(const Task& task) const {
    if (task.kind == TaskKind::run) return runs[task.row];
    return transfers[task.row];
  }
  // Also for cache syncs and streams.
  bool goes(const Task& task, Direction direction) const {
    return task.kind != TaskKind::run && transfers[task.row].direction == direction;
  }
};

// A graph is made by these three, in this order.

// Of the events with these ids, the selected ones.
Graph read_graph(const TraceReader& trace, const Selection& selection, IdRange ids);
// What one phase uploads tells how the kernels of another use it, so this takes them all.
void trace_data_flow(const Catalog& catalog, const std::vector<Graph*>& graphs);
// The host's time in `holes` is left out.
void find_lengths(const IntervalSet& holes, Graph& graph);

// Their parts.
void infer_dependencies(const Catalog& catalog, Graph& graph);
void find_thinking(const IntervalSet& holes, Graph& graph);

// For each CU that a stream joins to others: the one that stands for them all.
std::map<CuId, CuId> stream_leaders(const Catalog& catalog);

}  // namespace xferprof
