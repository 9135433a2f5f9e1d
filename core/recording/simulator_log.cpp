#include "core/recording/simulator_log.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "core/common/error.h"
#include "core/import/kernel_timeline.h"
#include "core/import/kernel_totals.h"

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

void add_simulators_totals(const journal::Session& session, TraceWriter& writer) {
  Catalog& catalog = writer.catalog();
  if (!is_hardware_emulation(catalog)) return;
  std::map<std::string, double> running_ns;
  for (const Run& run : writer.read().all<Run>()) {
    if (run.sim_error_ns != 0 || !known(run.sim_end_ns) || run.cu == CuId::none) continue;
    running_ns[catalog.text(catalog.compute_units[run.cu].name)] +=
        static_cast<double>(run.sim_end_ns - run.sim_start_ns);
  }
  KernelRecords records;
  for (const char* name : {"/profile_kernels.csv", "/emulation_debug.log"}) {
    const std::string path = std::string(journal::text_of(session.working_folder)) + name;
    std::error_code ignored;
    try {
      if (std::filesystem::is_regular_file(path, ignored)) read_kernel_profile(path, running_ns, records);
    } catch (const Error& error) {
      catalog.diagnose(Severity::warning, "simulator_log", error.what());
    }
  }
  write_kernel_records(records, writer);
}

}  // namespace xferprof
