// The C API's kernels and runs.
#include <cstdarg>

#include "core/capture/handle_map.h"
#include "xrt_hooks/opening.h"
#include "xrt_hooks/xrt_buffers.h"
#include "xrt_hooks/xrt_runs.h"

namespace xferprof::xrt_hooks {
namespace {

int c_close_run(void* handle);

struct CRun : RunInfo {
  CRun() = default;
  CRun(const CRun&) = delete;
  CRun& operator=(const CRun&) = delete;
  ~CRun() {
    if (close_later != nullptr) real<c_close_run>()(close_later);
  }
  void* close_later = nullptr;  // closed in flight: its packet must stay until it ends
};

HandleMap<KernelInfo> c_kernels;
HandleMap<CRun> c_runs;

template <bool kExclusive>
void* c_open_kernel(void* device, const void* uuid, const char* name) {
  static Function function(kExclusive ? "xrtPLKernelOpenExclusive" : "xrtPLKernelOpen", Api::xrt,
                           Role::setup);
  const Scope scope(Api::xrt);
  watcher::release_orphans();
  Call call(scope, function);
  void* handle = real<c_open_kernel<kExclusive>>()(device, uuid, name);
  call.returned(handle == nullptr);
  if (scope) watcher::expect_runs();
  if (handle != nullptr)
    c_kernels.make(handle, [&](KernelInfo& made) {
      made.core.device = device_of_c_handle(device);
      made.core.name = intern(name);
    });
  return handle;
}
XFERPROF_HOOK(c_open_kernel<false>, "xrtPLKernelOpen");
XFERPROF_HOOK(c_open_kernel<true>, "xrtPLKernelOpenExclusive");

int c_close_kernel(void* handle) {
  c_kernels.take(handle);
  return real<c_close_kernel>()(handle);
}
XFERPROF_HOOK(c_close_kernel, "xrtKernelClose");

std::shared_ptr<CRun> c_run_made(void* handle, void* kernel) {
  if (handle == nullptr) return nullptr;
  return c_runs.make(handle, [&](CRun& made) { run_made(made, borrow(handle), c_kernels.find(kernel)); });
}

void* c_open_run(void* kernel) {
  const Scope scope(Api::xrt);
  void* handle = real<c_open_run>()(kernel);
  c_run_made(handle, kernel);
  return handle;
}
XFERPROF_HOOK(c_open_run, "xrtRunOpen");

int c_close_run(void* handle) {
  const std::shared_ptr<CRun> run = c_runs.take(handle);
  if (run == nullptr || !watcher::is_in_flight(run->watch)) return real<c_close_run>()(handle);
  run->close_later = handle;
  return 0;
}
XFERPROF_HOOK(c_close_run, "xrtRunClose");

// XRT has no va_list forms, so a variadic call is passed on as the registers and stack words that it may have
// used. Where integers and floating-point numbers have registers of their own, the latter are taken first.
template <size_t kWords>
struct VariadicArguments {
  static constexpr size_t kReals = sizeof(void*) == 8 ? 8 : 0;
  std::array<double, kReals> reals{};
  std::array<Word, kWords> words{};

  __attribute__((no_sanitize("address"))) void take(va_list list, size_t count) {
    for (double& value : reals) value = va_arg(list, double);
    for (size_t i = 0; i < std::min(count, kWords); ++i) words[i] = va_arg(list, Word);
  }

  template <class Function, class... Named>
  auto pass_to(Function function, Named... named) const {
    return std::apply(
        [&](auto... real) {
          return std::apply([&](auto... word) { return function(named..., real..., word...); }, words);
        },
        reals);
  }
};

int c_set_argument(void* handle, int index, ...) {
  VariadicArguments<2> value;
  va_list list;
  va_start(list, index);
  value.take(list, value.words.size());
  va_end(list);
  const int result = value.pass_to(real<c_set_argument>(), handle, index);
  // A scalar that looks like a handle does no harm: ingest knows which arguments are buffers.
  if (const auto run = result == 0 ? c_runs.find(handle) : nullptr)
    run->arguments.set(index, buffer_of_c_handle(reinterpret_cast<void*>(value.words[0])));
  return result;
}
XFERPROF_HOOK(c_set_argument, "xrtRunSetArg");

int c_set_argument_value(void* handle, int index, const void* value, size_t bytes) {
  if (const auto run = c_runs.find(handle)) run->arguments.set(index, nullptr);
  return real<c_set_argument_value>()(handle, index, value, bytes);
}
XFERPROF_HOOK(c_set_argument_value, "_Z13xrtRunSetArgVPviPKv" XRT_SIZE);

// At most this many words are read from the caller's stack.
size_t argument_words(void* kernel) {
  struct HostVector {
    HostVector(HostVector&&) noexcept;
    ~HostVector() { host_delete(begin); }
    void **begin, **end, **capacity;
  };
  static Import<HostVector(const Object&)> get_arguments("_ZN8xrt_core10kernel_int8get_argsERKN3xrt6kernelE");
  size_t count = 32;
  if (c_kernels.find(kernel) != nullptr && get_arguments.get() != nullptr)
    guarded([&] {
      const HostVector arguments = get_arguments.get()(borrow(kernel));
      count = arguments.end - arguments.begin;
    });
  return sizeof(void*) == 8 ? count : 3 * count;  // two words and padding for a 64-bit value
}

void* c_run_kernel(void* kernel, ...) {
  static Function function("xrtKernelRun", Api::xrt, Role::start);
  const Scope scope(Api::xrt);
  const size_t count = argument_words(kernel);
  VariadicArguments<240> values;
  va_list list;
  va_start(list, kernel);
  values.take(list, count);
  va_end(list);
  Call call(scope, function);
  const int64_t submit_ns = call.time_ns();
  void* handle = values.pass_to(real<c_run_kernel>(), kernel);
  call.returned(handle == nullptr);
  const std::shared_ptr<CRun> run = c_run_made(handle, nullptr);
  if (run == nullptr) return handle;
  // Its arguments may have narrowed its CUs by now, so it says nothing of the kernel's.
  run->kernel = c_kernels.find(kernel);
  run->ever_started = true;
  for (size_t i = 0; i < std::min(count, values.words.size()); ++i)
    run->arguments.set(RunArgument::kAnyIndex, buffer_of_c_handle(reinterpret_cast<void*>(values.words[i])));
  const Object borrowed = borrow(handle);
  Starting(scope, run.get(), borrowed, submit_ns).started(run, submit_ns);
  return handle;
}
XFERPROF_HOOK(c_run_kernel, "xrtKernelRun");

int c_start_run(void* handle) {
  static Function function("xrtRunStart", Api::xrt, Role::start);
  const Scope scope(Api::xrt);
  const std::shared_ptr<CRun> run = c_runs.find(handle);
  const Object borrowed = borrow(handle);
  Call call(scope, function);
  Starting starting(scope, run.get(), borrowed, call.time_ns());
  const int result = real<c_start_run>()(handle);
  if (call.returned(result, result != 0) == 0) starting.started(run, call.time_ns());
  return result;
}
XFERPROF_HOOK(c_start_run, "xrtRunStart");

template <bool kTimed>
int c_wait_run(void* handle, unsigned timeout_ms) {
  static Function function(kTimed ? "xrtRunWaitFor" : "xrtRunWait", Api::xrt, Role::wait);
  const Scope scope(Api::xrt);
  const std::shared_ptr<CRun> run = c_runs.find(handle);
  return wait_for_run(scope, function, run.get(),
                      [&] { return real<c_wait_run<kTimed>>()(handle, timeout_ms); });
}
XFERPROF_HOOK(c_wait_run<false>, "xrtRunWait");
XFERPROF_HOOK(c_wait_run<true>, "xrtRunWaitFor");

int c_state_of_run(void* handle) {
  static Function function("xrtRunState", Api::xrt, Role::poll);
  const Scope scope(Api::xrt);
  const std::shared_ptr<CRun> run = c_runs.find(handle);
  return poll_run(scope, function, run.get(), [&] { return real<c_state_of_run>()(handle); });
}
XFERPROF_HOOK(c_state_of_run, "xrtRunState");

using CCallback = void (*)(void*, int, void*);

int c_set_callback(void* handle, int state, CCallback callback, void* data) {
  struct Wrapped {
    CCallback callback;
    void* data;
  };
  // XRT does not say when it drops a callback, so each distinct one is kept.
  static HandleMap<Wrapped, std::pair<void*, void*>> wrappers;
  const auto wrapped = wrappers.find_or_make({reinterpret_cast<void*>(callback), data}, [&](Wrapped& made) {
    made = {callback, data};
  });
  if (wrapped == nullptr || callback == nullptr) return real<c_set_callback>()(handle, state, callback, data);
  const CCallback wrapper = [](void* run_handle, int ended, void* context) {
    const auto* inner = static_cast<const Wrapped*>(context);
    const InCallback in_callback(c_runs.find(run_handle).get(), true);
    inner->callback(run_handle, ended, inner->data);
  };
  return real<c_set_callback>()(handle, state, wrapper, wrapped.get());
}
XFERPROF_HOOK(c_set_callback, "xrtRunSetCallback");

RegisterFunctions c_register_functions{{"xrtKernel register access", Api::xrt, Role::registers},
                                       {"xrtKernelWriteRegister", Api::xrt, Role::start},
                                       {"xrtKernelReadRegister", Api::xrt, Role::poll}};

int c_write_register(void* handle, uint32_t offset_bytes, uint32_t value) {
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const int result = real<c_write_register>()(handle, offset_bytes, value);
  if (const auto kernel = result == 0 ? c_kernels.find(handle) : nullptr)
    kernel->core.wrote(scope, c_register_functions, start_ns, offset_bytes, &value, 1);
  return result;
}
XFERPROF_HOOK(c_write_register, "xrtKernelWriteRegister");

int c_read_register(void* handle, uint32_t offset_bytes, uint32_t* value) {
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const int result = real<c_read_register>()(handle, offset_bytes, value);
  if (const auto kernel = result == 0 ? c_kernels.find(handle) : nullptr)
    kernel->core.read(scope, c_register_functions, start_ns, offset_bytes, *value);
  return result;
}
XFERPROF_HOOK(c_read_register, "xrtKernelReadRegister");

}  // namespace
}  // namespace xferprof::xrt_hooks
