// What the functions that XRT's profiler names do.
#pragma once

#include "core/import/vendor_run.h"

namespace xferprof {

// The role of each text of the run, were it a function's name; by the text's number.
std::vector<CallRole> roles_of_names(const Catalog& catalog);

}  // namespace xferprof
