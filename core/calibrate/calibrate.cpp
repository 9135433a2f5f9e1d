#include "core/calibrate/calibrate.h"

#include <map>
#include <tuple>

#include "core/analysis/statistics.h"
#include "core/calibrate/probe.h"
#include "core/common/error.h"
#include "core/common/progress.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

constexpr int64_t kSmallestBytes = 4096;
constexpr int kSizes = 8;  // up to 64 MiB, each four times the last
constexpr HostMemory kMemories[] = {HostMemory::pinned, HostMemory::pageable};

// A step is repeated for this long, but these many times at least and at most.
constexpr Ns kStepNs = 150'000'000;
constexpr int kFewestRepetitions = 5;
constexpr int kMostRepetitions = 300;
// Where one transfer takes this long the rate is plain, and larger ones would only cost time.
constexpr Ns kLongEnoughNs = 20'000'000;
// Behind a transfer this long, the next commands are queued before it ends.
constexpr Ns kOutlastsCallsNs = 200'000;
// No card takes this long to start a kernel.
constexpr Ns kLongestDispatchNs = 20'000'000;

class Session {
 public:
  explicit Session(Probe& probe) : probe_(probe), calibration_(probe.identity()) {}

  Calibration measure() {
    if (probe_.has_kernel()) measure_runs();
    int64_t bytes = kSmallestBytes;
    for (int size = 0; size < kSizes && probe_.allocate(bytes); ++size, bytes *= 4) {
      const Ns length_ns = measure_transfers(bytes);
      if (length_ns > kOutlastsCallsNs) measure_handovers_once();
      if (length_ns > kLongEnoughNs) break;
    }
    if (calibration_.of(Quantity::upload).empty())
      fail("{} has no room for a buffer of {} bytes", calibration_.names.front(), kSmallestBytes);
    return calibration_;
  }

 private:
  // The first time round touches pages and wakes the device, and does not count.
  template <class Step>
  void repeat(HostMemory memory, int64_t bytes, Step step) {
    step();
    samples_ns_.clear();
    const Ns until_ns = probe_clock_ns() + kStepNs;
    for (int done = 0; done < kFewestRepetitions || (done < kMostRepetitions && probe_clock_ns() < until_ns);
         ++done)
      step();
    for (const auto& [quantity, all_ns] : samples_ns_) {
      calibration_.measurements.push_back(
          {quantity, memory, bytes, quantile(all_ns, 0.25), quantile(all_ns, 0.5), quantile(all_ns, 0.75)});
    }
    progress_.step();
  }

  void note(Quantity quantity, Ns length_ns) {
    if (known(length_ns)) samples_ns_[quantity].push_back(std::max<Ns>(1, length_ns));
  }

  void measure_runs() {
    probe_.run(1);
    if (const Ns run_ns = std::min({probe_.run(1), probe_.run(1), probe_.run(1)});
        run_ns > kLongestDispatchNs)
      fail("a run takes {} with all of its arguments 0: name a kernel that then has nothing to do",
           format_duration(static_cast<double>(run_ns)));
    repeat({}, 0, [&] {
      const Ns alone_ns = probe_.run(1);
      note(Quantity::dispatch, alone_ns);
      note(Quantity::queued_dispatch, (probe_.run(kMostQueuedRuns) - alone_ns) / (kMostQueuedRuns - 1));
      note(Quantity::wake, probe_.wake());
    });
  }

  void measure_handovers_once() {
    if (!probe_.has_kernel() || !calibration_.of(Quantity::run_after_transfer).empty()) return;
    repeat({}, 0, [&] {
      const Probe::Handovers pauses = probe_.handovers();
      note(Quantity::run_after_transfer, pauses.to_run_ns);
      note(Quantity::transfer_after_run, pauses.to_transfer_ns);
    });
  }

  // All in turns, as a host does them, so that a drift of the machine's speed touches them alike. Returns
  // how long the slower direction takes with pinned memory.
  Ns measure_transfers(int64_t bytes) {
    for (const HostMemory memory : kMemories) {
      repeat(memory, bytes, [&] {
        const Probe::TransferTimes up = probe_.transfer(Direction::h2d, memory);
        const Probe::TransferTimes down = probe_.transfer(Direction::d2h, memory);
        note(Quantity::upload, up.length_ns);
        note(Quantity::download, down.length_ns);
        note(Quantity::upload_call, up.call_ns);
        note(Quantity::download_call, down.call_ns);
        note(Quantity::both_ways, probe_.transfer_both_ways(memory));
      });
    }
    return std::max(calibration_.of(Quantity::upload).back().low_ns,
                    calibration_.of(Quantity::download).back().low_ns);
  }

  Probe& probe_;
  Calibration calibration_;
  std::map<Quantity, std::vector<Ns>> samples_ns_;
  Progress progress_{"Calibrating", 2 + kSizes* std::size(kMemories)};
};

}  // namespace

Calibration calibrate(const CalibrationOptions& options) {
  if (options.xclbin.empty() != options.kernel.empty())
    fail("give --xclbin and --kernel together for a card of XRT, or neither for an OpenCL device");
  const std::unique_ptr<Probe> probe = options.xclbin.empty() ? opencl_probe(options) : xrt_probe(options);
  return Session(*probe).measure();
}

}  // namespace xferprof
