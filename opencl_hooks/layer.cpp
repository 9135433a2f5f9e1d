// The entry points by which a loader makes the capture library one of its layers.
#include "opencl_hooks/doors.h"

// After the OpenCL version has been chosen.
#include <CL/cl_layer.h>

extern "C" {
[[gnu::visibility("hidden")]] extern xferprof::opencl_hooks::LayerEntry __start_xferprof_layer[];
[[gnu::visibility("hidden")]] extern xferprof::opencl_hooks::LayerEntry __stop_xferprof_layer[];
}

namespace xferprof::opencl_hooks {
namespace {

std::atomic<bool> layer_taken{false};

cl_int init_layer(cl_uint entries, const cl_icd_dispatch* below, cl_uint* entries_ret,
                  const cl_icd_dispatch** layer_ret) {
  static cl_icd_dispatch layer;
  // There is one table, so a second loader in the process goes without. Its callers reach the bound hooks.
  if (below == nullptr || entries_ret == nullptr || layer_ret == nullptr || layer_taken.exchange(true))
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

}  // namespace
}  // namespace xferprof::opencl_hooks

extern "C" {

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
  return xferprof::opencl_hooks::init_layer(entries, below, entries_ret, layer_ret);
}

// Later loaders ask for this form, and Khronos' passes over a layer that lacks it. No property is defined
// yet.
[[gnu::visibility("default")]] cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* below,
                                                                cl_uint* entries_ret,
                                                                const cl_icd_dispatch** layer_ret,
                                                                const cl_properties*) {
  return xferprof::opencl_hooks::init_layer(entries, below, entries_ret, layer_ret);
}

// The loader is going, and may be loaded again.
[[gnu::visibility("default")]] cl_int clDeinitLayer() {
  xferprof::opencl_hooks::layer_taken = false;
  return CL_SUCCESS;
}

}  // extern "C"
