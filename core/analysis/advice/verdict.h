// What limits the program, or one phase of it, and what qualifies that.
#pragma once

#include "core/analysis/advice/limit.h"
#include "core/analysis/model/critical_path.h"

namespace xferprof {

struct Verdict {
  Limit limit{};
  bool replayed = false;      // or else it rests on measured shares
  Ns at_stake_ns = kUnknown;  // the time that the limit decides
  Ns judged_ns = 0;           // of this much
  ByResource gains;
  std::optional<double> used_share;  // for `waiting`: the part of its time that the program needs
  Remark headline;
  Remarks notes;
  Place place;  // where the limit is the host's own code: the call that most of it leads up to
};

// By phase.
std::vector<Verdict> judge_phases(const Model& model, const std::vector<Stakes>& stakes);
// The phases of the span, each weighing as much as it lasted.
Verdict judge(const Model& model, const std::vector<Stakes>& stakes);

// The host's phase before the first operation, if it is so long that the verdict covers it too.
std::optional<size_t> dwarfing_preparation(const Model& model);

// Whether the whole recording is so short that its shape is chance.
bool too_brief(const Model& model);

}  // namespace xferprof
