// Something to change in the host, priced by a replay with that change.
#pragma once

#include "core/analysis/changes/change.h"

namespace xferprof {

// Of the ways to rearrange one phase only one can be taken: the easiest that gains nearly as much as any.
enum class Effort : uint8_t {
  independent_edit,
  reorder_calls,
  batch_runs,
  batch_transfers,
  pipeline,
  uncertain
};

struct Finding {
  std::string kind;  // serial_loop, small_transfers, ...
  Remark evidence;   // its figures also serve the finding's other sentences
  Changes changes;
  Ns saving_ns = 0;
  Effort effort{};
  std::string
      builds_on;  // the kind of a finding that must be followed first; the saving comes on top of that one's
  Ns outside_ns = 0;  // of the saving, what lies before the span

  size_t phase = 0;
  Place place;
  Interval window;  // where to look
};

struct Advice {
  std::vector<Finding> findings;  // safe together; the largest saving first
  Remarks hints;                  // on what another recording would settle
};

Advice advise(const Model& model);

// The findings that are best together, in the order to follow them.
struct PlanStep {
  size_t finding = 0;
  Ns predicted_ns = 0;  // after it and all before it
};
// `judged_ns` is the time before the first step.
std::vector<PlanStep> plan(const Model& model, const std::vector<Finding>& findings, Ns judged_ns);

}  // namespace xferprof
