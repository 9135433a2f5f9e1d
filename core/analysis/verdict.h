// Says what limits a program, and what the host cannot know about it.
#pragma once

#include "core/analysis/summary.h"

namespace xferprof {

// Needs all of the summary but its findings.
Verdict judge(const Summary& summary);

// Whether most of the device's compute time is in runs that are little more than their dispatch.
bool runs_are_tiny(const DeviceMeasures& device);

// Whether kernels ran, or could have, and the host saw none of their work.
bool work_unseen(const Measures& measures);

// The rank that the others wait for in MPI; null if none stands out.
const RankUse* straggler(const Measures& measures);

// Whether the whole recording's span is so short that its shape is chance.
bool too_brief(const Summary& summary);

}  // namespace xferprof
