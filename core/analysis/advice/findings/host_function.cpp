// The device stands idle for a function of the host's, which another thread could run meanwhile.
#include <filesystem>

#include "core/analysis/advice/advisor.h"
#include "core/analysis/advice/hot_spots.h"
#include "core/analysis/model/host_part.h"

namespace xferprof {
namespace {

// One more thread does that work, item after item, and each step that had it before it now waits for its
// item.
void move_to_a_thread(const std::vector<Ns>& parts_ns, Rewrite& rewrite) {
  Program& program = rewrite.program;
  for (const std::vector<Index>& thread : rewrite.graph().program.threads) {
    std::vector<Index> worker;
    Index first = kNoIndex;  // whose item has nothing to overlap with, and stays
    for (const Index at : thread) {
      const Step step = program.steps[at];
      const Ns part_ns = std::min(parts_ns[at], step.think_ns);
      if (part_ns <= 0 || step.handed_by != kNoIndex || step.pass == kNoIndex) continue;
      if (first == kNoIndex) first = at;
      if (first == at) continue;
      Step item;
      item.thread = static_cast<Index>(program.threads.size());
      item.own_ns = part_ns;
      if (worker.empty()) item.handed_by = first;
      program.steps[at].think_ns -= part_ns;
      program.steps[at].handover_ns = capped(rewrite.model.platform.wake_ns.at(rewrite.guess.fixed));
      worker.push_back(program.steps[at].handed_by = static_cast<Index>(program.steps.size()));
      program.steps.push_back(item);
    }
    if (!worker.empty()) program.threads.push_back(std::move(worker));
  }
}

}  // namespace

void find_host_function(Advisor& advisor) {
  const Model& model = advisor.model;
  if (advisor.loop == nullptr || advisor.loop->feedback || advisor.piece.obstacle ||
      !advisor.worth(model.measures.phase_splits[advisor.phase].host_ns, Policy::kWorthARewrite))
    return;
  const HostProfile profile = profile_host(model);
  const HotSpot* spot = profile.main_spot();
  // What drives the device cannot be moved away from it.
  if (spot == nullptr || 2 * spot->outermost_ns < spot->exposed_ns) return;
  const HostPart part(model, spot->function);
  const auto parts_ns = std::make_shared<std::map<const Piece*, std::vector<Ns>>>();
  for (const Piece* piece : advisor.pieces) (*parts_ns)[piece] = part.before_steps(piece->graph);
  const auto apply = [parts_ns](Rewrite& rewrite) -> Obstacle {
    if (const auto own = parts_ns->find(&rewrite.piece); own != parts_ns->end())
      move_to_a_thread(own->second, rewrite);
    return {};
  };
  Change change = {"host_function", Stage::resources, apply};
  change.host_part = spot->function;
  const Changes changes = Changes().add(std::move(change));
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthAnEdit)) return;
  const std::vector<Ns>& own_ns = parts_ns->at(&advisor.piece);
  Waste work;
  for (Index at = 0; at < own_ns.size(); ++at) work.add_time(advisor.piece, at, own_ns[at]);
  const bool is_python = std::filesystem::path(spot->file).extension() == ".py";
  advisor.add({"host_function",
               {is_python ? "host_function.in_python" : "host_function",
                {{"function", spot->function},
                 {"where", spot->file.empty() ? Place{} : spot->place()},
                 {"exposed_ns", spot->exposed_ns}}},
               changes,
               saving_ns},
              work.step);
}

}  // namespace xferprof
