// The host's functions, by the time that the device stood idle for them.
#pragma once

#include "core/analysis/model/model.h"

namespace xferprof {

// Its times include its callees', unless it leads to calls of the device: everything would then be `main`'s.
struct HotSpot {
  std::string function;
  std::string file;
  int64_t line = kUnknown;  // with the most exposed time
  Ns exposed_ns = 0;
  Ns total_ns = 0;
  Ns outermost_ns = 0;  // of exposed_ns, where code that drives the device had called it

  Place place() const { return {{}, {}, {}, file, line, function}; }
};

struct HostProfile {
  HostScope scope{};
  HostTime time;
  Ns sampled_ns = 0;           // all the exposed time that samples stand for
  std::vector<HotSpot> spots;  // the largest first

  // The one to name as the cause: a step of the program rather than a helper of such steps. Null unless there
  // are samples enough to tell, and it has a fair part of them.
  const HotSpot* main_spot() const;
};

// Of what the verdict covers or, if the host does next to nothing there, of the whole recording.
HostProfile profile_host(const Model& model);

}  // namespace xferprof
