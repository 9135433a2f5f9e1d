#include "core/interpose/binder.h"

#include <dlfcn.h>

#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "core/interpose/hook.h"
#include "core/interpose/loaded_objects.h"

extern "C" {
[[gnu::visibility("hidden")]] extern xferprof::interpose::Hook __start_xferprof_hooks[];
[[gnu::visibility("hidden")]] extern xferprof::interpose::Hook __stop_xferprof_hooks[];
}

namespace xferprof::interpose {
namespace {

struct HookIndex {
  HookIndex() {
    for (const Hook* hook = __start_xferprof_hooks; hook != __stop_xferprof_hooks; ++hook) {
      by_symbol.emplace(hook->symbol, hook);
      if (const size_t at = std::string_view(hook->symbol).find("C1E"); at != std::string_view::npos)
        by_symbol.emplace(base_constructors.emplace_back(hook->symbol).replace(at, 2, "C2"), hook);
    }
  }
  std::unordered_map<std::string_view, const Hook*> by_symbol;
  std::deque<std::string> base_constructors;
};

const Hook* hook_for(const char* symbol) {
  static const auto* const index = new HookIndex;
  const auto found = index->by_symbol.find(symbol);
  return found == index->by_symbol.end() ? nullptr : found->second;
}

// A hook stands for one function. Where two libraries define its symbol, the first to be used has it.
bool claim(const Hook& hook, void* address) {
  void* known = nullptr;
  return address != nullptr && address != hook.replacement &&
         (hook.real->compare_exchange_strong(known, address) || known == address);
}

bool is_in_xrt(const void* address) {
  bool found = false;
  for_each_object(
      [&](const ElfObject& object) { return found = object.contains(address) && object.is_xrt(); });
  return found;
}

void bind_object(const ElfObject& object) {
  if (object.contains(__start_xferprof_hooks) || object.is_named({"libxdp_"})) return;
  const bool in_xrt = object.is_xrt();
  const bool bridge = object.is_named({"_ctypes.", "_cffi_backend.", "pyxrt.", "_cl.", "MPI."});
  const auto bind = [&](const char* symbol, void** slot) {
    const Hook* hook = hook_for(symbol);
    if (hook == nullptr || (in_xrt && hook->callers == Callers::outside_xrt)) return;
    if (!bridge && hook->callers == Callers::python_bridges) return;
    void* target = __atomic_load_n(slot, __ATOMIC_RELAXED);
    // A slot that is bound lazily still points into its own object's stubs.
    if (object.contains(target)) target = find_symbol(symbol);
    // An inline function calls hooked ones, unless it is XRT's copy that runs.
    if (object.find_function(symbol) != nullptr && !is_in_xrt(target)) return;
    if (claim(*hook, target)) object.store(slot, hook->replacement);
  };
  object.for_each_import(bind, !in_xrt);
}

void forget_unloaded_functions() {
  for (const Hook* hook = __start_xferprof_hooks; hook != __stop_xferprof_hooks; ++hook) {
    void* address = hook->real->load();
    if (address == nullptr) continue;
    bool loaded = false;
    // Another library may have taken the place of the one that went.
    for_each_object([&](const ElfObject& object) {
      return loaded = object.contains(address) && object.find_function(hook->symbol) != nullptr;
    });
    if (!loaded && find_symbol(hook->symbol) != address) hook->real->store(nullptr);
  }
}

struct LoaderCounts {
  unsigned long long loads = 0;
  unsigned long long unloads = 0;
};

LoaderCounts loader_counts() {
  LoaderCounts counts;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        *static_cast<LoaderCounts*>(data) = {info->dlpi_adds, info->dlpi_subs};
        return 1;
      },
      &counts);
  return counts;
}

// Called with the loader's list locked, which also guards the state here.
Change bind_new_objects(const LoaderCounts& counts) {
  static LoaderCounts bound_at;
  static auto* const bound = new std::unordered_set<const void*>;
  const Change change{counts.loads != bound_at.loads, counts.unloads != bound_at.unloads};
  bound_at = counts;
  if (change.unloaded) {
    bound->clear();
    forget_unloaded_functions();
  }
  if (change.loaded || change.unloaded)
    for_each_object([](const ElfObject& object) {
      if (bound->insert(object.path()).second) bind_object(object);
      return false;
    });
  return change;
}

}  // namespace

Change bind_loaded_objects() {
  trust_loaders_lock(true);
  Change change;
  // An object that another thread is loading is listed before it is relocated, and must not be touched then.
  // dladdr waits for such a load to end, and the count shows whether another has begun since.
  for (bool settled = false; !settled;) {
    const LoaderCounts before = loader_counts();
    Dl_info ignored;
    dladdr(__start_xferprof_hooks, &ignored);
    for_each_object([&](const ElfObject&) {
      const LoaderCounts counts = loader_counts();
      settled = counts.loads == before.loads;
      if (settled) change = bind_new_objects(counts);
      return true;
    });
  }
  return change;
}

void* replacement_for(const char* symbol, void* address) {
  const Hook* hook = hook_for(symbol);
  return hook != nullptr && claim(*hook, address) ? hook->replacement : address;
}

bool is_hooked(const char* symbol) { return hook_for(symbol) != nullptr; }

}  // namespace xferprof::interpose
