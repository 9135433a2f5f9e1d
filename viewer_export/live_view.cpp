#include "viewer_export/live_view.h"

#include <fmt/core.h>

#include "core/analysis/statistics.h"
#include "core/common/units.h"
#include "viewer_export/report_host.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

void add_rates(const Summary& summary, const DeviceMeasures& device, std::vector<Page::Row>& rows) {
  const Ns window_ns = summary.measures.recording.total_ns();
  const auto each_second = [&](int64_t count) { return 1e9 * ratio(count, window_ns); };
  const auto add = [&](const std::string& what, int64_t count, const std::string& rate, Ns busy_ns) {
    const double often = each_second(count);
    rows.push_back({summary.measures.devices.size() > 1
                        ? fmt::format("{}: {}", number(device.overlap.device), what)
                        : what,
                    often < 100 ? fmt::format("{:.1f}", often) : format_count(capped(std::round(often))),
                    rate, format_percent(ratio(busy_ns, window_ns))});
  };
  for (const Traffic& traffic : device.directions) {
    add(fmt::format("{} {}", name_of(traffic.direction), name_of(traffic.kind)), traffic.count,
        format_rate(each_second(traffic.bytes)), traffic.busy_ns);
  }
  for (const UnitUse& unit : device.units) {
    if (unit.runs == 0) continue;
    add(unit.cu == CuId::none ? say({"live.runs"})
                              : summary.catalog.text(summary.catalog.compute_units[unit.cu].name),
        unit.runs, "", unit.busy_ns);
  }
}

}  // namespace

std::string live_view(const Summary& summary) {
  Page page;
  page.paragraph(summary.measures.span.total_ns() == 0 && summary.verdict.limit != Limit::stuck
                     ? say({"live.idle"})
                     : say(summary.verdict.headline));
  for (const Doubt& doubt : summary.trust.doubts) {
    if (doubt.kind == DoubtKind::lost || doubt.kind == DoubtKind::host_failed)
      page.paragraph(capitalised(say(doubt.remark)));
  }
  if (summary.verdict.limit == Limit::stuck) {
    for (const std::string& sentence : say_each(summary.troubles.unfinished)) page.bullet(sentence);
  }
  std::vector<Page::Row> rows = {{"", say({"live.each_second"}), say({"live.rate"}), say({"live.busy"})}};
  for (const DeviceMeasures& device : summary.measures.devices) add_rates(summary, device, rows);
  page.gap();
  if (rows.size() > 1) page.table(rows, "lrrr");
  for (const DeviceMeasures& device : summary.measures.devices) {
    const OverlapRow& row = device.overlap;
    if (!row.hidden_fraction_min || !row.hidden_fraction_max) continue;
    page.item(
        say({"live.overlap"}),
        say({row.hidden_fraction ? "live.hidden" : "live.hidden_range",
             {{"share", row.hidden_fraction.value_or(*row.hidden_fraction_min)},
              {"most_share", *row.hidden_fraction_max},
              {"device", summary.measures.devices.size() > 1 ? int64_t{number(row.device)} : kUnknown}}}));
  }
  write_host(page, summary);
  return page.text();
}

}  // namespace xferprof
