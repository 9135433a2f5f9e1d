#include "core/analysis/advice/kernel_notes.h"

#include "core/analysis/advice/policy.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// The port with the most bursts has paid the memory's latency most often.
Remarks short_bursts(const Catalog& catalog, const KernelUse& use) {
  const auto most =
      std::max_element(use.ports.begin(), use.ports.end(),
                       [](const PortUse& a, const PortUse& b) { return a.bursts.amount < b.bursts.amount; });
  if (most == use.ports.end() ||
      most->burst_bytes().value_or(Policy::kLongBurstBytes) >= Policy::kLongBurstBytes)
    return {};
  return {{"kernel.short_bursts",
           {{"port", catalog.text(most->port)}, {"burst_bytes", capped(std::round(*most->burst_bytes()))}}}};
}

std::optional<Remark> note_on(const Catalog& catalog, const KernelUse& use) {
  const std::string& name = catalog.text(catalog.compute_units[use.cu].name);
  if (const std::optional<StallKind> kind = starved_by(use)) {
    const bool memory = *kind == StallKind::memory;
    return Remark{memory && use.memory_stall_is_inferred ? "kernel.starved_by.handshakes"
                                                         : "kernel.starved_by." + std::string(name_of(*kind)),
                  {{"cu", name},
                   {"stalled_share", *use.stalled_share(*kind)},
                   {"bursts", memory ? short_bursts(catalog, use) : Remarks()}}};
  }
  for (const PortUse& port : use.ports) {
    if (port.share_of_peak().value_or(0) < Policy::kFullPort) continue;
    return Remark{"kernel.full_port",
                  {{"cu", name}, {"port", catalog.text(port.port)}, {"peak_share", *port.share_of_peak()}}};
  }
  if (use.stalled_share(StallKind::memory)) return std::nullopt;
  for (const PortUse& port : use.ports) {
    if (port.burst_bytes().value_or(Policy::kTinyBurstBytes) >= Policy::kTinyBurstBytes ||
        port.bursts.per_ns().value_or(0) * Policy::kMemoryLatencyNs < 1)
      continue;
    return Remark{"kernel.tiny_bursts",
                  {{"cu", name},
                   {"port", catalog.text(port.port)},
                   {"bursts", port.bursts.amount},
                   {"burst_bytes", capped(std::round(*port.burst_bytes()))}}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<StallKind> starved_by(const KernelUse& use) {
  // The processes of a dataflow region wait for each other whenever one waits for the outside, so that is
  // last.
  for (const StallKind kind : {StallKind::memory, StallKind::stream, StallKind::dataflow}) {
    if (use.stalled_share(kind).value_or(0) > Policy::kStarved) return kind;
  }
  return std::nullopt;
}

Remarks kernel_notes(const Catalog& catalog, const std::vector<KernelUse>& uses) {
  Remarks notes;
  std::map<std::pair<TextId, std::string>, std::pair<size_t, int64_t>>
      told;  // which note, and for how many more
  for (const KernelUse& use : uses) {
    const std::optional<Remark> note = note_on(catalog, use);
    if (!note) continue;
    const auto [entry, added] =
        told.try_emplace({catalog.compute_units[use.cu].kernel, note->code}, notes.size(), 0);
    if (added) {
      notes.push_back(*note);
    } else {
      ++entry->second.second;
    }
  }
  for (const auto& [key, entry] : told) {
    if (entry.second > 0) notes[entry.first].figures.emplace_back("twins", entry.second);
  }
  return notes;
}

}  // namespace xferprof
