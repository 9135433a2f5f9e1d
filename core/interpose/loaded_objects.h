// The objects that are loaded into this process.
#pragma once

#include "core/interpose/elf_object.h"

namespace xferprof::interpose {

// Visits them in the order of loading, until `visit` returns true. While the loader's lock is trusted, none
// comes or goes meanwhile.
void for_each_object(const std::function<bool(const ElfObject&)>& visit);

// After a fork, the lock on the loader's list may be held for ever by a thread that the child lacks. The list
// is read without it until the child has loaded something, which shows that it is free.
void trust_loaders_lock(bool trusted);
// False if the unwinder would take that lock while it is not trusted, as it does before glibc 2.35 and
// GCC 12.
bool is_unwinding_safe();

}  // namespace xferprof::interpose
