// The changes to a host or a card whose effect a replay predicts.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/store/rows.h"

namespace xferprof {

// All of them combine. A count or a rate of 0 leaves that part as it was recorded.
struct Changes {
  int pipeline = 0;  // iterations in flight
  int chunks = 0;    // pieces that each pass is cut into; without `pipeline`, two are in flight
  int batch = 0;     // iterations, or transfers in a row, that become one
  bool async_transfers = false;
  double link_bytes_per_second = 0;
  std::map<std::string, int> cus;         // by kernel
  std::map<std::string, double> speedup;  // by kernel

  // The rest prices the fixes that findings propose.

  // The part of a call's own time, or of a transfer's, that is left: 1 keeps it and 0 drops it.
  std::function<double(const Call&)> keep_of_call;
  std::function<double(const Transfer&)> keep_of_transfer;
  // Commands on in-order queues wait only for the bytes that they use.
  bool out_of_order_queues = false;
};

// Reads the values of --cus and --speedup, such as "vadd=4", into `changes`. Throws Error.
void parse_cus(const std::string& text, Changes& changes);
void parse_speedup(const std::string& text, Changes& changes);

// The options of `whatif` that ask for these changes, as in "--pipeline 2 --cus vadd=4".
std::string as_options(const Changes& changes);

}  // namespace xferprof
