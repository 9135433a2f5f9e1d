// What OpenCL's drivers charge for timing commands, as it was measured since this machine last started.
#pragma once

#include "core/ingest/overhead.h"

namespace xferprof {

enum class Probing { no, if_worthwhile };

ingest::DriverCostSource driver_costs_on(const journal::Session& session, Probing probing);

}  // namespace xferprof
