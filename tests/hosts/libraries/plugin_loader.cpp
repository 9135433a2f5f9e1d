// Loads a plugin that only its own $ORIGIN finds, and checks that dlsym and dlerror mean what they always
// did.
#include <dlfcn.h>

#include "tests/hosts/host.h"

int main() {
  void* plugin = dlopen("libplugin.so", RTLD_NOW | RTLD_LOCAL);
  REQUIRE(plugin != nullptr && dlerror() == nullptr);
  reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_work"))();
  // Preloaded libraries come next after the program. Asked from within the profiler, "next" would pass over
  // them.
  REQUIRE(dlsym(RTLD_NEXT, "clInitLayer") == dlsym(RTLD_DEFAULT, "clInitLayer"));
  REQUIRE(dlsym(plugin, "xrtGraphOpenShared_missing") == nullptr && dlerror() != nullptr);
  REQUIRE(dlsym(RTLD_DEFAULT, "xclSyncBO_missing") == nullptr && dlsym(RTLD_DEFAULT, "clFinish") == nullptr);
  return 0;
}
