// Chooses which of the user's frames a report names for a call.
#pragma once

#include "core/store/catalog.h"

namespace xferprof {

// Gives each site the file, line and function of its innermost frame that is no wrapper's, and in whose file
// or function no pattern of `skip` matches. A wrapper is a small function that is called from several lines,
// or one that shares its file with such a function and is called from another file.
void look_past_wrappers(Catalog& catalog, const std::vector<std::string>& skip);

}  // namespace xferprof
