#include "core/waveform/unit_signals.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/common/error.h"
#include "core/common/strings.h"

namespace xferprof {
namespace {

using ScopePath = std::vector<std::string>;

// A wrapper or two may lie between a CU's scope and its kernel. Below that are the kernel's functions.
constexpr size_t kMostLevelsInUnit = 3;
constexpr size_t kMostNamesShown = 4;
constexpr const char* kClockNames[] = {"ap_clk", "aclk", "clk", "clock"};

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string_view unescaped(std::string_view name) { return name.substr(begins_with(name, "\\") ? 1 : 0); }

bool is_axi_vector(std::string_view name) {
  static const std::set<std::string_view> names = {"arlen", "arsize", "rdata", "awlen", "wdata", "wstrb"};
  return names.count(name) > 0;
}

bool is_axi_signal(std::string_view name) {
  static const std::set<std::string_view> names = {"arvalid", "arready", "rvalid",  "rready",
                                                   "rlast",   "awvalid", "awready", "wvalid",
                                                   "wready",  "bvalid",  "bready"};
  return names.count(name) > 0 || is_axi_vector(name);
}

// m_axi_gmem, m00_axi. HLS has many more AXI signals inside a kernel, which must not count twice.
bool is_named_as_master(const std::string& port) {
  const size_t rest = port.find_first_not_of("0123456789_", 1);
  return port[0] == 'm' && rest != std::string::npos && begins_with(port.substr(rest), "axi");
}

// What one scope declares.
struct ScopeSignals {
  SignalsByName control;
  std::map<std::string, PortSignals> ports;  // by name in lower case
};

class SignalFinder {
 public:
  SignalFinder(VcdReader& vcd, const Catalog& catalog) : vcd_(vcd), catalog_(catalog) {
    for (const ComputeUnit& unit : catalog.compute_units) {
      if (!catalog.devices[unit.device].is_simulated()) continue;
      units_.push_back(&unit);
      wanted_.insert({catalog.text(unit.name), catalog.text(unit.kernel)});
    }
    wanted_.erase("");
  }

  std::vector<UnitSignals> find() {
    while (const VcdDeclaration* declaration = vcd_.next_declaration()) {
      const bool is_ours = !vcd_.scope().empty() && vcd_.scope().front() == kOwnVcdScope;
      if (declaration->keyword == "$var" && !is_ours) add_variable(declaration->words);
    }
    std::vector<UnitSignals> found;
    for (const ComputeUnit* unit : units_) {
      std::optional<UnitSignals> signals = signals_under(catalog_.text(unit->name));
      const auto is_twin = [&](const ComputeUnit* other) { return other->kernel == unit->kernel; };
      if (!signals && std::count_if(units_.begin(), units_.end(), is_twin) == 1)
        signals = signals_under(catalog_.text(unit->kernel));
      if (!signals) continue;
      signals->cu = unit->id;
      found.push_back(std::move(*signals));
    }
    if (found.empty()) fail_foreign();
    return found;
  }

 private:
  // The words are a type, a width, a code, a name and perhaps its bits, as in [7:0].
  void add_variable(const std::vector<std::string>& words) {
    const ScopePath& scope = vcd_.scope();
    const std::string reference = words[3] + (words.size() > 4 ? words[4] : "");
    const std::string name(unescaped(reference.substr(0, reference.find('['))));
    const std::string lower = lower_case(name);
    if (lower == "ap_start" && other_kernels_.size() < kMostNamesShown)
      other_kernels_.push_back(fmt::format("{}", fmt::join(scope, ".")));
    const auto is_wanted = [&](const std::string& each) { return wanted_.count(unescaped(each)) > 0; };
    if (std::none_of(scope.end() - std::min(scope.size(), kMostLevelsInUnit + 1), scope.end(), is_wanted))
      return;

    VcdSignal signal{words[2], fmt::format("{}.{}", fmt::join(scope, "."), reference)};
    std::from_chars(words[1].data(), words[1].data() + words[1].size(), signal.bits);
    ScopeSignals& here = scopes_[scope];
    const size_t split = lower.rfind('_');
    if (split != std::string::npos && split > 0 && is_axi_signal(lower.substr(split + 1))) {
      PortSignals& port = here.ports[lower.substr(0, split)];
      port.name = name.substr(0, split);
      const auto [earlier, added] = port.signals.try_emplace(lower.substr(split + 1), signal);
      if (!added && is_axi_vector(earlier->first) && earlier->second.path != signal.path)
        vcd_.fail_here(fmt::format("{} is dumped bit by bit: have the simulator dump whole vectors", name));
    } else if (begins_with(lower, "ap_") ||
               std::count(std::begin(kClockNames), std::end(kClockNames), lower) > 0) {
      here.control.try_emplace(lower, signal);
    }
  }

  // The scope that controls the CU of this name, and how many levels of it are that CU's own scope.
  std::optional<std::pair<ScopePath, size_t>> control_scope(const std::string& name) const {
    std::optional<std::pair<ScopePath, size_t>> best;
    std::pair<bool, size_t> best_rank;
    for (const auto& [path, signals] : scopes_) {
      const auto own = std::find_if(path.begin(), path.end(),
                                    [&](const std::string& each) { return unescaped(each) == name; });
      const std::pair rank(signals.control.count("ap_start") == 0, path.size());
      if (own == path.end() || (best && rank >= best_rank)) continue;
      best = {path, own - path.begin() + 1};
      best_rank = rank;
    }
    return best;
  }

  std::optional<UnitSignals> signals_under(const std::string& name) const {
    const auto found = control_scope(name);
    if (!found) return std::nullopt;
    const auto& [path, own_levels] = *found;
    UnitSignals unit;
    std::map<std::string, PortSignals> ports;
    for (size_t levels = path.size(); levels >= own_levels; --levels) {
      const auto scope = scopes_.find(ScopePath(path.begin(), path.begin() + levels));
      if (scope == scopes_.end()) continue;
      unit.control.insert(scope->second.control.begin(), scope->second.control.end());
      // A wrapper has nothing but ports, and of those only a master has bursts.
      const bool is_wrapper = levels < path.size();
      for (const auto& [key, port] : scope->second.ports) {
        const bool has_bursts = port.signals.count("arlen") + port.signals.count("awlen") > 0;
        if (!is_named_as_master(key) && !(is_wrapper && has_bursts)) continue;
        ports.try_emplace(key, port).first->second.signals.insert(port.signals.begin(), port.signals.end());
      }
    }
    for (const char* clock : kClockNames) {
      if (unit.control.count(clock) > 0) unit.control.try_emplace("ap_clk", unit.control.at(clock));
    }
    for (auto& [key, port] : ports) unit.ports.push_back(std::move(port));
    return unit;
  }

  [[noreturn]] void fail_foreign() const {
    std::vector<std::string> names;
    for (const ComputeUnit* unit : units_) {
      if (names.size() < kMostNamesShown) names.push_back(catalog_.text(unit->name));
    }
    fail("{} has no scope named after a CU of the trace ({}): it is of another design{}", vcd_.path(),
         fmt::join(names, ", "),
         other_kernels_.empty() ? ", or has none of the kernels' signals"
                                : fmt::format(", with an ap_start in {}", fmt::join(other_kernels_, ", ")));
  }

  VcdReader& vcd_;
  const Catalog& catalog_;
  std::vector<const ComputeUnit*> units_;
  std::set<std::string, std::less<>> wanted_;
  std::map<ScopePath, ScopeSignals> scopes_;
  std::vector<std::string> other_kernels_;
};

}  // namespace

std::vector<UnitSignals> find_unit_signals(VcdReader& vcd, const Catalog& catalog) {
  return SignalFinder(vcd, catalog).find();
}

}  // namespace xferprof
