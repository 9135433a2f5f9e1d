#include "core/recording/simulator_log.h"

#include <sys/stat.h>

#include "core/common/error.h"
#include "core/import/kernel_timeline.h"

namespace xferprof {

std::vector<ingest::ExactRun> exact_simulated_runs(const journal::Session& session, Ns duration_ns,
                                                   Catalog& catalog) {
  // File times come from a coarser clock, and the file is copied as the device closes, after the last record.
  constexpr Ns kEarlyNs = 20'000'000;
  constexpr Ns kLateNs = 30'000'000'000;
  const std::string path = std::string(journal::text_of(session.working_folder)) + "/timeline_kernels.csv";
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return {};
  const double written_ns = static_cast<double>(file.st_mtim.tv_sec) * 1e9 +
                            static_cast<double>(file.st_mtim.tv_nsec) - static_cast<double>(session.epoch_ns);
  if (written_ns < -kEarlyNs || written_ns > static_cast<double>(duration_ns + kLateNs)) return {};
  std::vector<ingest::ExactRun> runs;
  try {
    for (const SimulatedRun& run : read_kernel_timeline(path).runs)
      runs.push_back({run.kernel, run.cu, run.start_ns, run.end_ns});
  } catch (const Error& error) {
    catalog.diagnose(Severity::warning, "simulator_log", error.what());
  }
  return runs;
}

}  // namespace xferprof
