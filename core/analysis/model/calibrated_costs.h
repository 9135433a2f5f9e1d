// Turns a calibration's measurements into the platform's costs.
#pragma once

#include "core/analysis/model/platform.h"

namespace xferprof {

Platform::Link calibrated_link(const Calibration& calibration, Direction direction, HostMemory memory = {});
// Of a run that is alone, and the part of that which a queued one pays. Nothing if it was not measured.
std::optional<Cost> calibrated_dispatch_ns(const Calibration& calibration);
std::optional<Cost> calibrated_queued_share(const Calibration& calibration);
std::optional<Cost> calibrated_wake_ns(const Calibration& calibration);
std::optional<Cost> calibrated_link_slowdown(const Calibration& calibration, HostMemory memory = {});

// Puts the costs of the catalog's calibration, if it has one, in the place of those that were fitted or
// assumed. A cost that all devices share stays as it is unless they are all of the calibrated kind.
void apply_calibration(const Catalog& catalog, const std::vector<const Graph*>& graphs, Platform& platform);

}  // namespace xferprof
