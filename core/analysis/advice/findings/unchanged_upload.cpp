// An upload carries what the device already has, or had in a buffer that was released.
#include "core/analysis/advice/advisor.h"

namespace xferprof {
namespace {

// Without hashes, an upload that comes back to the same bytes in every iteration may or may not be needed.
void suggest_hashes(Advisor& advisor) {
  const Graph& graph = advisor.graph;
  const auto hashed = [](const Transfer& row) { return known(row.hash); };
  if (advisor.loop == nullptr || graph.runs.empty() ||
      advisor.model.catalog.info_text("origin") != "captured" ||
      std::any_of(graph.transfers.begin(), graph.transfers.end(), hashed))
    return;
  const Waste uploads = advisor.transfers_where([](const Piece& piece, Index at) {
    const Task& task = piece.graph.program.tasks[at];
    return task.kind == TaskKind::upload && task.pass != kNoIndex &&
           task.bytes > Policy::kLargestSmallTransferBytes;
  });
  if (uploads.piece == nullptr ||
      !advisor.worth(advisor.saving_ns(Changes().add(uploads.removal("uploads"))), Policy::kWorthARewrite))
    return;
  Remark hint = uploads.evidence("hint.hash");
  hint.figures.emplace_back("place", advisor.model.place(*uploads.piece, uploads.step));
  advisor.hint(hint);
}

}  // namespace

void find_unchanged_upload(Advisor& advisor) {
  suggest_hashes(advisor);
  const Waste unchanged = advisor.transfers_that_are(Needless::unchanged);
  const Waste anew = advisor.transfers_that_are(Needless::made_anew);
  const bool in_new_buffers = anew.total_ns > unchanged.total_ns;
  const Waste& waste = in_new_buffers ? anew : unchanged;
  advisor.add_if_worth("unchanged_upload", waste,
                       waste.evidence(in_new_buffers ? "unchanged_upload.anew" : "unchanged_upload"));
}

}  // namespace xferprof
