// Says when a CU that seems busy is waiting, and for what.
#pragma once

#include "core/analysis/measure/kernel_use.h"
#include "core/analysis/remark.h"

namespace xferprof {

// What it waits for in most of its running time; nothing if it computes, or if that was not seen.
std::optional<StallKind> starved_by(const KernelUse& use);

// At most one for each kernel, whose CUs are mostly alike.
Remarks kernel_notes(const Catalog& catalog, const std::vector<KernelUse>& uses);

}  // namespace xferprof
