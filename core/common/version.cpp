#include "core/common/version.h"

namespace xferprof {

const char* version() { return XFERPROF_VERSION; }

}  // namespace xferprof
