// Takes from a profile summary what the traces leave out: the program, the device and its CUs.
#include "core/common/error.h"
#include "core/import/formats.h"

namespace xferprof {
namespace {

// A line of the table "Data Transfer: Host to Global Memory".
void read_context_totals(CsvReader& csv, VendorRun& run) {
  enum Column : size_t { kType = 1, kCount = 2, kAverageKb = 5 };
  const Direction direction = csv.is(kType, "READ") ? Direction::d2h : Direction::h2d;
  // It has one line each way for each card of each context.
  run.several_cards = run.several_cards || run.summary_bytes.count(direction) > 0;
  try {
    const double average_bytes = static_cast<double>(csv.time_ns(kAverageKb)) / 1e3;  // it gives millionths
    run.summary_bytes[direction] += average_bytes * static_cast<double>(csv.integer(kCount));
  } catch (const Error&) {
    run.summary_bytes.clear();  // N/A; the totals are only a check
  }
}

}  // namespace

void read_profile_summary(const Source& source, VendorRun& run) {
  Catalog& catalog = run.catalog;
  if (!run.mode) run.mode = source.mode;
  const bool cus_known = !run.compute_units.empty();
  bool in_cu_table = false;
  CsvReader csv(source.path);
  while (csv.next() && csv.terminated()) {
    if (const auto name = preamble_value(csv, "Profiled application")) run.command = catalog.intern(*name);
    if (const auto version = preamble_value(csv, "XRT build version")) catalog.info["xrt_version"] = *version;
    // The list has every card of the machine, so only a list of one names the card that was used.
    if (const auto names = preamble_value(csv, "Target devices"); names && !contains_text(*names, ",")) {
      if (run.device == TextId::none) run.device = catalog.intern(*names);
    }
    if (begins_with(csv[0], "context") && (csv.is(1, "READ") || csv.is(1, "WRITE")))
      read_context_totals(csv, run);
    // The ports through which a Zynq's logic reaches the processor's memory.
    if (csv.is(0, "MEMORY_USAGE") && (contains_text(csv[1], "|HPC0") || contains_text(csv[1], "|HP0"))) {
      run.shared_memory = true;
    }
    if (csv.is(0, "Device") && csv.is(1, "Compute Unit") && csv.is(2, "Kernel")) {
      in_cu_table = true;
    } else if (csv.size() < 4) {
      in_cu_table = false;
    } else if (in_cu_table && !cus_known) {
      run.compute_units.push_back({{}, kUnknown, {}, catalog.intern(csv[2]), catalog.intern(csv[1])});
    }
  }
}

}  // namespace xferprof
