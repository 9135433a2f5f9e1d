#include "core/store/selection.h"

#include <algorithm>

#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/store/reader.h"

namespace xferprof {
namespace {

constexpr Interval kAllTime = {-(Ns{1} << 61), Ns{1} << 61};

auto first_ending_after(const std::vector<Interval>& windows, Ns time_ns) {
  return std::partition_point(windows.begin(), windows.end(),
                              [&](const Interval& window) { return window.end_ns <= time_ns; });
}

DeviceId find_device(const Catalog& catalog, const std::string& wanted) {
  std::vector<DeviceId> matches;
  std::string choices;
  for (const Device& device : catalog.devices) {
    const std::string id = std::to_string(number(device.id));
    if (wanted == id) return device.id;
    if (wanted == catalog.text(device.name) || wanted == catalog.text(device.pci_address)) {
      matches.push_back(device.id);
    }
    choices += fmt::format("{}{} ({})", choices.empty() ? "" : ", ", id, catalog.text(device.name));
  }
  if (matches.size() == 1) return matches.front();
  fail("{} is called '{}': the trace has {}", matches.empty() ? "no device" : "more than one device", wanted,
       choices.empty() ? "none" : choices);
}

std::vector<Interval> find_ranges(const TraceReader& trace, const std::string& name) {
  const std::string stored_name = valid_utf8(name);
  std::vector<Interval> windows;
  trace.for_each<Range>({}, Order::by_start, [&](const Range& range) {
    if (trace.catalog().text(range.name) != stored_name) return;
    const Ns end_ns = known(range.end_ns) ? range.end_ns : std::max(range.start_ns, trace.duration_ns());
    if (!windows.empty() && range.start_ns <= windows.back().end_ns) {
      windows.back().end_ns = std::max(windows.back().end_ns, end_ns);
    } else if (end_ns > range.start_ns) {
      windows.push_back({range.start_ns, end_ns});
    }
  });
  if (windows.empty()) fail("no region is called '{}': the `ranges` view lists them", name);
  return windows;
}

}  // namespace

Interval Selection::hull() const {
  return windows.empty() ? kAllTime : Interval{windows.front().start_ns, windows.back().end_ns};
}

bool Selection::touches(Ns start_ns, Ns end_ns) const {
  if (windows.empty()) return true;
  const auto window = first_ending_after(windows, start_ns);
  return window != windows.end() &&
         (!known(end_ns) || window->start_ns < end_ns || window->start_ns <= start_ns);
}

std::vector<Interval> Selection::clip(Interval interval) const {
  if (windows.empty()) return {interval};
  std::vector<Interval> pieces;
  for (auto window = first_ending_after(windows, interval.start_ns);
       window != windows.end() && window->start_ns < interval.end_ns; ++window) {
    pieces.push_back(
        {std::max(window->start_ns, interval.start_ns), std::min(window->end_ns, interval.end_ns)});
  }
  return pieces;
}

int64_t bytes_in_piece(int64_t bytes, Interval piece, Interval whole) {
  if (bytes <= 0 || piece.length_ns() >= whole.length_ns()) return bytes;
  const double share = static_cast<double>(piece.length_ns()) / static_cast<double>(whole.length_ns());
  return static_cast<int64_t>(static_cast<double>(bytes) * share);
}

Selection select(const TraceReader& trace, const SelectionOptions& options) {
  Selection selection;
  if (!options.device.empty()) selection.device = find_device(trace.catalog(), options.device);
  if (!options.range.empty()) selection.windows = find_ranges(trace, options.range);
  if (options.from.empty() && options.to.empty()) return selection;

  const Ns duration_ns = trace.duration_ns();
  const Ns from_ns = options.from.empty() ? 0 : parse_duration_ns(options.from);
  const Ns to_ns = options.to.empty() ? duration_ns : parse_duration_ns(options.to);
  if (from_ns >= duration_ns) {
    fail("the window starts after the trace, which lasts {}",
         format_duration(static_cast<double>(duration_ns)));
  }
  if (from_ns >= to_ns) fail("the window is empty: --to must be later than --from");
  selection.windows = selection.clip({from_ns, std::min(to_ns, duration_ns)});
  if (selection.windows.empty()) fail("no region called '{}' lies between --from and --to", options.range);
  return selection;
}

}  // namespace xferprof
