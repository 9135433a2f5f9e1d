// A value change dump: signals for each direction of the link, each bank and each CU.
#include <fmt/core.h>

#include <ostream>
#include <set>

#include "core/common/strings.h"
#include "core/common/text.h"
#include "core/common/version.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/timeline/levels.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof::timeline {
namespace {

// The levels that each scope has. The first two make its `busy` wire.
enum VcdLevel : size_t { kCertain, kDoubtful, kStarted, kBytes, kVcdLevels };

// A lane, or with a bank that lane's part in it.
using VcdScope = std::pair<Lane, TextId>;

std::string vcd_code(size_t index) {
  std::string code;
  for (++index; index > 0; index /= 26) code += static_cast<char>('a' + index % 26);
  return code;
}

std::string vcd_comment(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text))
    safe += letter == '$' ? std::string("\\x24") : std::string(1, letter);
  return fmt::format("$comment {} $end\n", safe);
}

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

class VcdWriter {
 public:
  VcdWriter(const Catalog& catalog, Clock clock, std::ostream& out)
      : catalog_(catalog),
        clock_(clock),
        out_(out),
        levels_([this](Ns at_ns, size_t level, int64_t value) { change(at_ns, level, value); }) {}

  // The header names every signal, so the slices are read twice.
  void discover(const Slice& slice) {
    for_each_scope(slice, [&](const VcdScope& scope) { scopes_.try_emplace(scope, scopes_.size()); });
  }

  void write_header(const Trust& trust) {
    out_ << fmt::format("$version xferprof {} $end\n", version());
    for (const std::string& doubt : doubt_sentences(trust)) out_ << vcd_comment(doubt);
    out_ << vcd_comment(clock_ == Clock::simulated ? "simulated time" : "time from the start of the trace")
         << "$timescale 1ns $end\n$scope module xferprof $end\n$var wire 1 ! recording $end\n";
    values_.resize(scopes_.size() * kVcdLevels);
    std::string initial = "1!\n";
    for (auto scope = scopes_.begin(); scope != scopes_.end();) {
      const DeviceId device = scope->first.first.device;
      out_ << vcd_comment(device_name(catalog_, device))
           << fmt::format("$scope module device{} $end\n", number(device));
      std::set<std::string> taken;
      for (; scope != scopes_.end() && scope->first.first.device == device; ++scope) {
        declare(scope->first, scope->second * kVcdLevels, taken, initial);
      }
      out_ << "$upscope $end\n";
    }
    out_ << "$upscope $end\n$enddefinitions $end\n#0\n$dumpvars\n" << initial << "$end\n";
  }

  void add(const Slice& slice) {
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
    for_each_scope(slice, [&](const VcdScope& scope) {
      const size_t first = scopes_.at(scope) * kVcdLevels;
      levels_.raise(first + kCertain, {start_ns, certain_ns}, 1);
      if (certain_ns < end_ns) levels_.raise(first + kDoubtful, {start_ns, end_ns}, 1);
      levels_.raise(first + kStarted, {start_ns, kUnknown}, 1);
      const auto* transfer = slice.as<Transfer>();
      if (transfer != nullptr && transfer->bytes > 0) {
        levels_.raise(first + kBytes, {start_ns, end_ns}, transfer->bytes);
      }
    });
  }

  void finish() {
    levels_.finish();
    // Viewers end at the last change, and would hide the edge that falls on it.
    out_ << fmt::format("#{}\n0!\n", now_ns_ + 1);
  }

 private:
  template <class Action>
  static void for_each_scope(const Slice& slice, Action action) {
    if (slice.lane.on_host()) return;
    action({slice.lane, TextId::none});
    const auto* transfer = slice.as<Transfer>();
    if (transfer != nullptr && transfer->bank != TextId::none) action({slice.lane, transfer->bank});
  }

  void declare(const VcdScope& scope, size_t first, std::set<std::string>& taken, std::string& initial) {
    const auto& [lane, bank] = scope;
    const std::string_view short_name = code_name(kLaneKindNames, static_cast<unsigned>(lane.kind));
    std::string name = lane.kind == LaneKind::cu ? lane_name(catalog_, lane) : std::string(short_name);
    if (bank != TextId::none) name += " " + catalog_.text(bank);
    const std::string identifier = vcd_identifier(name, taken);
    if (identifier != name) out_ << vcd_comment(identifier + " is " + name);
    out_ << fmt::format("$scope module {} $end\n$var wire 1 {} busy $end\n$var integer 64 {} started $end\n",
                        identifier, vcd_code(first), vcd_code(first + kStarted));
    initial += fmt::format("0{}\nb0 {}\n", vcd_code(first), vcd_code(first + kStarted));
    if (lane.kind != LaneKind::cu && lane.kind != LaneKind::load) {
      out_ << fmt::format("$var integer 64 {} bytes $end\n", vcd_code(first + kBytes));
      initial += fmt::format("b0 {}\n", vcd_code(first + kBytes));
    }
    out_ << "$upscope $end\n";
  }

  char wire(size_t first) const {
    return values_[first + kCertain] > 0 ? '1' : values_[first + kDoubtful] > 0 ? 'x' : '0';
  }

  void change(Ns at_ns, size_t level, int64_t value) {
    const size_t first = level - level % kVcdLevels;
    const char before = wire(first);
    values_[level] = value;
    const bool is_wire = level - first <= kDoubtful;
    if (is_wire && wire(first) == before) return;
    if (at_ns != now_ns_) out_ << fmt::format("#{}\n", at_ns);
    now_ns_ = at_ns;
    out_ << (is_wire ? fmt::format("{}{}\n", wire(first), vcd_code(first))
                     : fmt::format("b{:b} {}\n", value, vcd_code(level)));
  }

  const Catalog& catalog_;
  Clock clock_;
  std::ostream& out_;
  Levels levels_;
  std::map<VcdScope, size_t> scopes_;
  std::vector<int64_t> values_;
  Ns now_ns_ = 0;
};

}  // namespace

bool is_our_vcd(std::string_view head) { return begins_with(head, "$version xferprof "); }

void write_vcd(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
               std::ostream& out) {
  VcdWriter writer(trace.catalog(), clock, out);
  for_each_slice(trace, selection, clock, "Finding signals",
                 [&](const Slice& slice) { writer.discover(slice); });
  writer.write_header(trust);
  for_each_slice(trace, selection, clock, "Exporting", [&](const Slice& slice) { writer.add(slice); });
  writer.finish();
}

}  // namespace xferprof::timeline
