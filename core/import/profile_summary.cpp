// Takes from a profile summary what the traces leave out: the program, the device and its CUs.
#include <set>
#include <utility>

#include "core/common/error.h"
#include "core/import/formats.h"

namespace xferprof {
namespace {

// The table "Compute Unit Utilization". Columns are found by name: a spreadsheet's user may have moved them.
class UnitTable {
 public:
  void read_line(const CsvReader& csv, VendorRun& run) {
    const std::optional<size_t> cu = csv.heading("Compute Unit");
    const std::optional<size_t> kernel = csv.heading("Kernel");
    if (csv.heading("Compute Unit Utilization")) {
      title_line_ = csv.line();
    } else if (cu && kernel) {
      in_table_ = true;
      header_line_ = csv.line();
      cu_ = *cu;
      kernel_ = *kernel;
    } else if (in_table_) {
      read_row(csv, run);
    }
    last_line_ = csv.line();
    last_size_ = csv.size();
  }

  void warn_if_unread(const std::string& path, VendorRun& run) const {
    if (title_line_ == 0 || header_line_ != 0) return;
    run.warn("files",
             fmt::format("The table at {}:{} lacks the column Compute Unit or Kernel, and was left out",
                         source_name(path), title_line_));
  }

 private:
  // The table ends at the next title, or at a line of another shape beyond a gap. Units may follow the
  // header.
  void read_row(const CsvReader& csv, VendorRun& run) {
    const std::string_view cu = csv[csv.under(cu_)];
    const std::string_view kernel = csv[csv.under(kernel_)];
    if (cu.empty() || kernel.empty()) {
      in_table_ = csv.line() == header_line_ + 1 && csv[csv.under(0)].empty();
    } else {
      in_table_ = csv.line() == last_line_ + 1 || csv.size() == last_size_;
      if (in_table_)
        run.compute_units.push_back({{}, kUnknown, {}, run.catalog.intern(kernel), run.catalog.intern(cu)});
    }
  }

  bool in_table_ = false;
  size_t cu_ = 0;
  size_t kernel_ = 0;
  int64_t title_line_ = 0;
  int64_t header_line_ = 0;
  int64_t last_line_ = 0;
  size_t last_size_ = 0;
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
  const bool cus_known = !run.compute_units.empty();
  UnitTable units;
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
    if (!cus_known) units.read_line(csv, run);
    // The ports through which a Zynq's logic reaches the processor's memory.
    if (csv.is(0, "MEMORY_USAGE") && (contains_text(csv[1], "|HPC0") || contains_text(csv[1], "|HP0"))) {
      run.shared_memory = true;
    }
  }
  units.warn_if_unread(source.path, run);
}

}  // namespace xferprof
