// The entry points by which a loader makes the capture library one of its layers.
#include "opencl_hooks/doors.h"

// After the OpenCL version has been chosen.
#include <CL/cl_layer.h>

using xferprof::opencl_hooks::LayerEntry;
using xferprof::opencl_hooks::next_layer;

extern "C" {

[[gnu::visibility("hidden")]] extern LayerEntry __start_xferprof_layer[];
[[gnu::visibility("hidden")]] extern LayerEntry __stop_xferprof_layer[];

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value,
                                                     size_t* size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version)) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (size_ret != nullptr) *size_ret = sizeof version;
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* below,
                                                  cl_uint* entries_ret, const cl_icd_dispatch** layer_ret) {
  static cl_icd_dispatch layer;
  static std::atomic<bool> taken{false};
  // There is one table, so a second loader in the process goes without. Its callers reach the bound hooks.
  if (below == nullptr || entries_ret == nullptr || layer_ret == nullptr || taken.exchange(true))
    return CL_INVALID_VALUE;
  const size_t bytes = std::min(entries * sizeof(void*), sizeof layer);
  std::memcpy(&next_layer, below, bytes);
  layer = next_layer;
  for (const LayerEntry* entry = __start_xferprof_layer; entry != __stop_xferprof_layer; ++entry) {
    auto** slot = reinterpret_cast<void**>(reinterpret_cast<char*>(&layer) + entry->offset_bytes);
    if (*slot != nullptr) *slot = entry->replacement;
  }
  *entries_ret = bytes / sizeof(void*);
  *layer_ret = &layer;
  return CL_SUCCESS;
}

}  // extern "C"
