// One CU takes longer for a run than its twins do.
#include "core/analysis/advice/advisor.h"

namespace xferprof {
namespace {

constexpr size_t kFewestRunsOfACu = 3;

}  // namespace

void find_slow_cu(Advisor& advisor) {
  std::map<Index, std::vector<Ns>> lengths_ns;
  for (const Task& task : advisor.program.tasks) {
    if (task.pool != kNoIndex) lengths_ns[task.lane].push_back(task.service_ns);
  }
  for (const std::vector<Index>& lanes : advisor.twin_cus()) {
    std::vector<std::pair<Ns, Index>> medians;
    for (const Index lane : lanes) {
      if (lengths_ns[lane].size() >= kFewestRunsOfACu) medians.emplace_back(median(lengths_ns[lane]), lane);
    }
    if (medians.size() < 2) continue;
    std::sort(medians.begin(), medians.end());
    const Ns slow_ns = medians.back().first;
    const Index lane = medians.back().second;
    const Ns twins_ns = medians[(medians.size() - 1) / 2].first;
    // Nearly all of its runs must be slow: runs of many sizes differ by chance.
    if (twins_ns <= 0 || ratio(quantile(lengths_ns[lane], 0.25), twins_ns) < Policy::kSlowCu) continue;
    const CuId cu = advisor.program.lanes[lane].cu;
    const auto even_out = [=](Rewrite& rewrite) -> Obstacle {
      for (Task& task : rewrite.program.tasks) {
        if (task.pool != kNoIndex && rewrite.program.lanes[task.lane].cu == cu)
          task.service_ns = std::max(task.fixed_ns, scaled(task.service_ns, ratio(twins_ns, slow_ns)));
      }
      return {};
    };
    const Changes changes = Changes().add({"slow_cu", Stage::resources, even_out});
    const Ns saving_ns = advisor.piece.obstacle ? 0 : advisor.saving_ns(changes);
    if (!advisor.worth(saving_ns, Policy::kWorthAnEdit)) continue;
    const Catalog& catalog = advisor.model.catalog;
    return advisor.add({"slow_cu",
                        {"slow_cu",
                         {{"cu", catalog.text(catalog.compute_units[cu].name)},
                          {"slow_ns", slow_ns},
                          {"twins_ns", twins_ns},
                          {"twins", medians.size() - 1}}},
                        changes,
                        saving_ns},
                       advisor.typical_step([&](const Task& task) { return task.lane == lane; }));
  }
}

}  // namespace xferprof
