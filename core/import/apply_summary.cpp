// Completes a trace's events from the counts of its summary, and checks them against those.
#include <algorithm>
#include <cmath>

#include "core/common/error.h"
#include "core/common/strings.h"
#include "core/common/units.h"
#include "core/import/layers.h"

namespace xferprof {
namespace {

// Half of the last of six digits.
double rounding_of(double value) {
  return value < 1 ? 0 : std::pow(10, std::floor(std::log10(value)) - 5) / 2;
}

// Of the sizes that round to this figure, buffers most often have the one that divides by most twos.
int64_t likeliest_bytes(double bytes) {
  int64_t likeliest = std::llround(bytes);
  for (double step = 2; step <= bytes; step *= 2) {
    const double multiple = std::round(bytes / step) * step;
    if (std::abs(multiple - bytes) <= rounding_of(bytes)) likeliest = std::llround(multiple);
  }
  return likeliest;
}

// The summary sizes only the slowest few. If their mean leaves the least or the most for the others, all of
// those have that size. Empty if any size stays open, as a part of the bytes would pass for all.
std::vector<double> sizes_of(const std::vector<VendorTransfer*>& transfers, const SizeCounts& counts) {
  // The summary and the trace each read the clock for themselves.
  constexpr double kReadingsApartNs = 20'000;
  std::vector<double> sizes(transfers.size(), counts.least_bytes);
  if (counts.least_bytes == counts.most_bytes) return sizes;
  std::map<size_t, double> named;
  for (const auto& [start_ns, bytes] : counts.slowest) {
    std::vector<size_t> near;
    for (size_t at = 0; at < transfers.size(); ++at) {
      const double apart_ns = std::abs(static_cast<double>(transfers[at]->start_ns) - start_ns);
      if (apart_ns <= rounding_of(start_ns) + kReadingsApartNs) near.push_back(at);
    }
    if (near.size() == 1) named[near[0]] = bytes;
  }
  const auto count = static_cast<double>(transfers.size());
  const double tolerance = count * (rounding_of(counts.mean_bytes) + rounding_of(counts.most_bytes));
  // Among so many, one of another size would be lost in the rounding.
  if (tolerance >= counts.most_bytes - counts.least_bytes) return {};
  for (const double other_bytes : {counts.least_bytes, counts.most_bytes}) {
    sizes.assign(transfers.size(), other_bytes);
    double total = count * other_bytes;
    for (const auto& [at, bytes] : named) total += (sizes[at] = bytes) - other_bytes;
    if (std::abs(total - count * counts.mean_bytes) <= tolerance) return sizes;
  }
  return {};
}

void add_sizes(VendorRun& run) {
  for (const auto& [direction, counts] : run.counts.sizes) {
    std::vector<VendorTransfer*> unsized;
    for (VendorTransfer& transfer : run.transfers) {
      if (transfer.direction == direction && !known(transfer.bytes)) unsized.push_back(&transfer);
    }
    if (static_cast<int64_t>(unsized.size()) != counts.transfers) continue;
    const std::vector<double> sizes = sizes_of(unsized, counts);
    for (size_t at = 0; at < sizes.size(); ++at) unsized[at]->bytes = likeliest_bytes(sizes[at]);
    run.note("guessed", "The sizes of these transfers come from the summary, which has six digits",
             static_cast<int64_t>(sizes.size()));
  }
}

// The only kernel, or the one whose name and a number make up the CU's, as v++ names them.
TextId kernel_of(const VendorRun& run, TextId cu) {
  const auto& kernels = run.counts.cus_of_kernel;
  if (kernels.size() == 1) return kernels.begin()->first;
  const std::string& name = run.catalog.text(cu);
  for (const auto& [kernel, count] : kernels) {
    if (name.substr(0, name.rfind('_')) == run.catalog.text(kernel)) return kernel;
  }
  return TextId::none;
}

// A kernel of which only the number of CUs is known gets them as "kernel #1", which no real CU is called.
void add_cus(VendorRun& run) {
  // More than any card holds: only a damaged summary says so.
  constexpr int64_t kMostCus = 128;
  for (CuCounts& cu : run.counts.cus) {
    if (cu.kernel == TextId::none) cu.kernel = kernel_of(run, cu.cu);
  }
  std::map<TextId, std::vector<TextId>> names;
  for (const CuCounts& cu : run.counts.cus) {
    if (cu.kernel != TextId::none) names[cu.kernel].push_back(cu.cu);
  }
  for (const auto& [kernel, count] : run.counts.cus_of_kernel) {
    std::vector<TextId>& cus = names[kernel];
    while (!run.several_cards && count <= kMostCus && static_cast<int64_t>(cus.size()) < count)
      cus.push_back(run.catalog.intern(fmt::format("{} #{}", run.catalog.text(kernel), cus.size() + 1)));
  }
  for (const VendorPlace& cu : run.compute_units) names.erase(cu.kernel);
  std::map<TextId, VendorPlace> timed;  // by CU: the device's own runs say more of where it is
  for (const auto* runs : {&run.monitor_runs, &run.simulated_runs}) {
    for (const VendorKernelRun& each : *runs) timed[each.place.cu] = each.place;
  }
  for (const auto& [cu, place] : timed) {
    const auto listed = names.find(place.kernel);
    if (listed != names.end() && std::count(listed->second.begin(), listed->second.end(), cu) == 0)
      names.erase(listed);
  }
  for (const auto& [kernel, cus] : names) {
    for (const TextId cu : cus)
      run.compute_units.push_back(timed.count(cu) > 0 ? timed[cu]
                                                      : VendorPlace{{}, kUnknown, {}, kernel, cu});
  }
}

void check_counts(VendorRun& run) {
  const auto check = [&](const std::map<TextId, int64_t>& counted, const std::map<TextId, int64_t>& traced,
                         const char* noun) {
    for (const auto& [name, count] : traced) {
      const auto found = counted.find(name);
      if (found == counted.end() || found->second <= count || run.cut) continue;
      run.warn("summary",
               fmt::format("The summary counts {} of {}, and the trace has {}: a part of the trace is "
                           "missing, or the summary is of another run",
                           format_count(found->second, noun), run.catalog.text(name), count));
      return true;
    }
    return false;
  };
  std::map<TextId, int64_t> runs;
  std::map<TextId, int64_t> enqueues;
  for (const VendorKernelRun& each : run.host_runs) ++runs[each.place.kernel];
  for (const VendorCall& call : run.calls) {
    if (begins_with(run.catalog.text(call.name), "clEnqueue")) ++enqueues[call.name];
  }
  if (!check(run.counts.runs_of_kernel, runs, "run")) check(run.counts.calls_of_function, enqueues, "call");
  if (run.counts.trace_buffer_full && !run.monitor_runs.empty() && !run.catalog.has_diagnostic("lost"))
    run.warn("lost", kTraceBufferFull);
}

}  // namespace

void apply_summary(VendorRun& run) {
  add_sizes(run);
  add_cus(run);
  check_counts(run);
}

}  // namespace xferprof
