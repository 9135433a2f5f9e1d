// Holds the runs whose CUs and times were guessed to what the summary counted for each CU.
#include <algorithm>

#include "core/common/error.h"
#include "core/common/units.h"
#include "core/import/layers.h"

namespace xferprof {
namespace {

struct CuShare {
  const CuCounts* counted;
  int64_t surplus;  // the runs that it was given, less those that it had
};

// Two CUs may swap all their runs between two moments at which both are idle. `runs` are in order of start.
bool swap_stretches(const std::vector<VendorKernelRun*>& runs, CuShare& over, CuShare& under) {
  bool swapped = false;
  std::vector<VendorKernelRun*> stretch;
  const auto close_stretch = [&] {
    int64_t moved = 0;
    for (const VendorKernelRun* run : stretch) moved += run->place.cu == over.counted->cu ? 1 : -1;
    // Only a swap that brings the two closer.
    if (moved > 0 && moved < over.surplus - under.surplus) {
      for (VendorKernelRun* run : stretch)
        run->place.cu = (run->place.cu == over.counted->cu ? under : over).counted->cu;
      over.surplus -= moved;
      under.surplus += moved;
      swapped = true;
    }
    stretch.clear();
  };
  Ns busy_until_ns = kUnknown;
  for (VendorKernelRun* run : runs) {
    if (run->place.cu != over.counted->cu && run->place.cu != under.counted->cu) continue;
    if (run->start_ns >= busy_until_ns) close_stretch();
    stretch.push_back(run);
    busy_until_ns = std::max(busy_until_ns, run->end_ns);
  }
  close_stretch();
  return swapped;
}

// The host's times include queueing, so runs that seem to overlap may have followed each other on one CU.
// Those that overlap least are moved, and of each two the later one starts when the earlier has ended.
void queue_on(CuShare& under, CuShare& over, const std::vector<VendorKernelRun*>& runs) {
  std::vector<VendorKernelRun*> own;
  std::copy_if(runs.begin(), runs.end(), std::back_inserter(own),
               [&](const VendorKernelRun* run) { return run->place.cu == under.counted->cu; });
  std::vector<std::pair<Ns, size_t>> overlaps;
  for (size_t at = 0; at < runs.size(); ++at) {
    const VendorKernelRun& run = *runs[at];
    if (run.place.cu != over.counted->cu) continue;
    Ns overlap_ns = 0;
    for (auto other = std::partition_point(own.begin(), own.end(),
                                           [&](auto* each) { return each->end_ns <= run.start_ns; });
         other != own.end() && (*other)->start_ns < run.end_ns; ++other)
      overlap_ns +=
          run.end_ns <= (*other)->end_ns ? run.end_ns - (*other)->start_ns : (*other)->end_ns - run.start_ns;
    overlaps.emplace_back(overlap_ns, at);
  }
  std::sort(overlaps.begin(), overlaps.end());
  for (size_t at = 0; over.surplus > 0 && under.surplus < 0; ++at, --over.surplus, ++under.surplus) {
    own.push_back(runs[overlaps[at].second]);
    own.back()->place.cu = under.counted->cu;
  }
  std::stable_sort(own.begin(), own.end(), [](auto* a, auto* b) { return a->end_ns < b->end_ns; });
  for (size_t at = 1; at < own.size(); ++at)
    own[at]->start_ns = std::max(own[at]->start_ns, own[at - 1]->end_ns);
}

void even_out(const std::vector<VendorKernelRun*>& runs, std::vector<CuShare>& shares) {
  for (bool swapped = true; swapped;) {
    swapped = false;
    for (CuShare& over : shares) {
      for (CuShare& under : shares) {
        if (over.surplus - under.surplus > 1) swapped = swap_stretches(runs, over, under) || swapped;
      }
    }
  }
  for (CuShare& over : shares) {
    for (CuShare& under : shares) {
      if (over.surplus > 0 && under.surplus < 0) queue_on(under, over, runs);
    }
  }
}

// The counters say how long the CU worked, but not when. The rest of the host's time is how late it saw the
// end.
void add_end_errors(const std::vector<VendorKernelRun*>& runs, const CuShare& share, VendorRun& vendor) {
  const CuCounts& counted = *share.counted;
  if (counted.total_ns <= 0 || counted.shortest_ns < 0) return;
  Ns seen_ns = 0;
  for (VendorKernelRun* run : runs) {
    if (run->place.cu != counted.cu) continue;
    seen_ns += run->end_ns - run->start_ns;
    if (run->end_timing == Timing::host && run->end_ns - run->start_ns >= counted.shortest_ns)
      run->end_error_ns = run->end_ns - run->start_ns - counted.shortest_ns;
  }
  vendor.note(
      "counters",
      fmt::format("By its counters {} worked for {}; its runs, as the host saw them, take {}",
                  vendor.catalog.text(counted.cu), format_duration(static_cast<double>(counted.total_ns)),
                  format_duration(static_cast<double>(seen_ns))));
}

}  // namespace

void share_runs_among_cus(VendorRun& run) {
  std::map<TextId, std::vector<VendorKernelRun*>> runs_of_kernel;
  for (VendorKernelRun& each : run.host_runs) {
    if (known(each.end_ns) && each.place.cu != TextId::none)
      runs_of_kernel[each.place.kernel].push_back(&each);
  }
  for (auto& [kernel, runs] : runs_of_kernel) {
    const auto is_timed = [](const VendorKernelRun* each) {
      return each->start_timing != Timing::inferred || known(each->sim_end_ns);
    };
    if (std::any_of(runs.begin(), runs.end(), is_timed)) continue;
    std::vector<CuShare> shares;
    int64_t given = 0;
    int64_t surplus = 0;
    for (const CuCounts& counted : run.counts.cus) {
      if (counted.kernel != kernel || counted.runs < 0 || counted.runs > static_cast<int64_t>(runs.size()))
        continue;
      const int64_t count = std::count_if(runs.begin(), runs.end(),
                                          [&](const auto* each) { return each->place.cu == counted.cu; });
      shares.push_back({&counted, count - counted.runs});
      given += count;
      surplus += shares.back().surplus;
    }
    if (given != static_cast<int64_t>(runs.size()) || surplus != 0) continue;
    std::stable_sort(runs.begin(), runs.end(), [](auto* a, auto* b) { return a->start_ns < b->start_ns; });
    even_out(runs, shares);
    if (run.mode != DeviceMode::hw) continue;
    for (const CuShare& share : shares) add_end_errors(runs, share, run);
  }
}

}  // namespace xferprof
