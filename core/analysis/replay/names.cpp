// The names of the replay's enumerations, as JSON shows them.
#include "core/analysis/replay/critical_path.h"
#include "core/analysis/replay/loop.h"

namespace xferprof {

const char* name_of(PathKind kind) {
  constexpr const char* kNames[kPathKinds] = {"upload", "compute", "download", "copy",
                                              "host",   "call",    "latency"};
  return kNames[static_cast<size_t>(kind)];
}

const char* name_of(StageKind kind) {
  constexpr const char* kNames[] = {"upload", "compute", "download", "host"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace xferprof
