// The door into a handler for an extension's function, which the host looks up and then calls by pointer.
#pragma once

#include "opencl_hooks/doors.h"

namespace xferprof::opencl_hooks {

struct Extension {
  const char* name;
  // What the host is to call in place of a driver's function; null if there is no room for another driver.
  void* (*replacement_for)(void* real);
};

// Each driver has its own function, and oneAPI loads several. So there are several copies of a door, each for
// one of them.
template <auto Handler, class Signature>
struct ExtensionDoors;

template <auto Handler, class Result, class... Arguments>
struct ExtensionDoors<Handler, Result (*)(Arguments...)> {
  using Real = Result (*)(Arguments...);
  static constexpr size_t kDrivers = 4;
  static inline std::atomic<void*> reals[kDrivers];

  template <size_t kDriver>
  static Result door(Arguments... arguments) {
    const Scope scope(Api::opencl);
    const auto real = reinterpret_cast<Real>(reals[kDriver].load(std::memory_order_relaxed));
    return scope.nested() ? real(arguments...) : Handler(scope, real, arguments...);
  }

  static void* replacement_for(void* real) {
    constexpr Real kDoors[kDrivers] = {door<0>, door<1>, door<2>, door<3>};
    for (size_t i = 0; i < kDrivers; ++i)
      if (void* known = nullptr; reals[i].compare_exchange_strong(known, real) || known == real)
        return reinterpret_cast<void*>(kDoors[i]);
    return nullptr;
  }
};

}  // namespace xferprof::opencl_hooks

#define TYPED_EXTENSION_HOOK(name, Signature, ...)              \
  [[gnu::used, gnu::section("xferprof_extensions"),             \
    gnu::aligned(sizeof(void*))]] Extension name##Extension = { \
      #name, ExtensionDoors<__VA_ARGS__, Signature>::replacement_for}
#define EXTENSION_HOOK(name, ...) TYPED_EXTENSION_HOOK(name, name##_fn, __VA_ARGS__)
