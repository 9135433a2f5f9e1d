// Kernels that the host drives by register: xrt::ip, and xrt::kernel's own access.
#include "xrt_hooks/attached.h"
#include "xrt_hooks/opening.h"
#include "xrt_hooks/xrt_runs.h"

namespace xferprof::xrt_hooks {
namespace {

using AttachedCore = Attached<Shared<RegisterCore>>;

RegisterFunctions ip_functions{{"xrt::ip register access", Api::xrt, Role::registers},
                               {"xrt::ip::write_register", Api::xrt, Role::start},
                               {"xrt::ip::read_register", Api::xrt, Role::poll}};
RegisterFunctions kernel_functions{{"xrt::kernel register access", Api::xrt, Role::registers},
                                   {"xrt::kernel::write_register", Api::xrt, Role::start},
                                   {"xrt::kernel::read_register", Api::xrt, Role::poll}};

Shared<RegisterCore>* core_of_ip(const void* ip) {
  return AttachedCore::find_or_make(object_in_pimpl(ip),
                                    [](auto& made) { made.info = std::make_shared<RegisterCore>(); });
}

template <bool kInContext>
void* construct_ip(void* self, const Object* owner, void* a, void* b) {
  static Function function("xrt::ip", Api::xrt, Role::setup);
  const Scope scope(Api::xrt);
  watcher::release_orphans();
  Call call(scope, function);
  real<construct_ip<kInContext>>()(self, owner, a, b);
  call.returned();
  if (const auto* core = core_of_ip(self)) {
    core->info->device = kInContext ? device_of_context(*owner) : device_of(*owner);
    core->info->name = intern(*static_cast<const std::string*>(kInContext ? a : b));
  }
  return self;
}
XFERPROF_HOOK(construct_ip<false>, "_ZN3xrt2ipC1ERKNS_6deviceERKNS_4uuidE" XRT_STRING);
XFERPROF_HOOK(construct_ip<true>, "_ZN3xrt2ipC1ERKNS_10hw_contextE" XRT_STRING);

// The object keeps it alive.
template <bool kIsIp>
RegisterCore* core_of(const void* object) {
  if constexpr (kIsIp) {
    const auto* core = core_of_ip(object);
    return core != nullptr ? core->info.get() : nullptr;
  } else {
    const KernelPointer kernel = kernel_of(*static_cast<const Object*>(object));
    return kernel != nullptr ? &kernel->core : nullptr;
  }
}

template <bool kIsIp>
void write_register(void* object, uint32_t offset_bytes, uint32_t value) {
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  real<write_register<kIsIp>>()(object, offset_bytes, value);
  if (RegisterCore* core = core_of<kIsIp>(object))
    core->wrote(scope, kIsIp ? ip_functions : kernel_functions, start_ns, offset_bytes, &value, 1);
}
XFERPROF_HOOK(write_register<true>, "_ZN3xrt2ip14write_registerEjj");
XFERPROF_HOOK(write_register<false>, "_ZN3xrt6kernel14write_registerEjj");

template <bool kIsIp>
uint32_t read_register(const void* object, uint32_t offset_bytes) {
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const uint32_t value = real<read_register<kIsIp>>()(object, offset_bytes);
  if (RegisterCore* core = core_of<kIsIp>(object))
    core->read(scope, kIsIp ? ip_functions : kernel_functions, start_ns, offset_bytes, value);
  return value;
}
XFERPROF_HOOK(read_register<true>, "_ZNK3xrt2ip13read_registerEj");
XFERPROF_HOOK(read_register<false>, "_ZNK3xrt6kernel13read_registerEj");

Returned create_interrupt(void* ip) {
  const Scope scope(Api::xrt);
  Returned interrupt = real<create_interrupt>()(ip);
  if (const auto* core = core_of_ip(ip))
    AttachedCore::find_or_make(object_in_pimpl(&interrupt), [&](auto& made) { made.info = core->info; });
  return interrupt;
}
XFERPROF_HOOK(create_interrupt, "_ZN3xrt2ip23create_interrupt_notifyEv");

// The timed form returns a std::cv_status, in which 0 is no timeout.
template <bool kTimed>
int wait_for_interrupt(const void* interrupt, Word timeout) {
  static Function function("xrt::ip::interrupt::wait", Api::xrt, Role::wait);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int64_t start_ns = call.time_ns();
  const int status = real<wait_for_interrupt<kTimed>>()(interrupt, timeout);
  call.returned();
  if (const auto* core = AttachedCore::find(object_in_pimpl(interrupt));
      core != nullptr && (!kTimed || status == 0))
    core->info->interrupted(scope, start_ns, call.time_ns());
  return status;
}
XFERPROF_HOOK(wait_for_interrupt<false>, "_ZN3xrt2ip9interrupt4waitEv");
XFERPROF_HOOK(wait_for_interrupt<true>, "_ZNK3xrt2ip9interrupt4waitERK" XRT_MILLISECONDS);

}  // namespace
}  // namespace xferprof::xrt_hooks
