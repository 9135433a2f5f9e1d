#include "core/import/kernel_totals.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/import/summary_tables.h"

namespace xferprof {
namespace {

constexpr std::string_view kUnitColumn = "Compute Unit";

// Any number that is not negative. The reader's exact times are millionths of what the cell holds.
std::optional<double> figure_in(const PlainTable& table, CsvReader& csv, std::string_view name) {
  const int64_t millionths = table.time_ns(csv, name);
  return millionths >= 0 ? std::optional(static_cast<double>(millionths) / 1e6) : std::nullopt;
}

int64_t whole_figure(double value) { return std::llround(std::min(value, 0x1p56)); }

void add_figure(int64_t& total, double amount) {
  total = whole_figure(static_cast<double>(std::max<int64_t>(total, 0)) + amount);
}

class KernelSummaryReader {
 public:
  KernelSummaryReader(const std::string& path, KernelRecords& records) : csv_(path), records_(records) {}

  void read() {
    while (csv_.next() && csv_.terminated()) {
      if (units_.is_row(csv_)) read_unit();
      if (stalls_.is_row(csv_)) read_stalls();
      if (ports_.is_row(csv_)) read_port();
    }
  }

 private:
  static constexpr double kNsInMs = 1e6;
  static constexpr std::string_view kClock = "Clock Frequency (MHz)";
  static constexpr std::string_view kTotal = "Total Time (ms)";
  static constexpr std::string_view kRunning = "Running Time (ms)";
  // In the order of StallKind.
  static constexpr std::string_view kStalls[] = {
      "External Memory Stalls (ms)", "Inter-Kernel Pipe Stalls (ms)", "Intra-Kernel Dataflow Stalls (ms)"};
  static constexpr std::string_view kPort = "Compute Unit/Port Name";
  static constexpr std::string_view kType = "Transfer Type";
  static constexpr std::string_view kBank = "Memory Resources";
  static constexpr std::string_view kBursts = "Number Of Transfers";
  static constexpr std::string_view kSize = "Average Size (KB)";
  static constexpr std::string_view kPeak = "Maximum Achievable BW on Current Port Configuration (MB/s)";

  void read_unit() {
    UnitRecord& unit = records_[std::string(units_.text(csv_, kUnitColumn))];
    if (const auto total_ms = figure_in(units_, csv_, kTotal))
      add_figure(unit.running_ns, *total_ms * kNsInMs);
    unit.cycles_per_ns = figure_in(units_, csv_, kClock).value_or(0) / 1e3;
  }

  // Shares, because some releases write cycles under these headings.
  void read_stalls() {
    UnitRecord& unit = records_[std::string(stalls_.text(csv_, kUnitColumn))];
    const double running = figure_in(stalls_, csv_, kRunning).value_or(0);
    if (running <= 0) return;
    if (!known(unit.running_ns)) unit.running_ns = whole_figure(running * kNsInMs);
    for (size_t kind = 0; kind < unit.stalls.size(); ++kind) {
      const std::optional<double> stalled = figure_in(stalls_, csv_, kStalls[kind]);
      if (stalled && *stalled <= running) unit.stalls[kind].share = *stalled / running;
    }
  }

  void read_port() {
    const std::string name(ports_.text(csv_, kPort));
    const size_t slash = name.find('/');
    const std::string_view type = ports_.text(csv_, kType);
    const int64_t bursts = ports_.integer(csv_, kBursts);
    if (slash == std::string::npos || (type != "READ" && type != "WRITE") || bursts <= 0) return;
    PortRecord& port = records_[name.substr(0, slash)].port(
        name.substr(slash + 1) + "-" + std::string(ports_.text(csv_, kBank)),
        type == "READ" ? PortDirection::read : PortDirection::write);
    add_figure(port.bursts, static_cast<double>(bursts));
    if (const auto kb = figure_in(ports_, csv_, kSize))
      add_figure(port.bytes, *kb * 1e3 * static_cast<double>(bursts));
    if (const auto mb = figure_in(ports_, csv_, kPeak)) port.peak_bytes_per_second = whole_figure(*mb * 1e6);
  }

  CsvReader csv_;
  KernelRecords& records_;
  PlainTable units_{{kUnitColumn, kClock}, {kTotal}};
  PlainTable stalls_{{kUnitColumn, kRunning}, {kStalls[0], kStalls[1], kStalls[2]}};
  PlainTable ports_{{kPort, kType}, {kBank, kBursts, kSize, kPeak}};
};

class KernelProfileReader {
 public:
  explicit KernelProfileReader(const std::string& path) : csv_(path) {}

  KernelRecords read() {
    while (csv_.next() && csv_.terminated()) {
      if (stalls_.is_row(csv_) && stalls_.text(csv_, kFunction).empty()) read_stalls();
      if (ports_.is_row(csv_)) read_port_times();
      if (contains_text(csv_[0], "RD =")) read_port_bytes();
    }
    return std::move(records_);
  }

 private:
  static constexpr std::string_view kRunning = "Running Time (us)";
  static constexpr std::string_view kFunction = "Function";
  // In the order of StallKind, and of PortDirection.
  static constexpr std::string_view kStalls[] = {"External Memory Stalls (%)", "External Stream Stalls (%)",
                                                 "Intra-Kernel Dataflow Stalls (%)"};
  static constexpr std::string_view kActive[] = {"Outstanding Read (%)", "Outstanding Write (%)"};

  std::optional<double> share_in(const PlainTable& table, std::string_view name) {
    const std::optional<double> percent = figure_in(table, csv_, name);
    return percent && *percent <= 100 ? std::optional(*percent / 100) : std::nullopt;
  }

  void read_stalls() {
    UnitRecord& unit = records_[std::string(stalls_.text(csv_, kUnitColumn))];
    unit.running_ns = whole_figure(figure_in(stalls_, csv_, kRunning).value_or(0) * 1e3);
    for (size_t kind = 0; kind < unit.stalls.size(); ++kind)
      unit.stalls[kind].share = share_in(stalls_, kStalls[kind]);
  }

  void read_port_times() {
    UnitRecord& unit = records_[std::string(ports_.text(csv_, kUnitColumn))];
    for (const PortDirection direction : {PortDirection::read, PortDirection::write}) {
      unit.port(ports_.text(csv_, "Port"), direction).active_share =
          share_in(ports_, kActive[static_cast<size_t>(direction)]);
    }
  }

  // vadd_1:m_axi_gmem-DDR[1]  RD = 5.602 KB  WR = 0.008 KB. Each line is the sum so far.
  void read_port_bytes() {
    constexpr double kBytesInKb = 1024;  // unlike a summary's
    std::istringstream words{std::string(csv_[0])};
    std::string name, label, equals, unit;
    words >> name;
    const size_t colon = name.find(':');
    for (double kb = 0;
         colon != std::string::npos && words >> label >> equals >> kb >> unit && unit == "KB";) {
      records_[name.substr(0, colon)]
          .port(name.substr(colon + 1), label == "RD" ? PortDirection::read : PortDirection::write)
          .bytes = whole_figure(std::max(kb, 0.0) * kBytesInKb);
    }
  }

  CsvReader csv_;
  KernelRecords records_;
  PlainTable stalls_{{kUnitColumn, kRunning}, {kFunction, kStalls[0], kStalls[1], kStalls[2]}};
  PlainTable ports_{{kUnitColumn, "Port"}, {kActive[0], kActive[1]}};
};

// What is known already stands.
void fill_in(UnitRecord& unit, const UnitRecord& more) {
  if (unit.running_ns <= 0) unit.running_ns = more.running_ns;
  for (size_t kind = 0; kind < unit.stalls.size(); ++kind) {
    if (!unit.stalls[kind].share) unit.stalls[kind].share = more.stalls[kind].share;
  }
  for (const PortRecord& other : more.ports) {
    PortRecord& port = unit.port(other.port + "-" + other.bank, other.direction);
    if (!known(port.bytes)) port.bytes = other.bytes;
    if (!port.active_share) port.active_share = other.active_share;
  }
}

}  // namespace

void read_kernel_summary(const std::string& path, KernelRecords& records) {
  KernelSummaryReader(path, records).read();
}

bool read_kernel_profile(const std::string& path, const std::map<std::string, double>& running_ns,
                         KernelRecords& records) {
  // The two files round each run to a ns, and may count its edges differently.
  constexpr double kTimesAgree = 0.01;
  const KernelRecords profile = KernelProfileReader(path).read();
  const auto ran = [](const auto& entry) { return entry.second.running_ns > 0; };
  const auto disagrees = [&](const auto& entry) {
    if (!ran(entry)) return false;
    const auto expected = running_ns.find(entry.first);
    const auto given_ns = static_cast<double>(entry.second.running_ns);
    return expected == running_ns.end() || std::abs(expected->second - given_ns) > kTimesAgree * given_ns;
  };
  if (std::any_of(profile.begin(), profile.end(), disagrees)) return false;
  for (const auto& entry : profile) {
    if (ran(entry)) fill_in(records[entry.first], entry.second);
  }
  return true;
}

}  // namespace xferprof
