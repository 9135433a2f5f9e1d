// Gives hooks to those who look functions up by name, as ctypes does.
#include <dlfcn.h>

#include "core/interpose/binder.h"
#include "core/interpose/hook.h"

namespace xferprof::interpose {
namespace {

void* look_up(void* handle, const char* symbol);

// Null if the look-up is none of ours. With RTLD_NEXT the caller is an interposer in search of the real
// thing.
[[gnu::noinline]] void* look_up_hooked(void* handle, const char* symbol) {
  if (handle == RTLD_NEXT || !is_hooked(symbol)) return nullptr;
  return replacement_for(symbol, real<look_up>()(handle, symbol));
}

void* look_up(void* handle, const char* symbol) {
  if (void* address = look_up_hooked(handle, symbol)) return address;
  // A jump, not a call: dlsym takes the meaning of RTLD_NEXT and RTLD_DEFAULT from its return address.
  return real<look_up>()(handle, symbol);
}

XFERPROF_HOOK_FOR(outside_xrt, look_up, "dlsym");

}  // namespace
}  // namespace xferprof::interpose
