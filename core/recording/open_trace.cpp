#include "core/recording/open_trace.h"

namespace xferprof {

TraceReader open_trace(const std::string& path) { return TraceReader(path); }

}  // namespace xferprof
