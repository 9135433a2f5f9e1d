// xrt::kernel, xrt::run and xrt::mailbox.
#include <functional>

#include "core/capture/locks.h"
#include "xrt_hooks/attached.h"
#include "xrt_hooks/opening.h"
#include "xrt_hooks/xrt_buffers.h"
#include "xrt_hooks/xrt_runs.h"

namespace xferprof::xrt_hooks {
namespace {

Function open_kernel("xrt::kernel", Api::xrt, Role::setup);

enum class KernelOn { device, xcl_handle, context };

bool is_on_device(const XclbinInfo* xclbin, const DeviceInfo* device) {
  const Locked locked(objects_lock);
  return xclbin != nullptr && device != nullptr && device->xclbin != nullptr &&
         device->xclbin->uuid == xclbin->uuid;
}

// The name is the argument at kNameAt, counted after the owner.
template <int kTag, KernelOn kOn, int kNameAt>
void* construct_kernel(Object* self, void* owner, void* a, void* b, Word c) {
  const Scope scope(Api::xrt);
  const auto* object = static_cast<const Object*>(owner);
  DeviceInfo* device = kOn == KernelOn::device    ? device_of(*object)
                       : kOn == KernelOn::context ? device_of_context(*object)
                                                  : device_for(key_of(owner), Api::xrt);
  // Given no context it makes its own, and that loads an xclbin that had only been registered.
  const bool may_load = kOn != KernelOn::context && is_since_2_14();
  Loading loading(may_load ? device : nullptr);
  Call call(scope, open_kernel);
  real<construct_kernel<kTag, kOn, kNameAt>>()(self, owner, a, b, c);
  call.returned();
  const auto xclbin = xclbin_of_kernel(*self);
  loading.loaded(scope, call, is_on_device(xclbin.get(), device) ? nullptr : xclbin);
  if (const KernelPointer kernel =
          kernel_made(*self, device, *static_cast<const std::string*>(kNameAt == 0 ? a : b)))
    guarded([&] {
      kernel->context = NpuContext::of(device, kOn == KernelOn::context ? object : nullptr, xclbin);
    });
  if (scope) watcher::expect_runs();
  return self;
}
#define KERNEL_CONSTRUCTOR(on, name_at, symbol) \
  XFERPROF_HOOK((construct_kernel<__LINE__, KernelOn::on, name_at>), symbol)
KERNEL_CONSTRUCTOR(device, 1, "_ZN3xrt6kernelC1ERKNS_6deviceERKNS_4uuidE" XRT_STRING "NS0_14cu_access_modeE");
KERNEL_CONSTRUCTOR(device, 1, "_ZN3xrt6kernelC1ERKNS_6deviceERKNS_4uuidE" XRT_STRING "b");
KERNEL_CONSTRUCTOR(xcl_handle, 1, "_ZN3xrt6kernelC1EPvRKNS_4uuidE" XRT_STRING "NS0_14cu_access_modeE");
KERNEL_CONSTRUCTOR(context, 0, "_ZN3xrt6kernelC1ERKNS_10hw_contextE" XRT_STRING);
KERNEL_CONSTRUCTOR(context, 0, "_ZN3xrt3ext6kernelC1ERKNS_10hw_contextE" XRT_STRING);
KERNEL_CONSTRUCTOR(context, 1, "_ZN3xrt3ext6kernelC1ERKNS_10hw_contextERKNS_6moduleE" XRT_STRING);

void* construct_run(Object* self, const Object* kernel) {
  const Scope scope(Api::xrt);
  real<construct_run>()(self, kernel);
  if (RunInfo* info = run_of(*self)) run_made(*info, *self, kernel_of(*kernel));
  return self;
}
XFERPROF_HOOK(construct_run, "_ZN3xrt3runC1ERKNS_6kernelE");

// XRT's OpenCL starts a clone for each command, and clones of that for further work groups.
Object clone_run(const Object& original) {
  Object clone = real<clone_run>()(original);
  const RunInfo* from = run_of(original);
  if (RunInfo* info = from != nullptr ? run_of(clone) : nullptr) {
    info->kernel = from->kernel;
    info->command = from->command != Op::none ? from->command : this_thread.command;
    info->ever_started = false;
    guarded([&] { info->arguments = from->arguments; });
  }
  return clone;
}
XFERPROF_HOOK(clone_run, "_ZN8xrt_core10kernel_int5cloneERKN3xrt3runE");

template <int kTag>
void set_buffer_argument(const Object* run, int index, const Object* bo) {
  real<set_buffer_argument<kTag>>()(run, index, bo);
  if (RunInfo* info = run_of(*run)) info->arguments.set(index, buffer_of(*bo));
}
XFERPROF_HOOK(set_buffer_argument<0>, "_ZN3xrt3run16set_arg_at_indexEiRKNS_2boE");
XFERPROF_HOOK(set_buffer_argument<1>, "_ZN3xrt3run19update_arg_at_indexEiRKNS_2boE");

// An address may take a buffer's place. Ingest finds it among the registers.
void set_value_argument(const Object* run, int index, const void* value, size_t bytes) {
  real<set_value_argument>()(run, index, value, bytes);
  if (RunInfo* info = Attached<RunInfo>::find(*run)) info->arguments.set(index, nullptr);
}
XFERPROF_HOOK(set_value_argument, "_ZN3xrt3run16set_arg_at_indexEiPKv" XRT_SIZE);

Function start_function("xrt::run::start", Api::xrt, Role::start);

void start_run(const Object* run) {
  const Scope scope(Api::xrt);
  RunInfo* info = run_of(*run);
  const Object copy =
      info != nullptr && info->has_callback ? *run : nullptr;  // a callback may destroy the caller's
  const Object& keep = copy != nullptr ? copy : *run;
  Call call(scope, start_function);
  Starting starting(scope, info, keep, call.time_ns());
  real<start_run>()(run);
  call.returned();
  starting.started(keep, call.time_ns());
}
XFERPROF_HOOK(start_run, "_ZN3xrt3run5startEv");

void start_run_repeatedly(const Object* run, const unsigned* iterations) {
  const Scope scope(Api::xrt);
  Object keep = *run;
  Call call(scope, start_function);
  Starting starting(scope, run_of(keep), keep, call.time_ns(), *iterations == 1 ? 0 : Run::kContinuous,
                    *iterations);
  real<start_run_repeatedly>()(run, iterations);
  call.returned();
  starting.started(keep, call.time_ns());
}
XFERPROF_HOOK(start_run_repeatedly, "_ZN3xrt3run5startERKNS_9autostartE");

// The four functions that return when the run has ended. Those without a timeout or a result ignore the word.
constexpr const char* kWaitNames[] = {"xrt::run::wait", "xrt::run::wait2", "xrt::run::abort",
                                      "xrt::run::stop"};

template <int kWhich>
int wait_run(const Object* run, Word timeout) {
  static Function function(kWaitNames[kWhich], Api::xrt, Role::wait);
  const Scope scope(Api::xrt);
  return wait_for_run(scope, function, run_of(*run), [&] {
    const int result = real<wait_run<kWhich>>()(run, timeout);
    return kWhich == 3 ? 0 : result;
  });
}
XFERPROF_HOOK(wait_run<0>, "_ZNK3xrt3run4waitERK" XRT_MILLISECONDS);
XFERPROF_HOOK(wait_run<1>, "_ZNK3xrt3run5wait2ERK" XRT_MILLISECONDS);
XFERPROF_HOOK(wait_run<2>, "_ZN3xrt3run5abortEv");
XFERPROF_HOOK(wait_run<3>, "_ZN3xrt3run4stopEv");

int state_of_run(const Object* run) {
  static Function function("xrt::run::state", Api::xrt, Role::poll);
  const Scope scope(Api::xrt);
  return poll_run(scope, function, run_of(*run), [&] { return real<state_of_run>()(run); });
}
XFERPROF_HOOK(state_of_run, "_ZNK3xrt3run5stateEv");

using RunCallback = std::function<void(const void*, int, void*)>;

// The program's own callback is wrapped. One of ours would change how XRT runs the command.
void add_run_callback(const Object* run, int state, RunCallback callback, void* data) {
  bool is_programs = true;
  {
    const Scope scope(Api::xrt);
    is_programs = !scope.caller().is_opencl_on_xrt;
  }
  if (RunInfo* info = run_of(*run)) info->has_callback = true;
  if (callback)
    guarded([&] {
      callback = RunCallback(
          [info = run_of(*run), is_programs, inner = callback](const void* key, int ended, void* user) {
            const InCallback in_callback(info, is_programs);
            inner(key, ended, user);
          });
    });
  real<add_run_callback>()(run, state, std::move(callback), data);
}
XFERPROF_HOOK(add_run_callback, "_ZN3xrt3run12add_callbackE13ert_cmd_stateSt8functionIFvPKvS1_PvEES5_");

void* construct_mailbox(void* self, const Object* run) {
  real<construct_mailbox>()(self, run);
  if (RunInfo* info = run_of(*run)) info->has_mailbox = true;
  return self;
}
XFERPROF_HOOK(construct_mailbox, "_ZN3xrt7mailboxC1ERKNS_3runE");

template <bool kWrites>
void use_mailbox(void* mailbox) {
  static Function function(kWrites ? "xrt::mailbox::write" : "xrt::mailbox::read", Api::xrt, Role::mailbox);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  real<use_mailbox<kWrites>>()(mailbox);
  call.returned();
}
XFERPROF_HOOK(use_mailbox<true>, "_ZN3xrt7mailbox5writeEv");
XFERPROF_HOOK(use_mailbox<false>, "_ZN3xrt7mailbox4readEv");

// Its task's calls reach the hooks by themselves, on the queue's thread.
void add_queue_task(void* queue, void* task) {
  static Function function("xrt::queue::enqueue", Api::xrt, Role::other);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  real<add_queue_task>()(queue, task);
  call.returned();
}
XFERPROF_HOOK(add_queue_task, "_ZN3xrt5queue8add_taskEONS0_4taskE");

}  // namespace
}  // namespace xferprof::xrt_hooks
