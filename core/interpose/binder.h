// Binds the hooks into the process.
#pragma once

#include <cstdint>

namespace xferprof::interpose {

struct Change {
  bool loaded = false;    // objects have come since the last call
  bool unloaded = false;  // or gone
};

// Redirects the imports of every object that has not been bound yet. Call it whenever one may have been
// loaded.
Change bind_loaded_objects();

// What to call in place of `address`, which is what `symbol` resolved to: its hook, or else itself.
void* replacement_for(const char* symbol, void* address);
bool is_hooked(const char* symbol);

}  // namespace xferprof::interpose
