// What recording added to the host's time.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/ingest/context.h"

namespace xferprof::ingest {

// What an OpenCL driver adds to one command, the second on top of the first.
struct DriverCosts {
  Ns profiling_ns;  // its queue has profiling on
  Ns event_ns;      // it has an event
};
// Nothing where they are not known. `commands` is how many the recording has on that device.
using DriverCostSource =
    std::function<std::optional<DriverCosts>(const std::string& device, int64_t commands)>;

struct Overhead {
  struct Commands {
    int64_t all = 0;
    int64_t with_profiling_added = 0;
    int64_t with_event_added = 0;
  };

  int64_t calls = 0;  // each of a burst, and those that a runtime made too
  int64_t python_calls = 0;
  int64_t records = 0;
  int64_t runs_and_commands = 0;
  int64_t sleeps = 0;  // of threads that make calls, while the kernel noted their states
  Ns hashing_ns = 0;
  Ns collecting_ns = 0;  // asking drivers for times, which costs more while they are busy
  std::map<DeviceId, Commands> timed_by_driver;
};

// Adds the keys of trace_info.
void describe_overhead(Context& context, const Overhead& overhead, int64_t operations,
                       const DriverCostSource& driver_costs);

}  // namespace xferprof::ingest
