#include "core/analysis/measure/kernel_use.h"

#include <set>

#include "core/analysis/statistics.h"

namespace xferprof {

void Counted::add(int64_t more, Ns more_running_ns) {
  if (!known(more)) return;
  add_capped(amount = std::max<int64_t>(amount, 0), more);
  if (more_running_ns <= 0) return;
  add_capped(timed_amount, more);
  add_capped(running_ns, more_running_ns);
}

std::optional<double> Counted::per_ns() const {
  return running_ns > 0 ? std::optional(ratio(timed_amount, running_ns)) : std::nullopt;
}

std::optional<double> PortUse::burst_bytes() const {
  return bursts.amount > 0 && known(bytes.amount) ? std::optional(ratio(bytes.amount, bursts.amount))
                                                  : std::nullopt;
}

std::optional<double> PortUse::bytes_per_second() const {
  const std::optional<double> per_ns = bytes.per_ns();
  return per_ns ? std::optional(1e9 * *per_ns) : std::nullopt;
}

std::optional<double> PortUse::share_of_peak() const {
  const std::optional<double> rate = bytes_per_second();
  if (!rate || peak_bytes_per_second <= 0) return std::nullopt;
  return *rate / static_cast<double>(peak_bytes_per_second);
}

std::vector<KernelUse> kernel_use_of(const TraceReader& trace, const Selection& selection) {
  if (trace.count<KernelTraffic>() + trace.count<Stall>() == 0) return {};
  std::map<CuId, KernelUse> uses;
  std::set<EventId> selected;
  trace.for_each<Run>(selection, Order::stored, [&](const Run& run) {
    if (!selection.windows.empty()) selected.insert(run.id);
    if (!known(run.cycles)) return;
    ++uses[run.cu].counted_runs;
    add_capped(uses[run.cu].cycles, run.cycles);
  });
  const auto is_selected = [&](const KernelActivity& row) {
    return selection.windows.empty() || selected.count(row.run) > 0;
  };

  std::map<std::tuple<CuId, std::string, PortDirection>, PortUse> ports;
  trace.for_each<KernelTraffic>({{}, selection.device}, Order::stored, [&](const KernelTraffic& row) {
    if (!is_selected(row)) return;
    PortUse& port = ports
                        .try_emplace({row.cu, trace.catalog().text(row.port), row.direction},
                                     PortUse{row.port, row.direction, row.bank})
                        .first->second;
    if (port.bank != row.bank) port.bank = TextId::none;
    port.bursts.add(row.bursts, row.running_ns);
    port.bytes.add(row.bytes, row.running_ns);
    port.active_ns.add(row.active_ns, row.running_ns);
    port.peak_bytes_per_second = std::max(port.peak_bytes_per_second, row.peak_bytes_per_second);
  });
  std::set<CuId> seen;
  for (const auto& [key, port] : ports) {
    seen.insert(std::get<CuId>(key));
    uses[std::get<CuId>(key)].ports.push_back(port);
  }
  trace.for_each<Stall>({{}, selection.device}, Order::stored, [&](const Stall& row) {
    if (!is_selected(row)) return;
    seen.insert(row.cu);
    KernelUse& use = uses[row.cu];
    use.stalled_ns[static_cast<size_t>(row.kind)].add(row.total_ns, row.running_ns);
    use.memory_stall_is_inferred |= row.source == StallSource::inferred;
  });

  std::vector<KernelUse> result;
  for (const CuId cu : seen) result.emplace_back(uses[cu]).cu = cu;
  return result;
}

}  // namespace xferprof
