// Most iterations make and release buffers.
#include <set>

#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_allocation_in_loop(Advisor& advisor) {
  // OpenCL's C++ wrappers release references all the time, which frees nothing.
  if (advisor.calls_in_loop([](CallRole role, const Call&) { return role == CallRole::alloc; })
          .events.empty())
    return;
  // A loop that fills buffers for a later phase, as with weights, needs them all.
  std::set<BufferId> needed_later;
  for (const Piece& piece : advisor.model.pieces) {
    for (size_t task = 0; piece.phase > advisor.phase && task < piece.graph.uses.size(); ++task) {
      for (const Use& use : piece.graph.uses[task]) needed_later.insert(use.root);
    }
  }
  const Waste waste = advisor.calls_in_loop([&](CallRole role, const Call& call) {
    return (role == CallRole::alloc || role == CallRole::free) && needed_later.count(call.buffer) == 0;
  });
  advisor.add_if_worth("allocation_in_loop", waste, waste.evidence("allocation_in_loop"));
}

}  // namespace xferprof
