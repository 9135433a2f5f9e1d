// Everything that a report says about a trace, before it is put into words or JSON.
#pragma once

#include <memory>

#include "core/analysis/advice/finding.h"
#include "core/analysis/advice/hot_spots.h"
#include "core/analysis/advice/troubles.h"
#include "core/analysis/advice/verdict.h"
#include "core/analysis/measure/kernel_use.h"
#include "core/analysis/model/projection.h"

namespace xferprof {

struct PhaseSummary {
  size_t index = 0;  // in Measures::phases; its id is one more
  Phase phase;
  Ns length_ns = 0;  // selected and recorded
  Verdict verdict;
  std::optional<Loop> loop;
  Place place;  // of its first call that asks for something
  bool sampled = false;
};

// The line behind most of the time that a device's CUs stood idle for one cause.
struct IdlePlace {
  Place place;
  IdleSite time;
};

struct Summary {
  Catalog catalog;
  Selection selection;
  Trust trust;
  Measures measures;
  Platform platform;
  Troubles troubles;
  Disturbance disturbance;
  Verdict verdict;
  std::vector<PhaseSummary> phases;  // those of which something is selected
  HostProfile host;
  CriticalPath critical_path;
  std::map<std::pair<DeviceId, IdleCause>, IdlePlace> idle_places;
  std::vector<KernelUse> kernels;
  Advice advice;
  std::vector<PlanStep> plan;
  bool searched = false;  // for findings, in most of the span
  bool sampled = false;
  Ns simulated_error_ns = 0;  // of all runs together, where their simulated times were only sampled
  // For hw_emu, or another size or board: the same for the projection, or else why there is none.
  std::shared_ptr<const Summary> projection;
  Obstacle no_projection;
  // The target's options, if they asked for a projection.
  std::vector<std::pair<std::string, std::string>> target_options;
  // Of a projection's own summary.
  std::optional<TraceReader> projected_trace;
  Remarks assumptions;
  // The recording's phase for each of work here, since `--phase` counts those. Empty if they do not pair off.
  std::map<size_t, size_t> recorded_phases;

  bool emulated() const { return is_emulated(catalog, measures); }
  // The longest that has a loop; null if none has.
  const PhaseSummary* main_loop() const;
  size_t work_phases() const;
  // The options of `whatif` that price the finding.
  std::vector<std::pair<std::string, std::string>> whatif_options(const Finding& finding) const;
};

Summary summarise(const TraceReader& trace, const Selection& selection = {}, const Target& target = {});
Summary summarise(const Model& model, const Target& target = {});

}  // namespace xferprof
