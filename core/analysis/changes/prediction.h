// What a set of changes would gain: each piece is rewritten and replayed, and weighs as much as it lasted.
#pragma once

#include "core/analysis/changes/change.h"
#include "core/analysis/model/critical_path.h"
#include "core/analysis/model/projection.h"
#include "core/common/output_file.h"

namespace xferprof {

struct Prediction {
  std::vector<std::pair<std::string, std::string>> options;  // the changes, as options of `whatif`
  Trust trust;
  Obstacle declined;  // if so, only measured_ns may be known
  Ns measured_ns = kUnknown;
  Disturbance disturbance;    // what recording added to that
  Ns replayed_ns = kUnknown;  // without it, as is all that follows
  Ns predicted_ns = kUnknown;
  // Over the platform's ranges, and with the model's own error.
  Ns predicted_min_ns = kUnknown;
  Ns predicted_max_ns = kUnknown;
  std::array<Ns, kPathKinds> path_ns{};  // the predicted critical path, by PathKind
  bool calibrated = false;
  Remarks conditions;
  Remarks assumptions;

  bool made() const { return !declined; }
  // Against the replay, so that the model's own error is not sold as a gain. Both need made().
  Ns saving_ns() const { return replayed_ns - predicted_ns; }
  double replay_error() const;
};

// Throws Error only if `changes` names a kernel that never ran. `output` gets the predicted schedule as a
// trace, unless it declines.
Prediction predict(const Model& model, const Changes& changes,
                   std::optional<OutputFile> output = std::nullopt);

// What the `whatif` command does: the same, but the trace is projected first if it is of hw_emu, or if the
// target has a size or a board. An emulation has no link to change: without one in the target, `link_rate`
// gives the projection its own.
Prediction whatif(const TraceReader& trace, const Selection& selection, const Changes& changes,
                  std::optional<OutputFile> output = std::nullopt, const Target& target = {});

// Only the likely saving in one phase, which takes one replay; 0 if it declines.
Ns saving_in(const Model& model, size_t phase, const Changes& changes);

}  // namespace xferprof
