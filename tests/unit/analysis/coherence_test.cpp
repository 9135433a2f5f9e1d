// Hosts on which one line of a report could contradict another, or name something that did not happen.
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::Not;

TEST(Coherence, SharingIsAssumedOnlyWhereThePredictionHasIt) {
  TraceBuilder host;
  write_loop(host, {10, 1, 2_ms, 9_ms, 2_ms, 0, 2});
  const TraceReader trace = host.finish();
  const auto assumes = [&](const Changes& changes) {
    const std::vector<std::string> codes = codes_of(whatif(trace, {}, changes).assumptions);
    return std::pair(std::count(codes.begin(), codes.end(), "assumed.link_sharing"),
                     std::count(codes.begin(), codes.end(), "assumed.cu_sharing"));
  };
  EXPECT_THAT(assumes(Changes().add("speedup", "vadd=2")), testing::Pair(0, 0));
  EXPECT_THAT(assumes(pipeline_of(2)), testing::Pair(0, 1));
  EXPECT_THAT(assumes(pipeline_of(3, true)), testing::Pair(1, 1));
}

}  // namespace
}  // namespace xferprof
