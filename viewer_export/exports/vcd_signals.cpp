#include "viewer_export/exports/vcd_signals.h"

#include <fmt/core.h>

#include "core/common/text.h"
#include "core/waveform/unit_signals.h"

namespace xferprof::timeline {
namespace {

// The levels that each scope has. The first two make its `busy` wire.
enum VcdLevel : size_t { kCertain, kDoubtful, kStarted, kBytes, kVcdLevels };

// A Verilog identifier that is not yet among `taken`.
std::string vcd_identifier(std::string_view name, std::set<std::string>& taken) {
  std::string plain;
  for (const char letter : name.substr(0, 200)) {
    const bool keep = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                      (letter >= '0' && letter <= '9');
    if (keep || plain.empty() || plain.back() != '_') plain += keep ? letter : '_';
  }
  if (plain.size() > 1 && plain.back() == '_') plain.pop_back();
  if (plain.empty() || (plain[0] >= '0' && plain[0] <= '9')) plain.insert(0, "_");
  std::string unique = plain;
  for (int copy = 2; !taken.insert(unique).second; ++copy) unique = fmt::format("{}_{}", plain, copy);
  return unique;
}

bool in_one_vcd_group(const Lane& a, const Lane& b) {
  return a.device == b.device && a.process == b.process && a.thread == b.thread;
}

}  // namespace

std::string vcd_comment(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text))
    safe += letter == '$' ? std::string("\\x24") : std::string(1, letter);
  return fmt::format("$comment {} $end\n", safe);
}

VcdSignals::VcdSignals(const Catalog& catalog, Clock clock, std::string code_prefix, Listener listener)
    : catalog_(catalog),
      clock_(clock),
      code_prefix_(std::move(code_prefix)),
      listener_(std::move(listener)),
      levels_([this](Ns at_ns, size_t level, int64_t value) { change(at_ns, level, value); }) {}

std::vector<VcdSignals::Scope> VcdSignals::scopes_of(const Slice& slice) const {
  if (const auto* call = slice.as<Call>()) return {{slice.lane, catalog_.functions[call->function].name}};
  if (const auto* range = slice.as<Range>()) return {{slice.lane, range->name}};
  const auto* transfer = slice.as<Transfer>();
  if (transfer == nullptr || transfer->bank == TextId::none) return {{slice.lane, TextId::none}};
  return {{slice.lane, TextId::none}, {slice.lane, transfer->bank}};
}

void VcdSignals::discover(const Slice& slice) {
  for (const Scope& scope : scopes_of(slice)) scopes_.try_emplace(scope, scopes_.size());
}

std::string VcdSignals::code(size_t level) const {
  std::string code = code_prefix_;
  for (++level; level > 0; level /= 26) code += static_cast<char>('a' + level % 26);
  return code;
}

std::string VcdSignals::declare() {
  values_.resize(scopes_.size() * kVcdLevels);
  initial_ = fmt::format("1{}!\n", code_prefix_);
  std::string text =
      fmt::format("$scope module {} $end\n$var wire 1 {}! recording $end\n", kOwnVcdScope, code_prefix_);
  std::set<std::string> groups;
  for (auto scope = scopes_.begin(); scope != scopes_.end();) {
    const Lane lane = scope->first.first;
    const std::string group = vcd_identifier(lane.on_host() ? fmt::format("thread{}", number(lane.thread))
                                                            : fmt::format("device{}", number(lane.device)),
                                             groups);
    text += vcd_comment(group_name(catalog_, lane)) + fmt::format("$scope module {} $end\n", group);
    std::set<std::string> taken;
    for (; scope != scopes_.end() && in_one_vcd_group(scope->first.first, lane); ++scope)
      text += declare(scope->first, group, taken);
    text += "$upscope $end\n";
  }
  return text + "$upscope $end\n";
}

std::string VcdSignals::declare(const Scope& scope, const std::string& group, std::set<std::string>& taken) {
  const auto& [lane, part] = scope;
  const size_t first = scopes_.at(scope) * kVcdLevels;
  std::string name(code_name(kLaneKindNames, static_cast<unsigned>(lane.kind)));
  if (lane.kind == LaneKind::cu) name = lane_name(catalog_, lane);
  if (lane.on_host()) name = lane.kind == LaneKind::calls ? "call" : "region";
  if (part != TextId::none) name += " " + catalog_.text(part);
  const std::string identifier = vcd_identifier(name, taken);
  wires_.push_back({group, identifier, fmt::format("{}.{}.{}.busy", kOwnVcdScope, group, identifier)});

  std::string text = identifier == name ? "" : vcd_comment(identifier + " is " + name);
  text += fmt::format("$scope module {} $end\n$var wire 1 {} busy $end\n$var integer 64 {} started $end\n",
                      identifier, code(first), code(first + kStarted));
  initial_ += fmt::format("0{}\nb0 {}\n", code(first), code(first + kStarted));
  if (!lane.on_host() && lane.kind != LaneKind::cu && lane.kind != LaneKind::load) {
    text += fmt::format("$var integer 64 {} bytes $end\n", code(first + kBytes));
    initial_ += fmt::format("b0 {}\n", code(first + kBytes));
  }
  return text + "$upscope $end\n";
}

void VcdSignals::add(const Slice& slice) {
  // A transfer may take no simulated time; a pulse of no length would not show.
  const Ns start_ns = std::max<Ns>(slice.time.start_ns, 0);
  const Ns end_ns = std::max(slice.time.end_ns, start_ns + 1);
  const Operation* operation = slice.operation();
  Ns certain_ns = end_ns;
  if (slice.unfinished) {
    certain_ns = start_ns;
  } else if (operation != nullptr && operation->end_timing == Timing::bound && clock_ == Clock::wall) {
    const bool has_error = known(operation->end_error_ns) && known(operation->end_ns);
    certain_ns =
        has_error ? std::clamp(operation->end_ns - operation->end_error_ns, start_ns, end_ns) : start_ns;
  }
  for (const Scope& scope : scopes_of(slice)) {
    const size_t first = scopes_.at(scope) * kVcdLevels;
    levels_.raise(first + kCertain, {start_ns, certain_ns}, 1);
    if (certain_ns < end_ns) levels_.raise(first + kDoubtful, {start_ns, end_ns}, 1);
    levels_.raise(first + kStarted, {start_ns, kUnknown}, 1);
    const auto* transfer = slice.as<Transfer>();
    if (transfer != nullptr && transfer->bytes > 0)
      levels_.raise(first + kBytes, {start_ns, end_ns}, transfer->bytes);
  }
}

void VcdSignals::finish() {
  levels_.finish();
  // Viewers end at the last change, and would hide the edge that falls on it.
  listener_(last_ns_ + 1, fmt::format("0{}!\n", code_prefix_));
}

char VcdSignals::wire(size_t first) const {
  return values_[first + kCertain] > 0 ? '1' : values_[first + kDoubtful] > 0 ? 'x' : '0';
}

void VcdSignals::change(Ns at_ns, size_t level, int64_t value) {
  const size_t first = level - level % kVcdLevels;
  const char before = wire(first);
  values_[level] = value;
  const bool is_wire = level - first <= kDoubtful;
  if (is_wire && wire(first) == before) return;
  last_ns_ = at_ns;
  listener_(at_ns, is_wire ? fmt::format("{}{}\n", wire(first), code(first))
                           : fmt::format("b{:b} {}\n", value, code(level)));
}

}  // namespace xferprof::timeline
