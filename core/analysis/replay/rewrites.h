// The rewrites of a program that `whatif` offers. Apply them in this order.
#pragma once

#include "core/analysis/replay/changes.h"
#include "core/analysis/replay/costs.h"

namespace xferprof {

// Lengths and lanes: faster kernels, another link, more CUs, and the calls and transfers that a fix removes.
void change_resources(const Catalog& catalog, const Graph& graph, const FixedCosts& costs,
                      const Changes& changes, Program& program);

// Whether most transfers stand in rows of one direction, which a batch then joins instead of iterations.
bool has_transfer_rows(const Graph& graph);
void batch_transfers(const Graph& graph, const FixedCosts& costs, int size, Program& program);
// False if no two iterations in a row make the same calls.
bool batch_passes(const FixedCosts& costs, int size, Program& program);
void cut_into_chunks(const FixedCosts& costs, int chunks, Program& program);

// Each thread keeps `depth` passes in flight; with 0, as many as it did.
void pipeline_passes(const Graph& graph, int depth, bool async_transfers, Program& program);

// The steps of one thread: those before its passes, each pass's own, and those after.
struct ThreadParts {
  std::vector<Index> before;
  std::vector<std::vector<Index>> passes;
  std::vector<Index> after;
};
ThreadParts parts_of(const Program& program, const std::vector<Index>& thread);

}  // namespace xferprof
