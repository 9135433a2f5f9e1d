// Pairs the lines that open and close the events of sectioned traces, whichever file or order they came in.
#pragma once

#include "core/import/vendor_run.h"

namespace xferprof {

enum class HalfKind : uint8_t { call, transfer, host_run, monitor_run, range };

struct EventHalf {
  int64_t opener = 0;  // the id of the line that opens the event
  int64_t id = 0;
  Ns time_ns = 0;
  uint32_t position = 0;  // of an opened event in its list
  uint32_t line = 0;
  uint16_t file = 0;
  // XRT 2.13 gives a sync's call and its transfer the same id.
  HalfKind kind{};
  bool poorer_copy = false;  // another file may say more about the same event
};

// Gives the run's events their ends, and removes those that two files hold. `paths` is by `file`.
void pair_halves(std::vector<EventHalf> halves, const std::vector<std::string>& paths, VendorRun& run);

}  // namespace xferprof
