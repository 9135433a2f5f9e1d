#include "core/analysis/finalise.h"

namespace xferprof {

void finalise(TraceWriter&) {}

}  // namespace xferprof
