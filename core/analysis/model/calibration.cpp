#include "core/analysis/model/calibration.h"

#include <algorithm>

#include "core/analysis/statistics.h"

namespace xferprof {

std::vector<Measurement> Calibration::of(Quantity quantity, HostMemory memory) const {
  std::vector<Measurement> found;
  for (const Measurement& each : measurements) {
    if (each.quantity == quantity && each.memory == memory) found.push_back(each);
  }
  std::sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.bytes < b.bytes; });
  return found;
}

std::vector<Measurement> Calibration::sizes_of(Direction direction, HostMemory memory) const {
  const Quantity quantity = direction == Direction::h2d ? Quantity::upload : Quantity::download;
  const std::vector<Measurement> sizes = of(quantity, memory);
  return sizes.empty() ? of(quantity) : sizes;
}

double Calibration::transfer_ns(Direction direction, HostMemory memory, int64_t bytes) const {
  const std::vector<Measurement> sizes = sizes_of(direction, memory);
  const auto above = std::find_if(sizes.begin(), sizes.end() - 1,
                                  [&](const Measurement& each) { return each.bytes >= bytes; });
  if (above == sizes.begin())
    return static_cast<double>(above->median_ns) * std::max(1.0, ratio(bytes, above->bytes));
  const Measurement& below = *(above - 1);
  const double ns_per_byte =
      std::max(0.0, ratio(above->median_ns - below.median_ns, above->bytes - below.bytes));
  return static_cast<double>(below.median_ns) + ns_per_byte * static_cast<double>(bytes - below.bytes);
}

bool Calibration::is_of(const Catalog& catalog, DeviceId device) const {
  return std::find(names.begin(), names.end(), catalog.text(catalog.devices[device].name)) != names.end();
}

}  // namespace xferprof
