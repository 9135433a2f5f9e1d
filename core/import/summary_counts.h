// What a profile summary counted, where a trace does not show it.
#pragma once

#include <map>
#include <vector>

#include "core/store/codes.h"
#include "core/store/ids.h"

namespace xferprof {

struct CuCounts {
  TextId cu{};
  TextId kernel{};
  int64_t runs = kUnknown;
  Ns total_ns = kUnknown;  // by the card's counters, if it has monitors
  Ns shortest_ns = kUnknown;
};

// The native API's transfers of one direction. Every figure has six digits.
struct SizeCounts {
  int64_t transfers = 0;
  double least_bytes = 0;
  double mean_bytes = 0;
  double most_bytes = 0;
  std::vector<std::pair<double, double>> slowest;  // the start in ns, and the bytes
};

struct SummaryCounts {
  std::vector<CuCounts> cus;
  std::map<TextId, int64_t> cus_of_kernel;
  std::map<TextId, int64_t> runs_of_kernel;
  std::map<TextId, int64_t> calls_of_function;
  std::map<Direction, SizeCounts> sizes;
  bool trace_buffer_full = false;
};

}  // namespace xferprof
