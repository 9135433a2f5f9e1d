// Quantities that rise while something lasts, such as bytes in flight and device memory in use.
#pragma once

#include <functional>
#include <queue>

#include "core/store/reader.h"

namespace xferprof::timeline {

// Reports each level's value once for each instant at which it changes, in order of time.
class Levels {
 public:
  using Listener = std::function<void(Ns at_ns, size_t level, int64_t value)>;
  explicit Levels(Listener listener) : listener_(std::move(listener)) {}

  // Raises a level for the interval; for ever if its end is unknown. Starts must not go back.
  void raise(size_t level, Interval time, int64_t amount);
  void finish();

 private:
  struct Change {
    Ns at_ns;
    size_t level;
    int64_t amount;
    bool operator<(const Change& other) const { return at_ns > other.at_ns; }
  };
  void report_before(Ns limit_ns);

  Listener listener_;
  std::priority_queue<Change> changes_;
  std::vector<int64_t> values_;
  std::vector<int64_t> reported_;
  std::vector<size_t> touched_;
};

// Follows the bytes allocated in each bank, from the start of the selection to its end. Sub-buffers and
// buffers in the host's memory take none.
void follow_memory(
    const TraceReader& trace, const Selection& selection,
    const std::function<void(Ns at_ns, DeviceId device, TextId bank, int64_t bytes)>& listener);

}  // namespace xferprof::timeline
