// Gives each instant in which a device's CUs stand idle its one cause.
#pragma once

#include "core/analysis/measure/activity.h"

namespace xferprof {

// A stretch of a device's span in which nothing starts or ends.
struct Stretch {
  Interval time;
  unsigned mask;                                    // of Doing
  const std::array<const Busy*, kDoings>& holders;  // for each bit, what is under way
  const Busy* next;                                 // the next thing to start; null after the last
};

class IdleGaps {
 public:
  IdleGaps(const Activity& activity, const CallSites& sites, size_t device, DeviceMeasures& measures,
           const IdleGapSink& sink);

  // Stretches and runs come in order of time.
  void add(const Stretch& stretch);
  void start(const Busy& run);
  void finish();

 private:
  struct Unit {
    std::vector<uint32_t> runs;  // positions in runs_
    size_t next = 0;
    Ns busy_until_ns = kUnknown;
    Interval elsewhere;  // the part of this gap in which run after run went to other CUs
    IdleGap open;
  };

  const Busy* next_run(const Unit& unit) const;
  void open_gap(Unit& unit) const;
  IdleGap explain(const Stretch& stretch, const Busy* next_run) const;
  void explain_into(IdleGap& open, UnitUse* use, const Stretch& stretch, const Busy* next_run);
  void append(IdleGap& open, UnitUse* use, IdleGap piece);
  void close(IdleGap& gap, UnitUse* use);

  const Activity& activity_;
  const CallSites& sites_;
  size_t device_;
  DeviceMeasures& measures_;
  const IdleGapSink& sink_;
  std::vector<const Busy*> runs_;
  size_t started_ = 0;
  std::vector<Unit> units_;
  std::vector<size_t> observed_;
  IdleGap all_idle_;
  std::array<std::map<SiteId, IdleSite>, kIdleCauses> by_site_;
};

}  // namespace xferprof
