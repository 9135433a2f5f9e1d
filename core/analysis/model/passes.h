// Splits a program into passes: the iterations of each thread's loop, or its one way through.
#pragma once

#include "core/analysis/model/graph.h"
#include "core/analysis/model/loop.h"

namespace xferprof {

struct Passes {
  Index count = 0;           // a thread's passes have consecutive numbers
  std::vector<bool> looped;  // by pass: it is one of several on its thread
  bool in_bursts = false;    // each has all the runs between two transfers, however many
  bool shared = false;       // one thread transfers what another runs
  bool locked = false;       // threads take turns at a lock
};

// Sets `pass` in the tasks and steps. What comes before or after a thread's passes has none.
Passes mark_passes(const Catalog& catalog, Graph& graph);

// The steps of one thread: those before its passes, each pass's own, and those after.
struct ThreadParts {
  std::vector<Index> before;
  std::vector<std::vector<Index>> passes;
  std::vector<Index> after;
};
ThreadParts parts_of(const Program& program, const std::vector<Index>& thread);

// How an iteration is seen to use an earlier one's result.
std::optional<Remark> find_feedback(const Catalog& catalog, const Graph& graph);

// Turns a thread's sleep at a lock into its following the holder. Returns whether there was any.
bool find_locks(const Catalog& catalog, Graph& graph);

// If the host waits for its input between iterations, adds a thread that stands for the input's source.
// `waits` is the time in which the host is known to have slept.
std::optional<Pace> find_pace(const Catalog& catalog, const IntervalSet& holes, const IntervalSet& waits,
                              Graph& graph);

std::optional<Loop> describe_loop(const Catalog& catalog, const Graph& graph, const Passes& passes,
                                  const std::optional<Pace>& pace);

// The same for a host that starts a thread for each request, time after time.
std::optional<Loop> describe_requests(const Catalog& catalog, const Graph& graph, Passes passes);

// Its name in quotes, or else its id.
std::string buffer_label(const Catalog& catalog, const Buffer& buffer);
std::string buffer_label(const Catalog& catalog, const Graph& graph, BufferId id);

}  // namespace xferprof
