// The bytes are copied on the host, into or out of pinned memory.
#include "core/analysis/advice/advisor.h"
#include "core/analysis/model/pageable.h"

namespace xferprof {
namespace {

void hint_at_calibration(Advisor& advisor) {
  const Waste slow = advisor.transfers_where([&](const Piece& piece, Index at) {
    return may_be_pageable(advisor.model.catalog, advisor.model.platform, piece.graph,
                           piece.graph.program.tasks[at]);
  });
  if (slow.piece == nullptr ||
      !advisor.worth(advisor.saving_ns(Changes().add(slow.removal("transfers"))), Policy::kWorthARewrite))
    return;
  Remark hint = slow.evidence("hint.pageable");
  hint.figures.emplace_back("place", advisor.model.place(*slow.piece, slow.step));
  advisor.hint(hint);
}

Waste pageable_transfers(const Advisor& advisor) {
  std::map<const Piece*, Program> programs;
  for (const Piece* piece : advisor.pieces)
    programs[piece] = program_on(advisor.model.platform, {}, piece->graph);
  return advisor.transfers_where(
      [&](const Piece& piece, Index at) { return programs[&piece].tasks[at].pageable; });
}

Waste host_copies(const Advisor& advisor) {
  Waste copies;
  for (const Piece* piece : advisor.pieces) {
    for (Index at = 0; at < piece->graph.program.steps.size(); ++at) {
      if (copies_bytes(piece->graph.program.steps[at].role)) copies.add_call(*piece, at);
    }
  }
  return copies;
}

}  // namespace

void find_pageable_memory(Advisor& advisor) {
  const std::optional<Calibration>& calibration = advisor.model.platform.calibration;
  if (!calibration) return hint_at_calibration(advisor);
  const bool by_host = calibration->api == Api::xrt;
  const Waste waste = by_host ? host_copies(advisor) : pageable_transfers(advisor);
  if (waste.piece == nullptr) return;
  const Changes changes = Changes().add("pinned");
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthAnEdit)) return;
  advisor.add({"pageable_memory", waste.evidence(by_host ? "pageable_memory.copies" : "pageable_memory"),
               changes, saving_ns},
              waste.step, waste.piece);
}

}  // namespace xferprof
