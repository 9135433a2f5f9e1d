// Splits a program into passes: the iterations of each thread's loop, or its one way through.
#pragma once

#include "core/analysis/replay/graph.h"
#include "core/analysis/replay/loop.h"

namespace xferprof {

struct Passes {
  Index count = 0;           // a thread's passes have consecutive numbers
  std::vector<bool> looped;  // by pass: it is one of several on its thread
  bool shared = false;       // one thread transfers what another runs
};

// Sets `pass` in the tasks and steps. What comes before or after a thread's passes has none.
Passes mark_passes(Graph& graph);

// How an iteration is seen to use an earlier one's result; empty if none is.
std::string find_feedback(const Catalog& catalog, const Graph& graph);

std::optional<Loop> describe_loop(const Catalog& catalog, const Graph& graph, const Passes& passes);

// "buffer 3", or its name.
std::string buffer_label(const Catalog& catalog, const Graph& graph, BufferId id);

}  // namespace xferprof
