#include "core/recording/driver_costs.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "core/journal/clock.h"
#include "core/recording/driver_probe.h"

namespace xferprof {
namespace {

// With fewer, a driver adds some milliseconds in all, and the user's second is worth more.
constexpr int64_t kFewestCommandsToProbe = 1000;
// A probe that found nothing is not paid for again with every recording.
constexpr Ns kRetryAfterNs = 3'600'000'000'000;

struct DriverMeasurement {
  std::string boot_id;  // a new driver usually comes with a new start
  Ns time_ns = 0;
  std::optional<ingest::DriverCosts> costs;
};

// Empty if the user has no folder for caches.
std::filesystem::path cache_file_for(const std::string& host, const std::string& device) {
  const char* cache = getenv("XDG_CACHE_HOME");
  const char* home = getenv("HOME");
  const bool has_cache = cache != nullptr && cache[0] == '/';
  if (!has_cache && (home == nullptr || home[0] != '/')) return {};
  std::string name = host + "-" + device.substr(0, 128);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return (has_cache ? std::filesystem::path(cache) : std::filesystem::path(home) / ".cache") /
         "xferprof/drivers" / name;
}

DriverMeasurement load_measurement(const std::filesystem::path& path) {
  constexpr Ns kMostNs = 1'000'000'000;
  std::ifstream file(path);
  DriverMeasurement found;
  ingest::DriverCosts costs{};
  std::string unit;  // last, so that a file that is being written is not taken for a whole one
  file >> found.boot_id >> found.time_ns >> costs.profiling_ns >> costs.event_ns >> unit;
  const auto [least_ns, most_ns] = std::minmax({costs.profiling_ns, costs.event_ns});
  if (unit == "ns" && least_ns >= 0 && most_ns < kMostNs) found.costs = costs;
  return found;
}

void save_measurement(const std::filesystem::path& path, const DriverMeasurement& measurement) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::ofstream file(path);
  file << fmt::format("{} {}\n", measurement.boot_id, measurement.time_ns);
  if (const auto& costs = measurement.costs)
    file << fmt::format("{} {} ns\n", costs->profiling_ns, costs->event_ns);
}

}  // namespace

ingest::DriverCostSource driver_costs_on(const journal::Session& session, Probing probing) {
  return [host = std::string(journal::text_of(session.host)),
          boot_id = std::string(journal::text_of(session.boot_id)),
          probing](const std::string& device, int64_t commands) -> std::optional<ingest::DriverCosts> {
    const std::filesystem::path path = cache_file_for(host, device);
    if (path.empty()) return std::nullopt;
    DriverMeasurement measurement = load_measurement(path);
    if (measurement.boot_id == boot_id &&
        (measurement.costs || measurement.time_ns > journal::now_ns() - kRetryAfterNs))
      return measurement.costs;
    if (probing == Probing::no || commands < kFewestCommandsToProbe) return std::nullopt;
    measurement = {boot_id, journal::now_ns(), probe_driver(device)};
    save_measurement(path, measurement);
    return measurement.costs;
  };
}

}  // namespace xferprof
