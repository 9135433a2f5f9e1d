// --link-rate RATE: the link has this rate each way, and the same latency.
#include "core/analysis/changes/conditions.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

Obstacle set_link_rate(double bytes_per_ns, Rewrite& rewrite) {
  if (rewrite.model.measures.has_unobserved_traffic()) return Remark{"declined.unobserved_link"};
  if (Obstacle obstacle = needs_link(rewrite)) return obstacle;
  for (Task& task : rewrite.program.tasks) {
    if (!task.crosses_link()) continue;
    const Transfer& row = rewrite.graph().transfers[task.row];
    if (!known(row.bytes)) return Remark{"declined.no_sizes"};
    // One that was slower than the others of its direction stays so.
    const double before =
        rewrite.model.platform.link_of(row, task.pageable).bytes_per_ns.at(rewrite.guess.fixed);
    task.service_ns = task.fixed_ns + (task.service_ns > 2 * task.fixed_ns
                                           ? scaled(task.service_ns - task.fixed_ns, before / bytes_per_ns)
                                           : scaled(task.bytes, 1 / bytes_per_ns));
  }
  assume_latency(rewrite);
  return {};
}

Change parse_link_rate(const std::string& value) {
  const double bytes_per_second = parse_rate(value);
  if (!(bytes_per_second > 0)) fail("the link's rate must be above zero");
  std::string text = format_rate(bytes_per_second);
  return {{},
          Stage::resources,
          [=](Rewrite& rewrite) { return set_link_rate(bytes_per_second / 1e9, rewrite); },
          text.erase(text.find(' '), 1),
          {},
          1,
          bytes_per_second};
}

}  // namespace

ChangeOption link_rate_option() { return {"link_rate", "RATE", 70, false, parse_link_rate}; }

}  // namespace xferprof
