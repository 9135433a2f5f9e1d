// The calls in a trace that the profiler made, not the program.
#pragma once

#include <string_view>

namespace xferprof {

// In hardware emulation, reading the simulated time is a round trip to the simulator on the host's own
// thread. It is recorded, so that a projection does not take it for the host's work.
inline constexpr std::string_view kSimulatorClockCall = "xferprof: read the simulator's clock";

// With `run --hash`, the hashing of a transfer's bytes. It follows that transfer's call on the same thread.
inline constexpr std::string_view kHashCall = "xferprof: hash the bytes moved";

constexpr bool is_profilers_call(std::string_view name) {
  return name == kSimulatorClockCall || name == kHashCall;
}

// The region in which a process had paused the recording.
inline constexpr const char* kPauseRegion = "xferprof: paused";

}  // namespace xferprof
