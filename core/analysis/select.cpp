#include "core/analysis/select.h"

#include "core/analysis/measure/measures.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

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

Interval find_phase(const TraceReader& trace, const std::string& id) {
  const std::vector<Phase> phases = measures_of(trace).phases;
  for (size_t at = 0; at < phases.size(); ++at) {
    if (id == std::to_string(at + 1)) return phases[at].time;
  }
  fail("there is no phase {}: the trace has phases 1 to {}", printable(id), phases.size());
}

}  // namespace

Selection select(const TraceReader& trace, const SelectionOptions& options) {
  Selection selection;
  if (!options.device.empty()) selection.device = find_device(trace.catalog(), options.device);
  if (!options.range.empty()) selection.windows = find_ranges(trace, options.range);
  selection.skip = options.skip;
  if (!options.phase.empty()) {
    selection.windows = selection.clip(find_phase(trace, options.phase));
    if (selection.windows.empty())
      fail("no region called '{}' lies in phase {}", options.range, options.phase);
  }
  if (options.from.empty() && options.to.empty() && options.last.empty()) return selection;
  if (!options.last.empty() && !(options.from.empty() && options.to.empty()))
    fail("--last cannot be given with --from or --to");
  const Ns last_ns = options.last.empty() ? INT64_MAX : parse_duration_ns(options.last);
  if (last_ns <= 0) fail("--last must be more than 0");

  const Ns duration_ns = trace.duration_ns();
  const Ns from_ns =
      options.from.empty() ? std::max<Ns>(0, duration_ns - last_ns) : parse_duration_ns(options.from);
  const Ns to_ns = options.to.empty() ? duration_ns : parse_duration_ns(options.to);
  if (from_ns >= duration_ns) {
    fail("the window starts after the trace, which lasts {}",
         format_duration(static_cast<double>(duration_ns)));
  }
  if (from_ns >= to_ns) fail("the window is empty: --to must be later than --from");
  selection.windows = selection.clip({from_ns, std::min(to_ns, duration_ns)});
  if (selection.windows.empty())
    fail("{} lies {}",
         options.range.empty() ? "no part of that phase" : "no region called '" + options.range + "'",
         options.last.empty() ? "between --from and --to" : "within --last");
  return selection;
}

Selection select_in(const TraceReader& trace, const std::string& name, const SelectionOptions& options) try {
  return select(trace, options);
} catch (const Error& error) {
  fail("in {}, {}", printable(name), error.what());
}

}  // namespace xferprof
