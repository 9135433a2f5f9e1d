#include "core/import/layers.h"

#include <algorithm>
#include <limits>

#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

template <class Event>
void sort_vendor_events(std::vector<Event>& events) {
  std::stable_sort(events.begin(), events.end(),
                   [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
}

template <class Event>
int64_t keep_outermost_layer(std::vector<Event>& events) {
  VendorLayer outermost = VendorLayer::hal;
  for (const Event& event : events) outermost = std::min(outermost, event.layer);
  const size_t before = events.size();
  events.erase(
      std::remove_if(events.begin(), events.end(), [&](const Event& e) { return e.layer != outermost; }),
      events.end());
  return before - events.size();
}

// An inner layer's transfer that lies within an outer one is the same movement of bytes, seen from closer by.
// One that does not was made by the runtime itself, or by the host through another API.
void absorb_layer(std::vector<VendorTransfer>& kept, const std::vector<VendorTransfer>& inner) {
  // Bounds the search; a runtime has only a few transfers under way at once.
  constexpr size_t kMostAtOnce = 256;
  const size_t outer_count = kept.size();
  const auto end_of = [](const VendorTransfer& t) {
    return known(t.end_ns) ? t.end_ns : std::numeric_limits<Ns>::max();
  };
  std::vector<std::vector<const VendorTransfer*>> pieces(outer_count);
  std::vector<size_t> open;
  size_t next = 0;
  for (const VendorTransfer& transfer : inner) {
    while (next < outer_count && kept[next].start_ns <= transfer.start_ns) open.push_back(next++);
    open.erase(std::remove_if(open.begin(), open.end(),
                              [&](size_t i) { return end_of(kept[i]) < transfer.start_ns; }),
               open.end());
    if (open.size() > kMostAtOnce) open.erase(open.begin(), open.end() - kMostAtOnce);

    const auto misfit = [&](size_t i) {
      const bool other_size =
          known(kept[i].bytes) && known(transfer.bytes) && kept[i].bytes != transfer.bytes;
      return std::tuple(!pieces[i].empty(), other_size, end_of(kept[i]));
    };
    std::optional<size_t> best;
    for (const size_t i : open) {
      // A copy may go through the host, as a download and an upload.
      const bool fits = kept[i].direction == transfer.direction || kept[i].direction == Direction::d2d;
      if (fits && end_of(transfer) <= end_of(kept[i]) && (!best || misfit(i) < misfit(*best))) best = i;
    }
    if (!best) {
      kept.push_back(transfer);
    } else if (kept[*best].direction == transfer.direction) {
      pieces[*best].push_back(&transfer);
    }
  }
  for (size_t i = 0; i < outer_count; ++i) {
    const VendorTransfer outer = kept[i];
    for (const VendorTransfer* piece : pieces[i]) {
      const bool first = piece == pieces[i].front();
      VendorTransfer& row = first ? kept[i] : kept.emplace_back(outer);
      if (!known(row.submit_ns)) row.submit_ns = outer.start_ns;
      row.start_ns = piece->start_ns;
      row.end_ns = piece->end_ns;
      row.first_buffer_only = false;
      // Of several pieces, it is unknown which the outer layer described.
      if (known(piece->bytes) || pieces[i].size() > 1) row.bytes = piece->bytes;
      if (pieces[i].size() > 1) row.bank = TextId::none;
    }
  }
  sort_vendor_events(kept);
}

void check_migrated_bytes(VendorRun& run) {
  std::map<Direction, double> bytes;
  bool doubtful = false;
  for (const VendorTransfer& transfer : run.transfers) {
    bytes[transfer.direction] += static_cast<double>(std::max<int64_t>(transfer.bytes, 0));
    doubtful = doubtful || transfer.first_buffer_only;
  }
  const auto& names = run.catalog.texts();
  if (!doubtful || std::count(names.begin(), names.end(), "clEnqueueMigrateMemObjects") == 0) return;
  constexpr std::string_view kCause =
      "XRT's trace gives a migration of several buffers only the first one's size";
  if (run.summary_bytes.empty()) run.warn("bytes", fmt::format("{}: bytes and rates may be too low", kCause));
  for (const auto& [direction, total] : run.summary_bytes) {
    if (bytes[direction] >= total * 0.999) continue;
    run.warn("bytes",
             fmt::format("{}: {} bytes and rates are too low ({}, where the summary counts {})", kCause,
                         name_of(direction), format_bytes(bytes[direction]), format_bytes(total)));
  }
}

}  // namespace

void reduce_layers(VendorRun& run) {
  run.note("layers", "Calls of inner layers, which XRT made for the host, were left out",
           keep_outermost_layer(run.calls));
  keep_outermost_layer(run.host_runs);
  sort_vendor_events(run.calls);
  sort_vendor_events(run.transfers);
  sort_vendor_events(run.host_runs);

  std::map<VendorLayer, std::vector<VendorTransfer>> layers;
  for (const VendorTransfer& transfer : run.transfers) layers[transfer.layer].push_back(transfer);
  // These two watch the same commands from the same place, so neither lies within the other.
  if (layers.count(VendorLayer::opencl) > 0) layers.erase(VendorLayer::low_overhead);
  const size_t seen = run.transfers.size();
  run.transfers.clear();
  for (const auto& [layer, transfers] : layers) absorb_layer(run.transfers, transfers);
  run.note("layers", "Transfers that a second layer saw too count once", seen - run.transfers.size());
  check_migrated_bytes(run);
}

}  // namespace xferprof
