// The chain of work and waiting that decides how long the span is.
#pragma once

#include <array>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <vector>

#include "core/store/ids.h"

namespace xferprof {

enum class PathKind : uint8_t {
  upload,
  compute,
  download,
  copy,     // between devices or banks, or a cache sync
  host,     // the host's own code, up to the call named
  call,     // inside a call to the runtime
  latency,  // from asking to starting, or from finishing to the host's waking
  profiler  // what recording added before the call named
};
inline constexpr size_t kPathKinds = 8;
std::string_view name_of(PathKind kind);

struct PathSegment {
  PathKind kind{};
  EventId event{};  // the transfer, run or call
  Ns start_ns = 0;
  Ns end_ns = 0;
};

// In recorded time. The segments are in order, and fill what is selected and recorded of `span` exactly, or
// the samples of it. The totals are for all of it.
struct CriticalPath {
  Interval span;
  std::vector<PathSegment> segments;
  std::array<Ns, kPathKinds> total_ns{};  // by PathKind

  Ns length_ns() const { return std::accumulate(total_ns.begin(), total_ns.end(), Ns{0}); }
};

}  // namespace xferprof
