// The looking up of extensions' functions, and the commands that are not recorded.
#include "opencl_hooks/extensions.h"

#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/capture/unrecorded.h"
#include "core/interpose/binder.h"

extern "C" {
[[gnu::visibility("hidden")]] extern xferprof::opencl_hooks::Extension __start_xferprof_extensions[];
[[gnu::visibility("hidden")]] extern xferprof::opencl_hooks::Extension __stop_xferprof_extensions[];
}

namespace xferprof::opencl_hooks {
namespace {

const Extension* extension_named(std::string_view name) {
  const Extension* found = std::find_if(+__start_xferprof_extensions, +__stop_xferprof_extensions,
                                        [&](const Extension& extension) { return extension.name == name; });
  return found != __stop_xferprof_extensions ? found : nullptr;
}

// By OpenCL's naming, and so also for extensions that do not exist yet. Streams are XRT's, and pipes Intel's.
bool moves_data_or_starts_work(std::string_view name) {
  if (name == "clCommandBarrierWithWaitListKHR") return false;
  for (const char* prefix : {"clEnqueue", "clCommand", "clUpdateMutableCommands", "clReadStream",
                             "clWriteStream", "clReadPipe", "clWritePipe", "clMapHostPipe"})
    if (name.rfind(prefix, 0) == 0) return true;
  return false;
}

// A driver's function that has no handler. `name` and `real` are set once, under objects_lock.
struct Stranger {
  char name[96];
  void* real;
  Unrecorded entry;
};
constexpr size_t kMostStrangers = 64;
Stranger strangers[kMostStrangers];

uintptr_t call_stranger(Stranger& stranger, XFERPROF_ANY_PARAMETERS) {
  stranger.entry.called(stranger.name);
  return reinterpret_cast<uintptr_t (*)(XFERPROF_ANY_PARAMETERS)>(stranger.real)(XFERPROF_ANY_ARGUMENTS);
}

template <size_t kIndex>
uintptr_t strangers_door(XFERPROF_ANY_PARAMETERS) {
  return call_stranger(strangers[kIndex], XFERPROF_ANY_ARGUMENTS);
}

template <size_t... kIndex>
void* strangers_door_at(size_t index, std::index_sequence<kIndex...>) {
  static constexpr decltype(&strangers_door<0>) kDoors[] = {strangers_door<kIndex>...};
  return reinterpret_cast<void*>(kDoors[index]);
}

void* watch_stranger(const char* name, void* real) {
  size_t index = 0;
  {
    const Locked locked(objects_lock);
    while (index < kMostStrangers && strangers[index].real != nullptr && strangers[index].real != real)
      ++index;
    if (index < kMostStrangers && std::exchange(strangers[index].real, real) == nullptr)
      std::string_view(name).copy(strangers[index].name, sizeof strangers[index].name - 1);
  }
  if (index == kMostStrangers) {
    Unrecorded().looked_up(name);
    return real;
  }
  strangers[index].entry.looked_up(name);
  return strangers_door_at(index, std::make_index_sequence<kMostStrangers>());
}

void* replacement_for_extension(const char* name, void* real) {
  if (name == nullptr || real == nullptr) return real;
  const Extension* extension = extension_named(name);
  if (void* door = extension != nullptr ? extension->replacement_for(real) : nullptr) return door;
  return moves_data_or_starts_work(name) ? watch_stranger(name, real) : real;
}

void* look_up_on_platform(const Scope&, CL_REAL(clGetExtensionFunctionAddressForPlatform) real,
                          cl_platform_id platform, const char* name) {
  return replacement_for_extension(name, real(platform, name));
}
OPENCL_HOOK(clGetExtensionFunctionAddressForPlatform, look_up_on_platform);

void* look_up_anywhere(const Scope&, CL_REAL(clGetExtensionFunctionAddress) real, const char* name) {
  return replacement_for_extension(name, real(name));
}
OPENCL_HOOK(clGetExtensionFunctionAddress, look_up_anywhere);

// Those that a loader has itself.
constexpr const char* kUnrecordedCommands[] = {"clEnqueueNativeKernel", "clEnqueueAcquireGLObjects",
                                               "clEnqueueReleaseGLObjects", "clEnqueueAcquireEGLObjectsKHR",
                                               "clEnqueueReleaseEGLObjectsKHR"};

constexpr size_t place_among_unrecorded(std::string_view name) {
  size_t place = 0;
  while (name != kUnrecordedCommands[place]) ++place;
  return place;
}

template <size_t kPlace, class... Arguments>
cl_int pass_command_on(const Scope&, cl_int (*real)(Arguments...), Arguments... arguments) {
  static Unrecorded entry;
  entry.called(kUnrecordedCommands[kPlace]);
  return real(arguments...);
}

template <size_t kPlace, class... Arguments>
constexpr auto passing_on(cl_int (*)(Arguments...)) {
  return &pass_command_on<kPlace, Arguments...>;
}

#define UNRECORDED_COMMAND(name) \
  OPENCL_HOOK(name, passing_on<place_among_unrecorded(#name)>(static_cast<CL_REAL(name)>(nullptr)))
UNRECORDED_COMMAND(clEnqueueNativeKernel);
UNRECORDED_COMMAND(clEnqueueAcquireGLObjects);
UNRECORDED_COMMAND(clEnqueueReleaseGLObjects);
UNRECORDED_COMMAND(clEnqueueAcquireEGLObjectsKHR);
UNRECORDED_COMMAND(clEnqueueReleaseEGLObjectsKHR);

}  // namespace

extern "C" [[gnu::visibility("default")]] Coverage xferprof_capture_opencl_coverage(const char* name) {
  if (std::count(std::begin(kUnrecordedCommands), std::end(kUnrecordedCommands), std::string_view(name)) != 0)
    return Coverage::reported;
  if (interpose::is_hooked(name) || extension_named(name) != nullptr) return Coverage::recorded;
  return moves_data_or_starts_work(name) ? Coverage::reported_if_looked_up : Coverage::none;
}

}  // namespace xferprof::opencl_hooks
