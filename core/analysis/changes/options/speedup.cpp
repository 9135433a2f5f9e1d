// --speedup KERNEL=X: the kernel's work, but not its dispatch, is X times as fast.
#include "core/analysis/changes/conditions.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

Change parse_speedup(const std::string& value) {
  const std::pair<std::string, double> wanted = parse_for_kernel("speedup", value, 1e-6, 1e9);
  const auto apply = [=](Rewrite& rewrite) -> Obstacle {
    for (Task& task : rewrite.program.tasks) {
      if (task.kind == TaskKind::run &&
          rewrite.model.catalog.text(rewrite.graph().runs[task.row].kernel) == wanted.first)
        task.service_ns = task.fixed_ns + scaled(task.service_ns - task.fixed_ns, 1 / wanted.second);
    }
    assume_dispatch(rewrite);
    return {};
  };
  return {{}, Stage::resources, apply, value, wanted.first};
}

}  // namespace

ChangeOption speedup_option() { return {"speedup", "KERNEL=X", 60, true, parse_speedup}; }

}  // namespace xferprof
