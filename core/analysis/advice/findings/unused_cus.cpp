// Runs are tied to some of a kernel's CUs.
#include "core/analysis/advice/advisor.h"
#include "core/analysis/advice/limit.h"

namespace xferprof {
namespace {

// False if the kernel's CUs are used evenly, or using them so gains too little.
bool advise_all_cus(Advisor& advisor, const std::vector<Index>& lanes) {
  const Program& program = advisor.program;
  const TextId kernel = program.lanes[lanes.front()].kernel;
  std::map<Index, Ns> busy_ns;
  std::map<Index, int64_t> runs;
  for (const Task& task : program.tasks) {
    add_capped(busy_ns[task.lane], task.service_ns);
    ++runs[task.lane];
  }
  const auto [least, most] =
      std::minmax_element(lanes.begin(), lanes.end(), [&](Index a, Index b) { return runs[a] < runs[b]; });
  const Index step = advisor.typical_step([&](const Task& task) {
    return task.pool != kNoIndex && std::count(lanes.begin(), lanes.end(), task.lane) > 0 &&
           program.pools[task.pool].size() < lanes.size();
  });
  if (step == kNoIndex || ratio(runs[*least], runs[*most]) > Policy::kUnevenCus) return false;
  const std::string& name = advisor.model.catalog.text(kernel);
  Changes changes = Changes().add("cus", name + "=" + std::to_string(lanes.size()));
  Ns saving_ns = advisor.saving_ns(changes);
  const bool pipelines = advisor.loop != nullptr && !advisor.worth(saving_ns, Policy::kWorthARewrite);
  if (pipelines) {
    // More CUs only help with more runs in flight; the pipeline's own gain is another finding's.
    const Changes pipeline = Changes().add("pipeline", static_cast<int64_t>(lanes.size()) + 1);
    saving_ns = advisor.saving_ns(changes.add(pipeline));
    if (!advisor.worth(saving_ns - advisor.saving_ns(pipeline), Policy::kWorthARewrite)) return false;
  }
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return false;
  const auto unused = std::count_if(lanes.begin(), lanes.end(), [&](Index lane) { return runs[lane] == 0; });
  const std::string kind = unused > 0 ? "unused_cus" : "uneven_cus";
  advisor.add({kind,
               {kind,
                {{"kernel", name},
                 {"cus", lanes.size()},
                 {"unused", unused},
                 {"least_ns",
                  scaled(busy_ns[*least], advisor.piece.weight * static_cast<double>(advisor.pieces.size()))},
                 {"most_ns",
                  scaled(busy_ns[*most], advisor.piece.weight * static_cast<double>(advisor.pieces.size()))},
                 {"sets", lanes.size() + (pipelines ? 1 : 0)}}},
               changes,
               saving_ns},
              step);
  return true;
}

}  // namespace

void find_unused_cus(Advisor& advisor) {
  for (const std::vector<Index>& lanes : advisor.twin_cus()) {
    // Each such run ends before the next is launched, on any number of CUs.
    const std::vector<Task>& tasks = advisor.program.tasks;
    const bool tiny = std::any_of(tasks.begin(), tasks.end(), [&](const Task& task) {
      return is_all_dispatch(advisor.model.platform, advisor.graph, task) &&
             std::count(lanes.begin(), lanes.end(), task.lane) > 0;
    });
    if (!tiny && advise_all_cus(advisor, lanes)) return;
  }
}

}  // namespace xferprof
