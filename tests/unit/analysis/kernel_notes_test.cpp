// What is said of a CU that runs for 1 ms, by what was counted inside it.
#include "core/analysis/advice/kernel_notes.h"

#include <gtest/gtest.h>

namespace xferprof {
namespace {

class CountedCu {
 public:
  CountedCu() {
    use_.cu = catalog_.compute_units.add({{}, {}, {}, catalog_.intern("scale"), catalog_.intern("scale_1")});
  }
  CountedCu& stalled(StallKind kind, Ns total_ns) {
    use_.stalled_ns[static_cast<size_t>(kind)].add(total_ns, kRunningNs);
    return *this;
  }
  // Of a port that can move 1 MB in that time.
  CountedCu& read(int64_t bursts, int64_t bytes) {
    PortUse& port = use_.ports.emplace_back(PortUse{catalog_.intern("m_axi_gmem")});
    port.bursts.add(bursts, kRunningNs);
    port.bytes.add(bytes, kRunningNs);
    port.peak_bytes_per_second = 1'000'000'000;
    return *this;
  }
  std::string note() const {
    const Remarks notes = kernel_notes(catalog_, {use_});
    return notes.empty() ? "" : notes.front().code;
  }

 private:
  static constexpr Ns kRunningNs = 1'000'000;
  Catalog catalog_;
  KernelUse use_;
};

TEST(KernelNotes, ACuIsStarvedByWhatItWaitsForMostOfTheTime) {
  EXPECT_EQ(CountedCu().stalled(StallKind::memory, 400'000).note(), "");
  EXPECT_EQ(CountedCu().stalled(StallKind::stream, 600'000).note(), "kernel.starved_by.stream");
  EXPECT_EQ(CountedCu().stalled(StallKind::memory, 600'000).stalled(StallKind::dataflow, 900'000).note(),
            "kernel.starved_by.memory");
}

TEST(KernelNotes, APortThatSeldomRestsIsFull) {
  EXPECT_EQ(CountedCu().read(900, 900'000).note(), "kernel.full_port");
  EXPECT_EQ(CountedCu().read(500, 500'000).note(), "");
}

TEST(KernelNotes, ManyTinyBurstsAreSuspectOnlyWhereStallsWereNotCounted) {
  EXPECT_EQ(CountedCu().read(10'000, 40'000).note(), "kernel.tiny_bursts");
  EXPECT_EQ(CountedCu().read(10, 40).note(), "");
  EXPECT_EQ(CountedCu().read(10'000, 40'000).stalled(StallKind::memory, 0).note(), "");
}

}  // namespace
}  // namespace xferprof
