// Any bytes give metadata whose streams join CUs that exist.
#include <cstdlib>

#include "core/ingest/xclbin.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto metadata = xferprof::ingest::read_xclbin({reinterpret_cast<const char*>(data), size});
  for (const auto& [from, to] : metadata.streams) {
    if (from >= metadata.cus.size() || to >= metadata.cus.size()) std::abort();
  }
  return 0;
}
