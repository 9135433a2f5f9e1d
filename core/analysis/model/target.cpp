#include "core/analysis/model/target.h"

#include "core/analysis/statistics.h"
#include "core/common/error.h"

namespace xferprof {
namespace {

Platform::Link measured_link(Ns latency_ns, double bytes_per_second) {
  const auto exactly = [](double value) { return Cost{value, value, value, Source::fitted}; };
  return {exactly(static_cast<double>(latency_ns)), exactly(bytes_per_second / 1e9)};
}

}  // namespace

LinkModel stated_link(double bytes_per_second) {
  if (!(bytes_per_second > 0)) fail("the link's rate must be above zero");
  const double rate = bytes_per_second / 1e9;
  const Platform::Link link = {usual::kLatencyNs, {rate, rate, rate}};
  return {link, link, "as stated"};
}

LinkModel fitted_link(const TraceReader& board, const std::string& name) {
  for (const DeviceMeasures& device : measures_of(board).devices) {
    if (!board.catalog().devices[device.overlap.device].is_timed()) continue;
    std::map<Direction, Platform::Link> links;
    for (const Traffic& traffic : device.directions) {
      if (traffic.kind != TransferKind::dma || traffic.direction == Direction::d2d ||
          traffic.bytes_per_second() <= 0)
        continue;
      // Transfers of one size do not show their latency: take the usual one, as far as it fits.
      const Ns latency_ns = std::min(capped(usual::kLatencyNs.likely), traffic.busy_ns / traffic.count / 2);
      links[traffic.direction] =
          measured_link(latency_ns, 1e9 * ratio(traffic.bytes, traffic.busy_ns - traffic.count * latency_ns));
      links[traffic.direction].latency_ns.source = Source::assumed;
    }
    for (const LinkFit& fit : device.fits)
      links[fit.direction] = measured_link(fit.latency_ns, fit.bytes_per_second);
    if (!links.empty()) return {links.begin()->second, links.rbegin()->second, "fitted from " + name};
  }
  fail("{} has no transfers over a real link to fit", name);
}

Target redacted(Target target, const Redaction& redaction) {
  if (target.link) target.link->source = redaction.apply(target.link->source);
  for (auto& [name, value] : target.options) value = redaction.apply(value);
  return target;
}

}  // namespace xferprof
