// What the findings about a loop's overlap share.
#pragma once

#include "core/analysis/advice/advisor.h"

namespace xferprof {

struct Pipeline {
  int depth = 0;
  Changes changes;
  Ns saving_ns = 0;
};

// Whether the phase is a loop with runs, and takes clearly longer than its slowest stage.
bool has_slack(const Advisor& advisor);
// Whether nearly all iterations are under way at once, each on its own buffers.
bool has_all_in_flight(const Loop& loop);
// With `period_ns` and `stage_ns`.
Remark slack_evidence(std::string code, const Loop& loop);

// The shallowest pipeline that gains nearly as much as any, with transfers that block and that do not.
Pipeline best_blocking_pipeline(const Advisor& advisor);
Pipeline best_asynchronous_pipeline(const Advisor& advisor);

// How many CUs ran, if no two did so at once; otherwise 0.
size_t cus_taking_turns(const Graph& graph);

}  // namespace xferprof
