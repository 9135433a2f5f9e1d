// Takes from a profile summary what the traces leave out: the program, the device, its CUs and their counts.
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/common/error.h"
#include "core/import/formats.h"
#include "core/import/summary_tables.h"

namespace xferprof {
namespace {

// The tables that count calls, runs and CUs.
class CountingTables {
 public:
  explicit CountingTables(VendorRun& run)
      : run_(run), counts_(run.counts), cus_known_(!run.compute_units.empty()) {}

  void read_line(CsvReader& csv) {
    if (csv.heading("Compute Unit Utilization")) units_line_ = csv.line();
    if (units_.is_row(csv)) read_unit(csv);
    if (kernels_.is_row(csv))
      add(kernels_.integer(csv, kEnqueues), counts_.runs_of_kernel[intern(kernels_.text(csv, "Kernel"))]);
    if (calls_.is_row(csv))
      add(calls_.integer(csv, kCalls), counts_.calls_of_function[intern(calls_.text(csv, "API Name"))]);
    if (guidance_.is_row(csv)) read_guidance(csv);
    if (tagged_.is_row(csv)) {
      read_sizes(csv);
    } else if (TaggedTables::has_entry(csv) && contains_text(tagged_.title(), "Global Memory")) {
      misshapen_line_ = csv.line();
    }
  }

  void warn_if_unread(const std::string& path) const {
    if (misshapen_line_ != 0) {
      run_.warn("files", fmt::format("The table at {}:{} has other columns than it lists, and was left out",
                                     source_name(path), misshapen_line_));
    }
    if (units_line_ == 0 || units_.found() || cus_known_) return;
    run_.warn("files",
              fmt::format("The table at {}:{} lacks the column Compute Unit or Kernel, and was left out",
                          source_name(path), units_line_));
  }

 private:
  static constexpr std::string_view kCalls = "Number Of Calls";
  static constexpr std::string_view kEnqueues = "Number Of Enqueues";
  static constexpr std::string_view kTotal = "Total Time (ms)";
  static constexpr std::string_view kShortest = "Minimum Time (ms)";

  TextId intern(std::string_view text) { return run_.catalog.intern(text); }
  // A kernel has a line for each of the host's objects, and a CU for each size of work group.
  static void add(int64_t amount, int64_t& total) {
    constexpr int64_t kMost = int64_t{1} << 60;
    if (amount >= 0) total = std::min(std::max<int64_t>(total, 0) + amount, kMost);
  }

  CuCounts& counts_of(TextId cu) {
    const auto found = std::find_if(counts_.cus.begin(), counts_.cus.end(),
                                    [&](const CuCounts& each) { return each.cu == cu; });
    return found != counts_.cus.end() ? *found : counts_.cus.emplace_back(CuCounts{cu});
  }

  void read_unit(CsvReader& csv) {
    CuCounts& cu = counts_of(intern(units_.text(csv, "Compute Unit")));
    cu.kernel = intern(units_.text(csv, "Kernel"));
    add(units_.integer(csv, kCalls), cu.runs);
    add(units_.time_ns(csv, kTotal), cu.total_ns);
    const Ns shortest_ns = units_.time_ns(csv, kShortest);
    cu.shortest_ns = known(cu.shortest_ns) ? std::min(cu.shortest_ns, shortest_ns) : shortest_ns;
  }

  // An element is a kernel, a device, or device|part.
  void read_guidance(CsvReader& csv) {
    const std::string_view parameter = guidance_.text(csv, "Parameter");
    const std::string_view element = guidance_.text(csv, "Element");
    const std::string_view part = element.substr(element.find('|') + 1);
    if (parameter == "KERNEL_COUNT") counts_.cus_of_kernel[intern(element)] = guidance_.integer(csv, "Value");
    if (parameter == "CU_CALLS") {
      // This one counts only as far as the trace buffer lasted, so the counters' figure goes before it.
      CuCounts& cu = counts_of(intern(part));
      if (!known(cu.runs)) cu.runs = guidance_.integer(csv, "Value");
    }
    if (parameter == "TRACE_BUFFER_FULL") {
      const std::string_view value = guidance_.text(csv, "Value");
      counts_.trace_buffer_full =
          counts_.trace_buffer_full || value == "1" || value == "true" || value == "TRUE";
    }
  }

  void read_sizes(CsvReader& csv) {
    constexpr double kBytesInKb = 1e3;
    constexpr double kNsInMs = 1e6;
    const std::string& title = tagged_.title();
    const bool reads = contains_text(title, "Reads");
    if (!contains_text(title, "Host") || (!reads && !contains_text(title, "Writes"))) return;
    SizeCounts& sizes = counts_.sizes[reads ? Direction::d2h : Direction::h2d];
    const auto number = [&](std::string_view name) { return tagged_.number(csv, name); };
    if (const auto start_ms = number("Start Time"), kb = number("Buffer Size"); start_ms && kb)
      sizes.slowest.emplace_back(*start_ms * kNsInMs, *kb * kBytesInKb);
    const auto count = number("Number of");
    const auto least = number("Minimum Buffer Size");
    const auto mean = number("Average Buffer Size");
    const auto most = number("Maximum Buffer Size");
    if (count && least && mean && most && *least <= *mean && *mean <= *most)
      sizes = {std::llround(*count), *least * kBytesInKb, *mean * kBytesInKb, *most * kBytesInKb,
               sizes.slowest};
  }

  VendorRun& run_;
  SummaryCounts& counts_;
  bool cus_known_;
  PlainTable units_{{"Compute Unit", "Kernel"}, {kCalls, kTotal, kShortest}};
  PlainTable kernels_{{"Kernel", kEnqueues}, {}};
  PlainTable calls_{{"API Name", kCalls}, {}};
  PlainTable guidance_{{"Parameter", "Element"}, {"Value"}};
  TaggedTables tagged_;
  int64_t units_line_ = 0;
  int64_t misshapen_line_ = 0;
};

// The table "Data Transfer: Host to Global Memory", with one line each way for each card of each context.
class TotalsTable {
 public:
  void read_line(CsvReader& csv, VendorRun& run) {
    if (csv.heading("Context:Number of Devices")) {
      in_table_ = true;
      type_ = csv.heading("Transfer Type");
      count_ = csv.heading("Number Of Buffer Transfers");
      average_kb_ = csv.heading("Average Buffer Size (KB)");
      time_ = csv.heading("Total Time (ms)");
      return;
    }
    const auto is = [&](std::string_view type) { return type_ && csv.is(csv.under(*type_), type); };
    in_table_ = (in_table_ || begins_with(csv[0], "context")) && (is("READ") || is("WRITE"));
    if (!in_table_) return;
    const Direction direction = is("READ") ? Direction::d2h : Direction::h2d;
    if (!directions_.insert(direction).second) run.several_cards = true;
    if (const std::optional<double> bytes = bytes_of(csv); bytes && whole_) {
      run.summary_bytes[direction] += *bytes;
    } else {
      whole_ = false;
      run.summary_bytes.clear();  // the totals are only a check, and a warning says that it was not made
    }
  }

 private:
  std::optional<double> bytes_of(CsvReader& csv) const {
    if (!count_ || !average_kb_) return std::nullopt;
    try {
      // The time shows the decimal mark, and so whether an average of 32.768 is 32 kB or 32 MB.
      if (time_) csv.time_ns(csv.under(*time_));
      const size_t average = csv.under(*average_kb_);
      const bool whole_kb = csv.decimal_mark() == ',' && !contains_text(csv[average], ",");
      const double average_bytes = whole_kb ? static_cast<double>(csv.integer(average)) * 1e3
                                            : static_cast<double>(csv.time_ns(average)) / 1e3;  // millionths
      return average_bytes * static_cast<double>(csv.integer(csv.under(*count_)));
    } catch (const Error&) {
      return std::nullopt;  // N/A
    }
  }

  bool in_table_ = false;
  // Where XRT puts them, until a header says otherwise.
  std::optional<size_t> type_ = 1;
  std::optional<size_t> count_ = 2;
  std::optional<size_t> average_kb_ = 5;
  std::optional<size_t> time_ = 6;
  std::set<Direction> directions_;
  bool whole_ = true;
};

}  // namespace

void read_profile_summary(const Source& source, VendorRun& run) {
  Catalog& catalog = run.catalog;
  if (!run.mode) run.mode = source.mode;
  CountingTables counts(run);
  TotalsTable totals;
  CsvReader csv(source.path);
  while (csv.next() && csv.terminated()) {
    if (const auto name = preamble_value(csv, "Profiled application")) run.command = catalog.intern(*name);
    if (const auto version = preamble_value(csv, "XRT build version")) catalog.info["xrt_version"] = *version;
    // The list has every card of the machine, so only a list of one names the card that was used.
    if (const auto names = preamble_value(csv, "Target devices"); names && !contains_text(*names, ",")) {
      if (run.device == TextId::none) run.device = catalog.intern(*names);
    }
    totals.read_line(csv, run);
    counts.read_line(csv);
    // The ports through which a Zynq's logic reaches the processor's memory.
    if (csv.is(0, "MEMORY_USAGE") && (contains_text(csv[1], "|HPC0") || contains_text(csv[1], "|HP0"))) {
      run.shared_memory = true;
    }
  }
  counts.warn_if_unread(source.path);
}

}  // namespace xferprof
