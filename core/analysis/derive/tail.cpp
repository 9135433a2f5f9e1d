#include "core/analysis/derive/tail.h"

#include <fmt/core.h>

#include "core/analysis/derive/derivation.h"
#include "core/analysis/statistics.h"
#include "core/store/schema.h"

namespace xferprof {
namespace {

// Through this release's own view, since a stranger's trace may have redefined it.
void name_iteration(const Database& database, int64_t id, Iteration& iteration) {
  for (const PublicView& view : public_views()) {
    if (view.name != "iterations") continue;
    for (Statement row(database,
                       fmt::format("select number, slow_because from ({}) where id = {}", view.select, id));
         row.step();) {
      iteration.number = row.integer(0);
      iteration.slow_because = row.text(1);
    }
  }
}

}  // namespace

Spread spread_of(const Model& model, size_t phase) {
  constexpr Ns kLongestNs = Ns{1} << 58;  // a damaged row must not overflow
  derive(model.trace, {}, Derived::iterations);
  const Database& database = model.trace.database();
  const Selection& selection = model.selection;
  const Interval hull = selection.hull();
  Spread spread;
  std::vector<Ns> lengths_ns;
  int64_t slowest_id = 0;
  Iteration slowest;
  for (Statement row(database,
                     fmt::format("select i.id, i.at_ns, i.end_dt from _loops l, _iterations i where "
                                 "l.phase = {} and i.id between l.first and l.last and {} in (0, i.device)",
                                 phase + 1, number(selection.device)));
       row.step();) {
    const auto time_at = [&](int column) {
      return std::clamp(row.integer(column), -kLongestNs, Ns{kLongestNs});
    };
    const Ns start_ns = time_at(1);
    const Interval time = {start_ns, start_ns + time_at(2)};
    if (!selection.touches(time.start_ns, time.end_ns)) continue;
    ++spread.iterations;
    // The regions of --range may hold each iteration's work and leave out the host's between them.
    if (time.start_ns < hull.start_ns || time.end_ns > hull.end_ns) continue;
    const Ns length_ns = time.length_ns() - model.holes.length_within_ns(time);
    lengths_ns.push_back(length_ns);
    if (length_ns <= slowest.duration_ns) continue;
    slowest_id = row.integer(0);
    slowest = {0, time, length_ns};
  }
  if (lengths_ns.empty()) return spread;
  name_iteration(database, slowest_id, slowest);
  const auto at_percent = [&](double percent) { return capped(std::round(percentile(lengths_ns, percent))); };
  spread.tail = {at_percent(50), at_percent(99), slowest};
  return spread;
}

}  // namespace xferprof
