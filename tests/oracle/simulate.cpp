// Simulates a generated program, prints the truth about it as JSON, and may write its trace.
//
//   oracle_simulation SCRIPT HOST_SPEED [TRACE]
#include <algorithm>
#include <iostream>

#include "tests/oracle/simulated_trace.h"

namespace oracle {
namespace {

void print_truth(const Outcome& outcome) {
  constexpr int64_t kShortNs = 500'000;
  Times span{INT64_MAX, 0};
  int64_t operations_ns = 0;
  int64_t short_operations_ns = 0;
  for (const Happening& call : outcome.calls) {
    const auto [start_ns, end_ns] = call.operation;
    if (end_ns == 0) continue;
    span = {std::min(span.start_ns, start_ns), std::max(span.end_ns, end_ns)};
    operations_ns += end_ns - start_ns;
    if (end_ns - start_ns < kShortNs) short_operations_ns += end_ns - start_ns;
  }
  std::cout << "{\"span_ns\": " << span.end_ns - span.start_ns << ", \"operations_ns\": " << operations_ns
            << ", \"short_operations_ns\": " << short_operations_ns
            << ", \"ceiling_ns\": " << outcome.ceiling_ns << ", \"most_busy_cus\": " << outcome.most_busy_cus
            << "}\n";
}

}  // namespace
}  // namespace oracle

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: oracle_simulation SCRIPT HOST_SPEED [TRACE]\n";
    return 2;
  }
  try {
    const oracle::Script script(argv[1], std::stod(argv[2]));
    const oracle::Outcome outcome = simulate(script);
    if (argc == 4) write_trace(script, outcome, argv[3]);
    oracle::print_truth(outcome);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
