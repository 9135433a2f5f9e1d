// A runtime that is loaded only when it is needed, so that xferprof builds and runs without it.
#pragma once

#include <dlfcn.h>

#include <string>

#include "core/common/error.h"

namespace xferprof {

// It is never unloaded: a driver's threads outlive its objects.
class RuntimeLibrary {
 public:
  RuntimeLibrary(const char* name, const char* advice)
      : name_(name), handle_(dlopen(name, RTLD_NOW | RTLD_GLOBAL)) {
    if (handle_ == nullptr) fail("cannot load {}: {}", dlerror(), advice);
  }

  template <class Function>
  Function* function(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) fail("{} has no function {}, which a calibration needs", name_, name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* name_;
  void* handle_;
};

}  // namespace xferprof
