// How much the two directions of a link, or the CUs of a device, slowed each other down in the recording.
#pragma once

#include "core/analysis/model/platform.h"

namespace xferprof {

// How fast each of `count` tasks that share something goes, against one alone.
inline double shared_speed(double slowdown, size_t count) {
  return count > 1 ? 1 / (1 + slowdown * static_cast<double>(count - 1)) : 1;
}

// By task: how long it would have taken alone.
std::vector<Ns> lengths_alone(const Graph& graph, double link_slowdown, double cu_slowdown);

// Whether two tasks that slow each other down in this way are ever under way together.
bool has_sharing(const Program& program, const Schedule& schedule, Sharing sharing);

// The slowdowns that make like operations equally long, alone or not; `assumed` if all do so equally well.
Cost fit_slowdown(const std::vector<const Graph*>& graphs, Sharing sharing, Cost assumed);

}  // namespace xferprof
