// The two ways into a handler: the layer's table, and the binding of a function's symbol. A handler takes the
// real function as its first argument. Where a call passes both, the nesting guard lets the second through.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include "core/capture/scope.h"
#include "core/interpose/hook.h"

namespace xferprof::opencl_hooks {

using namespace capture;

// The driver's own functions for an object. Calls through them pass no layer and no hook.
template <class Handle>
const cl_icd_dispatch& driver_of(Handle handle) {
  return **reinterpret_cast<const cl_icd_dispatch* const*>(handle);
}

struct LayerEntry {
  size_t offset_bytes;  // in cl_icd_dispatch
  void* replacement;
};
// What lies below the layer.
inline cl_icd_dispatch next_layer;

template <auto Handler, size_t kOffsetBytes, class Signature>
struct Doors;

template <auto Handler, size_t kOffsetBytes, class Result, class... Arguments>
struct Doors<Handler, kOffsetBytes, Result (*)(Arguments...)> {
  using Real = Result (*)(Arguments...);

  static Result bound(Arguments... arguments) {
    const Scope scope(Api::opencl);
    const Real real = interpose::real<bound>();
    return scope.nested() ? real(arguments...) : Handler(scope, real, arguments...);
  }

  static Result layered(Arguments... arguments) {
    const Scope scope(Api::opencl);
    const Real real =
        *reinterpret_cast<const Real*>(reinterpret_cast<const char*>(&next_layer) + kOffsetBytes);
    return scope.nested() ? real(arguments...) : Handler(scope, real, arguments...);
  }
};

}  // namespace xferprof::opencl_hooks

// The type of an OpenCL function.
#define CL_REAL(name) decltype(cl_icd_dispatch::name)

#define OPENCL_HOOK(name, ...)                                                                          \
  using name##Doors = Doors<__VA_ARGS__, offsetof(cl_icd_dispatch, name), CL_REAL(name)>;               \
  XFERPROF_HOOK_FOR(outside_xrt, name##Doors::bound, #name);                                            \
  [[gnu::used, gnu::section("xferprof_layer"), gnu::aligned(sizeof(void*))]] LayerEntry name##Entry = { \
      offsetof(cl_icd_dispatch, name), reinterpret_cast<void*>(&name##Doors::layered)}
