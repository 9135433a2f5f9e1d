// The files do not say which call asked for an operation or waited for it; their times often do.
#include <algorithm>

#include "core/common/error.h"
#include "core/common/strings.h"
#include "core/import/call_roles.h"
#include "core/import/layers.h"

namespace xferprof {
namespace {

// A call that took this long was waiting for something.
constexpr Ns kBlockedNs = 200'000;

// The calls of one role, as positions from 1.
class CallsOfRole {
 public:
  CallsOfRole(const VendorRun& run, const std::vector<CallRole>& roles, CallRole role) : calls_(run.calls) {
    for (size_t i = 0; i < calls_.size(); ++i) {
      if (roles[number(calls_[i].name)] == role) positions.push_back(i + 1);
    }
  }

  // The latest one that was under way from `start_ns` to `end_ns`, and that `taken` lacks; 0 if none.
  uint32_t around(Ns start_ns, Ns end_ns, const std::vector<bool>* taken = nullptr) const {
    constexpr int kMostThreads = 64;
    auto at = std::partition_point(positions.begin(), positions.end(),
                                   [&](uint32_t p) { return calls_[p - 1].start_ns <= start_ns; });
    for (int tries = 0; tries < kMostThreads && at != positions.begin(); ++tries) {
      const VendorCall& call = calls_[*--at - 1];
      if ((!known(call.end_ns) || call.end_ns >= end_ns) && (taken == nullptr || !(*taken)[*at])) return *at;
    }
    return 0;
  }

  std::vector<uint32_t> positions;

 private:
  const std::vector<VendorCall>& calls_;
};

// A wait that returns at once shows only that the run ended some time before.
void end_with_wait(VendorKernelRun& kernel_run, uint32_t position, const VendorRun& run) {
  const VendorCall& wait = run.calls[position - 1];
  const Ns waited_ns = wait.end_ns - wait.start_ns;
  const bool saw_it =
      waited_ns >= kBlockedNs || wait.start_ns - run.calls[kernel_run.call - 1].end_ns <= waited_ns;
  kernel_run.wait = position;
  kernel_run.end_ns = wait.end_ns;
  kernel_run.end_timing = saw_it ? Timing::host : Timing::bound;
  kernel_run.end_error_ns = saw_it ? kUnknown : wait.end_ns - kernel_run.start_ns;
}

// The earliest start takes the earliest end. However threads really paired them, as many runs were in flight.
void pair_native_runs(VendorRun& run, const CallsOfRole& starts, const CallsOfRole& waits) {
  std::vector<VendorKernelRun> runs;
  for (const uint32_t position : starts.positions) {
    VendorKernelRun& kernel_run = runs.emplace_back();
    kernel_run.layer = VendorLayer::native;
    kernel_run.call = position;
    kernel_run.start_ns = kernel_run.queued_ns = run.calls[position - 1].start_ns;
  }
  std::vector<uint32_t> by_end = waits.positions;
  std::stable_sort(by_end.begin(), by_end.end(),
                   [&](uint32_t a, uint32_t b) { return run.calls[a - 1].end_ns < run.calls[b - 1].end_ns; });
  size_t ended = 0;
  size_t most_in_flight = 0;
  size_t started = 0;
  int64_t spare = 0;
  for (const uint32_t position : by_end) {
    const VendorCall& wait = run.calls[position - 1];
    if (!known(wait.end_ns)) continue;
    while (started < runs.size() && known(run.calls[runs[started].call - 1].end_ns) &&
           runs[started].start_ns <= wait.start_ns) {
      ++started;
    }
    most_in_flight = std::max(most_in_flight, started - ended);
    if (ended < started) {
      end_with_wait(runs[ended++], position, run);
    } else if (ended > 0) {
      // The wait before it timed out, unless this one returned at once.
      ++spare;
      VendorKernelRun longer = runs[ended - 1];
      end_with_wait(longer, position, run);
      if (longer.end_timing == Timing::host) runs[ended - 1] = longer;
    }
  }
  if ((!run.cut && (ended < started || (ended == 0 && !runs.empty()))) || (spare > 0 && most_in_flight > 1)) {
    run.warn("lacking", fmt::format("The native trace has {} starts and {} waits but no run ids, so the runs "
                                    "are unknown; `xferprof run` sees them",
                                    runs.size(), by_end.size()));
    return;
  }
  if (most_in_flight > 1) {
    run.warn("guessed",
             "The native trace has no run ids: runs in flight together were paired with waits in order");
  }
  run.host_runs = std::move(runs);
}

// The k-th run is the k-th start call's, if the counts agree and no run comes before its call.
void link_enqueued_runs(VendorRun& run, const CallsOfRole& starts) {
  std::vector<VendorKernelRun>& runs = run.host_runs;
  bool in_order = starts.positions.size() == runs.size();
  for (size_t i = 0; in_order && i < runs.size(); ++i) {
    in_order = run.calls[starts.positions[i] - 1].start_ns <= runs[i].start_ns;
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    if (known(runs[i].queued_ns)) {
      runs[i].call = starts.around(runs[i].queued_ns, runs[i].queued_ns);
    } else if (in_order) {
      runs[i].call = starts.positions[i];
      runs[i].queued_ns = run.calls[runs[i].call - 1].start_ns;
    }
  }
}

// The direction of a call that the host may ask to block; nothing for any other.
std::optional<Direction> direction_if_may_block(std::string_view name) {
  if (begins_with(name, "clEnqueueWrite")) return Direction::h2d;
  if (begins_with(name, "clEnqueueRead") || begins_with(name, "clEnqueueMap")) return Direction::d2h;
  return std::nullopt;
}

// The files do not say whether such a call blocked. It did if its transfer ended before it returned, or if it
// moves nothing, takes long, and returns soon after something ahead of it in the queue has ended.
void find_blocking_calls(VendorRun& run, const CallsOfRole& enqueues) {
  const auto direction_of = [&](uint32_t position) {
    return position == 0 || !known(run.calls[position - 1].end_ns)
               ? std::nullopt
               : direction_if_may_block(run.catalog.text(run.calls[position - 1].name));
  };
  std::vector<bool> asked(run.calls.size() + 1);
  for (VendorTransfer& transfer : run.transfers) {
    asked[transfer.call] = true;
    if (!known(transfer.end_ns)) continue;
    const uint32_t position =
        transfer.call != 0 ? transfer.call : enqueues.around(transfer.start_ns, transfer.end_ns, &asked);
    if (direction_of(position) != transfer.direction) continue;
    VendorCall& call = run.calls[position - 1];
    if (transfer.end_ns > call.end_ns) continue;
    call.role = CallRole::transfer;
    asked[transfer.call = position] = true;
    if (!known(transfer.queued_ns)) transfer.queued_ns = call.start_ns;
  }
  const auto note_wait = [&](VendorOperation& operation) {
    const uint32_t position =
        known(operation.end_ns) ? enqueues.around(operation.end_ns, operation.end_ns) : 0;
    if (operation.wait != 0 || position == operation.call || !direction_of(position)) return;
    VendorCall& call = run.calls[position - 1];
    const Ns waited_ns = operation.end_ns - call.start_ns;
    if (!asked[position] && waited_ns >= kBlockedNs && waited_ns > call.end_ns - operation.end_ns)
      call.role = CallRole::wait;
    if (call.role == CallRole::wait) operation.wait = position;
  };
  std::for_each(run.host_runs.begin(), run.host_runs.end(), note_wait);
  std::for_each(run.transfers.begin(), run.transfers.end(), note_wait);
}

}  // namespace

void link_calls(VendorRun& run) {
  const std::vector<CallRole> roles = roles_of_names(run.catalog);
  const CallsOfRole starts(run, roles, CallRole::start);
  const CallsOfRole waits(run, roles, CallRole::wait);
  const CallsOfRole syncs(run, roles, CallRole::transfer);
  const CallsOfRole enqueues(run, roles, CallRole::enqueue);
  const VendorLayer layer = run.calls.empty() ? VendorLayer::opencl : run.calls[0].layer;
  const bool opencl = layer <= VendorLayer::low_overhead;

  std::vector<bool> taken(run.calls.size() + 1);
  for (VendorTransfer& transfer : run.transfers) {
    if (known(transfer.queued_ns)) {
      transfer.call = enqueues.around(transfer.queued_ns, transfer.queued_ns);
    } else if (!opencl) {
      // The call's end and the transfer's are two readings of the clock, in either order.
      constexpr Ns kSlackNs = 20'000;
      const Ns end_ns =
          known(transfer.end_ns) ? std::max(transfer.start_ns, transfer.end_ns - kSlackNs) : kUnknown;
      transfer.call = syncs.around(transfer.start_ns, std::max(transfer.start_ns, end_ns), &taken);
      taken[transfer.call] = true;
      if (transfer.call != 0) transfer.queued_ns = run.calls[transfer.call - 1].start_ns;
    }
    if (opencl && known(transfer.end_ns)) transfer.wait = waits.around(transfer.end_ns, transfer.end_ns);
  }

  if (opencl) {
    link_enqueued_runs(run, starts);
    for (VendorKernelRun& kernel_run : run.host_runs) {
      if (known(kernel_run.end_ns)) kernel_run.wait = waits.around(kernel_run.end_ns, kernel_run.end_ns);
    }
    find_blocking_calls(run, enqueues);
  } else if (run.host_runs.empty() && layer == VendorLayer::native) {
    pair_native_runs(run, starts, waits);
  } else if (run.host_runs.empty() && run.monitor_runs.empty() && !starts.positions.empty()) {
    run.warn("lacking",
             "The HAL trace does not show when runs end, so the runs are unknown; `xferprof run` sees them");
  }
}

}  // namespace xferprof
