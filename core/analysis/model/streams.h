// Packets that a DMA sends through a free-running core, and receives from it.
//
// The host sees only when it armed each direction, and when it found that done. What is armed does nothing by
// itself, and what is found done may have been so for long; but a receive and its send tell on each other.
#pragma once

#include "core/analysis/model/graph.h"

namespace xferprof {

// Makes each receive wait for the send that feeds it, and ends by then what the host looked at only later.
void pair_streams(Graph& graph);

// A video frame is under way before the call that takes it.
bool flows_by_itself(const Graph& graph, const Task& task);

// Whether the device's time is mostly that of streams.
bool is_streaming(const Graph& graph);

// Whether the host begins them and waits for them later. Video and a cyclic transfer flow whatever it does.
bool are_packets(const Graph& graph);

// Moves the host's own work from between packets to where it would wait for the last one. Returns how much
// that is.
Ns work_during_packets(const Graph& graph, Program& program);

}  // namespace xferprof
