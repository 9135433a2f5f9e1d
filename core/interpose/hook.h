// Declares hooks. A hook is bound by rewriting the slots through which loaded objects call the function, so
// the capture library exports none of them, and a function that a runtime lacks stays lacking.
#pragma once

#include <atomic>
#include <cstdint>

namespace xferprof::interpose {

// Whose calls go to a hook. AMD's own profiler is never among them.
enum class Callers : uintptr_t { all, outside_xrt, python_bridges };

struct Hook {
  const char* symbol;
  void* replacement;
  std::atomic<void*>* real;
  Callers callers;
};

// Makes an address a constant, so that the table below needs no constructor.
template <auto Replacement>
inline constexpr auto kAddress = Replacement;

template <auto Replacement>
inline std::atomic<void*> real_address{nullptr};

// The function that a replacement stands for.
template <auto Replacement>
auto real() {
  return reinterpret_cast<decltype(Replacement)>(real_address<Replacement>.load(std::memory_order_relaxed));
}

// The first definition of a symbol among the loaded objects, or null. Unlike dlsym it sees objects that were
// loaded privately, and leaves dlerror alone.
void* find_symbol(const char* symbol);

// The definition of a symbol in the object that holds `address`, or null.
void* find_symbol_beside(const void* address, const char* symbol);

// A function of the runtime that hooks call, found on first use.
template <class Function>
class Import {
 public:
  explicit constexpr Import(const char* symbol) : symbol_(symbol) {}

  // Null if the runtime lacks it. Ask only once the runtime is loaded.
  Function* get() {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr) {
      address = find_symbol(symbol_);
      if (address == nullptr) address = this;  // stands for "looked for in vain"
      address_.store(address, std::memory_order_relaxed);
    }
    return address == this ? nullptr : reinterpret_cast<Function*>(address);
  }

 private:
  const char* symbol_;
  std::atomic<void*> address_{nullptr};
};

}  // namespace xferprof::interpose

// The table is a section, and so complete before any constructor has run. A C++ constructor's complete form
// (C1) stands for its base form too.
#define XFERPROF_HOOK_FOR(callers, replacement, symbol) \
  XFERPROF_HOOK_(__COUNTER__, callers, replacement, symbol)
#define XFERPROF_HOOK(replacement, symbol) XFERPROF_HOOK_FOR(all, replacement, symbol)
#define XFERPROF_HOOK_(number, ...) XFERPROF_HOOK__(number, __VA_ARGS__)
#define XFERPROF_HOOK__(number, callers, replacement, symbol)                          \
  [[gnu::used, gnu::section("xferprof_hooks"),                                         \
    gnu::aligned(sizeof(void*))]] static ::xferprof::interpose::Hook hook_##number = { \
      symbol, reinterpret_cast<void*>(::xferprof::interpose::kAddress<&replacement>),  \
      &::xferprof::interpose::real_address<&replacement>, ::xferprof::interpose::Callers::callers}
