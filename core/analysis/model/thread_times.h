// What the threads' states say of the time between their calls: who slept, and who worked meanwhile.
#pragma once

#include "core/analysis/model/graph.h"

namespace xferprof {

// Fills each graph's `thread_times`, in one pass over the states. A host with no pause between its calls gets
// none.
void read_thread_times(const TraceReader& trace, const std::vector<Graph*>& graphs);

// The time in which the thread of that call was blocked; empty if nothing is known of it.
const IntervalSet& sleeps_of(const Graph& graph, const Step& step);

// A thread of that process that makes no calls, and hardly rested while the graph's operations went on.
std::optional<ThreadKey> busy_bystander(const Graph& graph, ProcessId process);

// How long the host slept between the polls of a wait. `host_waits` is that of Measures.
Ns slept_between_polls_ns(const IntervalSet& host_waits, const Graph& graph, Index step);

}  // namespace xferprof
