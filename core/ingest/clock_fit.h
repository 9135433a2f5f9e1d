// Relates an OpenCL device's clock to the host's. OpenCL 1.2 has no call for that, but each command bounds
// the offset: it was queued during its enqueue call, and had ended when the host heard of it. The offset
// moves only as far as those bounds force it to, which follows drift and jumps, and keeps every duration the
// device's own.
#pragma once

#include <algorithm>
#include <optional>

#include "core/store/ids.h"

namespace xferprof::ingest {

// On the device's clock; 0 where it gave none.
struct DeviceTimes {
  uint64_t queued_ns;
  uint64_t submit_ns;
  uint64_t start_ns;
  uint64_t end_ns;

  bool are_usable() const {
    return start_ns != 0 && end_ns >= start_ns && end_ns - start_ns < uint64_t{1} << 50;
  }
};

class ClockFit {
 public:
  struct Fitted {
    Ns submit_ns;
    Ns start_ns;
    Ns end_ns;
  };

  // `times` are usable, and `seen_ns` is not before the call's start.
  Fitted fit(const DeviceTimes& times, Interval call, Ns seen_ns) {
    if (!base_ns_) base_ns_ = times.start_ns;
    const auto relative = [base_ns = base_ns_.value_or(0)](uint64_t time_ns) {
      return std::clamp(static_cast<Ns>(time_ns - base_ns), -kFar, kFar);
    };
    const Ns start_ns = relative(times.start_ns);
    const Ns end_ns = relative(times.end_ns);
    const bool has_queued = times.queued_ns != 0 && times.queued_ns <= times.start_ns;
    const Ns queued_ns = has_queued ? relative(times.queued_ns) : start_ns;
    const Ns lowest_ns = call.start_ns - queued_ns;
    const Ns highest_ns = std::min(seen_ns - end_ns, has_queued ? call.end_ns - queued_ns : kFar * 2);
    // Without the time of queueing, a command that waited long says little of the lower bound.
    offset_ns_ =
        std::min(std::max(offset_ns_.value_or(has_queued ? lowest_ns : highest_ns), lowest_ns), highest_ns);
    const auto on_host = [&, offset_ns = offset_ns_.value_or(0)](Ns time_ns) {
      return std::clamp(time_ns + offset_ns, call.start_ns, seen_ns);
    };
    const bool has_submit = times.submit_ns != 0 && times.submit_ns <= times.start_ns;
    return {has_submit ? on_host(relative(times.submit_ns)) : call.start_ns, on_host(start_ns),
            on_host(end_ns)};
  }

 private:
  static constexpr Ns kFar = Ns{1} << 58;
  std::optional<uint64_t> base_ns_;
  std::optional<Ns> offset_ns_;
};

}  // namespace xferprof::ingest
