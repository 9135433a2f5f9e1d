// The part of a trace that a reader was asked about.
#pragma once

#include <string>
#include <vector>

#include "core/store/ids.h"

namespace xferprof {

struct Selection {
  std::vector<Interval> windows;  // sorted and disjoint; none means all of the time
  DeviceId device{};              // none means every device
  std::vector<std::string> skip;  // patterns of the files and functions that no place is to name

  bool whole() const { return windows.empty() && device == DeviceId::none; }
  bool has(DeviceId other) const { return device == DeviceId::none || device == other; }
  // From the first window's start to the last one's end; without windows, wider than any trace.
  Interval hull() const;
  // Whether any of the interval is selected. An unknown end is open.
  bool touches(Ns start_ns, Ns end_ns) const;
  // The selected pieces of the interval.
  std::vector<Interval> clip(Interval interval) const;
};

// What a piece of a transfer or a copy moved: the share of the bytes that it has of the time.
int64_t bytes_in_piece(int64_t bytes, Interval piece, Interval whole);

}  // namespace xferprof
