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
  Index row = 0;          // in Graph::runs or Graph::transfers
  Index step = 0;         // that asks for it
  Index gate = kNoIndex;  // a step that must end first, as one that completes a user event
  Index lane = kNoIndex;  // none if it needs no shared resource
  Index pool = kNoIndex;  // the lanes that a run was allowed
  Index pass = kNoIndex;
  Ns issue_ns = 0;  // from the start of its step
  Ns lag_ns = 0;
  Ns turnaround_ns = 0;
  Ns service_ns = 0;
  int64_t bytes = 0;
  int64_t shift_bytes = 0;  // where a chunk lies in the recorded transfer
  std::vector<Index> after;
  std::vector<Index> after_in_queue;
  std::vector<Index> after_for_data;  // earlier users of its bytes; binding only where a rewrite says so
};

// A call. It ends own_ns after its start, or wake_ns after the last task that it waits for.
struct Step {
  CallRole role{};
  Index row = kNoIndex;  // in Graph::calls; none if the trace has no such call
  Index thread = 0;
  Index pass = kNoIndex;
  Index handed_by = kNoIndex;  // another thread's step that it must follow, by handover_ns
  Ns handover_ns = 0;
  Ns think_ns = 0;  // the host's own code since the thread's previous step
  Ns own_ns = 0;
  Ns wake_ns = 0;
  std::vector<Index> issues;
  std::vector<Index> awaits;
};

// One direction of a link, or a CU.
struct Lane {
  DeviceId device{};
  CuId cu{};
  TextId kernel{};
};

// What a rewrite changes. Only the steps that `threads` lists are run.
struct Program {
  std::vector<Task> tasks;
  std::vector<Step> steps;
  std::vector<std::vector<Index>> threads;
  std::vector<Lane> lanes;
  std::vector<std::vector<Index>> pools;
  bool choose_cus = false;  // by the driver's rule, instead of as recorded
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

struct Graph {
  Program program;  // its tasks are in the order in which the host asked
  Schedule recorded;
  std::vector<Call> calls;
  std::vector<Call> profilers_calls;  // no steps: they lie within the steps' think time
  std::vector<Transfer> transfers;
  std::vector<Run> runs;
  std::vector<RunArg> run_args;  // in order of run
  std::map<BufferId, Buffer> buffers;
  std::vector<std::vector<Use>> uses;  // by task
  bool sampled = false;
  size_t tasks_without_call = 0;

  const Operation& operation(const Task& task) const {
    if (task.kind == TaskKind::run) return runs[task.row];
    return transfers[task.row];
  }
  // Also for cache syncs and streams.
  bool goes(const Task& task, Direction direction) const {
    return task.kind != TaskKind::run && transfers[task.row].direction == direction;
  }
};

// Of more than `most_events` transfers, runs and calls, that many are read from the middle.
Graph read_graph(const TraceReader& trace, const Selection& selection, uint32_t most_events);

// The parts of read_graph that follow the reading, in this order.
void trace_data_flow(const Catalog& catalog, Graph& graph);
void calibrate(Graph& graph);

}  // namespace xferprof
