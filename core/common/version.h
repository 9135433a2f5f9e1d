// The release number.
#pragma once

namespace xferprof {

const char* version();

}  // namespace xferprof
