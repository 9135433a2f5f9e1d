// The operations that failed or never finished, and the calls that never returned.
#pragma once

#include "core/analysis/model/model.h"

namespace xferprof {

struct Troubles {
  Remarks unfinished;  // the one that the host waited for comes first
  Remarks failed;
  int64_t others = 0;  // that are not listed
};

Troubles troubles_of(const Model& model);

}  // namespace xferprof
