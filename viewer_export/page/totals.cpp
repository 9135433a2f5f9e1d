#include "viewer_export/page/totals.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/analysis/statistics.h"
#include "viewer_export/timeline/levels.h"

namespace xferprof::timeline {
namespace {

using TotalsJson = nlohmann::ordered_json;

constexpr size_t kMostTableRows = 500;
constexpr double kDotsForDoubling = 6;
constexpr Ns kMemorySteps = 1000;

}  // namespace

Totals::Totals(const Catalog& catalog) : catalog_(catalog) {
  std::map<std::string, SiteId> firsts;
  for (const Site& site : catalog.sites)
    lines_.push_back(firsts.try_emplace(site_name(catalog, site.id), site.id).first->second);
}

SiteId Totals::line_of(SiteId site) const {
  return site == SiteId::none ? site : lines_[number(catalog_.sites[site].id) - 1];
}

void Totals::add(const Slice& slice) {
  if (slice.unfinished) return;
  Timed* timed = nullptr;
  if (const auto* transfer = slice.as<Transfer>()) {
    add(slice, *transfer);
  } else if (const auto* call = slice.as<Call>()) {
    timed = &calls_[{catalog_.functions[call->function].name, line_of(call->site)}];
    add_capped(timed->count, std::max<int64_t>(1, call->count) - 1);
  } else if (const auto* range = slice.as<Range>()) {
    timed = &regions_[{range->name, {}}];
  } else if (const auto* run = slice.as<Run>()) {
    const bool measured = run->kind != RunKind::continuous && run->end_timing != Timing::bound;
    if (measured && run->status == Status::ok) timed = &kernels_[{run->kernel, {}}];
  }
  if (timed == nullptr) return;
  if (timed->count == 0 || slice.time.length_ns() >= timed->longest.length_ns()) timed->longest = slice.time;
  add_capped(timed->count, 1);
  add_capped(timed->total_ns, slice.time.length_ns());
}

void Totals::add(const Slice& slice, const Transfer& transfer) {
  if (transfer.status != Status::ok || transfer.bytes <= 0) return;
  const auto bytes = static_cast<double>(transfer.bytes);
  const Ns length_ns = slice.time.length_ns();
  if (transfer.buffer != BufferId::none) {
    Moved& moved = moved_[transfer.buffer];
    if (moved.transfers++ == 0) moved.first = slice.time;
    add_capped(moved.bytes[transfer.direction == Direction::d2h ? 1 : 0], transfer.bytes);
  }
  const bool real = transfer.device != DeviceId::none && catalog_.devices[transfer.device].is_timed();
  if (!real || slice.clipped || length_ns == 0) return;
  if (transfer.kind == TransferKind::cache || transfer.end_timing == Timing::bound) return;
  const auto step = [](double value) {
    return static_cast<int>(std::floor(std::log2(value) * kDotsForDoubling));
  };
  Dot& dot = rates_[{slice.lane.kind, step(bytes), step(bytes / static_cast<double>(length_ns))}];
  ++dot.count;
  dot.bytes += bytes;
  dot.ns += static_cast<double>(length_ns);
}

void Totals::add(const Buffer& buffer) {
  ++buffers_;
  const auto moved = moved_.find(buffer.id);
  int64_t bytes = 0;
  if (moved != moved_.end()) add_capped(bytes = moved->second.bytes[0], moved->second.bytes[1]);
  busiest_.emplace(-bytes, buffer);
  if (busiest_.size() > kMostTableRows) busiest_.erase(std::prev(busiest_.end()));
}

TotalsJson Totals::table(const Timings& timings) const {
  std::vector<const Timings::value_type*> longest;
  for (const auto& entry : timings) longest.push_back(&entry);
  std::stable_sort(longest.begin(), longest.end(),
                   [](auto* a, auto* b) { return a->second.total_ns > b->second.total_ns; });
  longest.resize(std::min(longest.size(), kMostTableRows));
  TotalsJson rows = TotalsJson::array();
  for (const auto* entry : longest) {
    const auto& [key, timed] = *entry;
    rows.push_back({{"name", catalog_.text(key.first)},
                    {"site", site_name(catalog_, key.second)},
                    {"count", timed.count},
                    {"total_ns", timed.total_ns},
                    {"start_ns", timed.longest.start_ns},
                    {"end_ns", timed.longest.end_ns}});
  }
  return {{"count", timings.size()}, {"rows", rows}};
}

void Totals::write(TotalsJson& json) const {
  json["calls"] = table(calls_);
  json["regions"] = table(regions_);
  json["kernels"] = table(kernels_);
  TotalsJson buffers = TotalsJson::array();
  for (const auto& [rank, buffer] : busiest_) {
    const auto found = moved_.find(buffer.id);
    const Moved moved = found == moved_.end() ? Moved{} : found->second;
    buffers.push_back({{"id", number(buffer.id)},
                       {"name", catalog_.text(buffer.name)},
                       {"bank", catalog_.text(buffer.bank)},
                       {"bytes", std::max<int64_t>(buffer.bytes, -1)},
                       {"transfers", moved.transfers},
                       {"in_bytes", moved.bytes[0]},
                       {"out_bytes", moved.bytes[1]},
                       {"start_ns", moved.first.start_ns},
                       {"end_ns", moved.first.end_ns}});
  }
  json["buffers"] = {{"count", buffers_}, {"rows", buffers}};
  json["rates"] = TotalsJson::array();
  for (const auto& [key, dot] : rates_) {
    json["rates"].push_back({{"kind", code_name(kLaneKindNames, static_cast<unsigned>(std::get<0>(key)))},
                             {"count", dot.count},
                             {"bytes", dot.bytes / static_cast<double>(dot.count)},
                             {"rate", 1e9 * dot.bytes / dot.ns}});
  }
}

TotalsJson memory_json(const TraceReader& trace, const Selection& selection, Interval extent) {
  struct Step {
    Ns at_ns;
    int64_t most_bytes;
    int64_t last_bytes;
  };
  const Ns step_ns = extent.length_ns() / kMemorySteps;
  std::map<std::pair<DeviceId, TextId>, std::vector<Step>> banks;
  follow_memory(trace, selection, [&](Ns at_ns, DeviceId device, TextId bank, int64_t bytes) {
    std::vector<Step>& steps = banks[{device, bank}];
    if (steps.empty() || at_ns - steps.back().at_ns >= step_ns) steps.push_back({at_ns, bytes, bytes});
    steps.back().most_bytes = std::max(steps.back().most_bytes, bytes);
    steps.back().last_bytes = bytes;
  });
  TotalsJson all = TotalsJson::array();
  for (const auto& [bank, steps] : banks) {
    TotalsJson points = TotalsJson::array();
    int64_t peak_bytes = 0;
    for (const Step& step : steps) {
      points.push_back({step.at_ns, step.most_bytes});
      if (step.last_bytes != step.most_bytes) points.push_back({step.at_ns + step_ns, step.last_bytes});
      peak_bytes = std::max(peak_bytes, step.most_bytes);
    }
    all.push_back({{"device", number(bank.first)},
                   {"bank", trace.catalog().text(bank.second)},
                   {"peak_bytes", peak_bytes},
                   {"points", points}});
  }
  return all;
}

}  // namespace xferprof::timeline
