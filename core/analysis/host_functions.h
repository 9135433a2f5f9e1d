// The functions of sampled stacks, by the names under which users know them.
#pragma once

#include "core/store/catalog.h"

namespace xferprof {

// "codec::decode" for "codec::decode(int const*) const [clone .isra.0]".
std::string plain_function_name(std::string name);

// For each site, by its number: whether it or one of its callers is this function. The name may lack its
// namespaces and classes.
std::vector<bool> stacks_within(const Catalog& catalog, const std::string& function);

}  // namespace xferprof
