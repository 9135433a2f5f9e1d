// What things cost on the card and its link: each cost once, as a range, with where it comes from.
#pragma once

#include "core/analysis/model/calibration.h"
#include "core/analysis/model/graph.h"

namespace xferprof {

enum class End : uint8_t { low, likely, high };
enum class Source : uint8_t { calibrated, fitted, published, assumed };
std::string_view name_of(Source source);

struct Cost {
  double low = 0;
  double likely = 0;
  double high = 0;
  Source source = Source::assumed;

  double at(End end) const { return end == End::low ? low : end == End::high ? high : likely; }
};

// What is assumed where a trace does not show it.
namespace usual {

// An Alveo U200 takes about 13 us for a small buffer; a virtual machine, several times that.
inline constexpr Cost kLatencyNs = {5'000, 20'000, 100'000};
// About what PCIe 3.0 x16 gives, and the least and the most that cards have.
inline constexpr Cost kBytesPerNs = {0.1, 10, 60};
// From PCIe 3.0 x4 to 4.0 x16, for a card of which nothing is known.
inline constexpr Cost kPcieBytesPerNs = {3, 10, 25};
// As the host sees it: 45 to 63 us on an NPU, and 113 us on a U55C. A U250 with ten launches queued needs 12
// us for each.
inline constexpr Cost kDispatchNs = {15'000, 20'000, 120'000};
// What is left of it in a run that the device timed itself. An H100 takes 6 us for one with no work.
inline constexpr Cost kTimedDispatchNs = {0, 2'000, 7'000};
inline constexpr Cost kWakeNs = {5'000, 20'000, 60'000};
// A U250 launches four times as often from a deep queue, so dispatch can hide behind the run before it.
inline constexpr Cost kQueuedDispatchShare = {0, 1, 1};
// A U200 moves 14.9 GB/s both ways at once, where its two directions alone add up to 19.6. On an H100
// each takes up to three quarters longer.
inline constexpr Cost kLinkSlowdown = {0, 0, 0.8};
inline constexpr Cost kCuSlowdown = {0, 0, 0.15};

// On a card, for calls that emulation makes a round trip to the simulator.
inline constexpr Ns kCallNs = 5'000;
inline constexpr Ns kBetweenCallsNs = 1'000;
inline constexpr Ns kSetupCallNs = 50'000;
inline constexpr Ns kRegisterAccessNs = 1'000;
// For a wait that the recording only shows blocked.
inline constexpr Ns kWaitCallNs = 2'000;
// Of a copy in host memory.
inline constexpr double kHostCopyBytesPerNs = 10;

}  // namespace usual

// A run that takes less than this many dispatches is taken for nothing else: its own jitter is as large.
inline constexpr double kBarelyLongerThanDispatch = 1.25;

// One point within the platform's ranges.
struct Guess {
  End fixed = End::likely;    // latency, dispatch, and the part of a run that was seen late
  End sharing = End::likely;  // how much things that happen at once hold each other up
};

struct Platform {
  // One direction of one device's link.
  struct Link {
    Cost latency_ns = usual::kLatencyNs;
    Cost bytes_per_ns = usual::kBytesPerNs;
  };
  std::map<std::pair<DeviceId, Direction>, Link> links;
  std::map<std::pair<DeviceId, Direction>, Link> pageable_links;  // known only from a calibration
  Cost dispatch_ns = usual::kDispatchNs;
  Cost timed_dispatch_ns = usual::kTimedDispatchNs;  // what is left of it in a run that the device timed
  // The device's pause before a command that stood ready behind one of the other kind, in an OpenCL queue.
  std::optional<Cost> run_after_transfer_ns;
  std::optional<Cost> transfer_after_run_ns;
  Cost wake_ns = usual::kWakeNs;
  // The part of its dispatch that a run still pays when it is queued behind another.
  Cost queued_dispatch_share = usual::kQueuedDispatchShare;
  // By how much a transfer takes longer beside one the other way, and a run beside each other run.
  Cost link_slowdown = usual::kLinkSlowdown;
  std::optional<Cost> pageable_slowdown;
  Cost cu_slowdown = usual::kCuSlowdown;
  std::optional<Calibration> calibration;
  bool belies_calibration = false;  // the trace has operations that are much faster than it allows

  const Link& link_of(const Transfer& transfer, bool pageable = false) const;
  // Up to this length, a run may be mostly its dispatch.
  double longest_tiny_run_ns() const;
};

namespace usual {
// Cleaning a cache for a sync: a KV260 takes 54 us for 786 kB.
inline constexpr Platform::Link kCacheSync = {{2'000, 5'000, 50'000}, {2, 15, 20}};
}  // namespace usual

// Whether the run's time is the host's view of it, and not the kernel's own.
inline bool holds_dispatch(const Run& run) {
  return run.start_timing != Timing::device || run.end_timing != Timing::device;
}

// With the calibration that the catalog has, if any.
Platform fit_platform(const Catalog& catalog, const std::vector<const Graph*>& graphs);

// The graph's program with the costs of one guess. Whichever it is, it replays about as it ran.
Program program_on(const Platform& platform, Guess guess, const Graph& graph);

}  // namespace xferprof
