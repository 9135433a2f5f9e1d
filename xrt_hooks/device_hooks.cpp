// Opening devices and loading xclbins, in the C++ and the C API.
#include "core/capture/guarded.h"
#include "xrt_hooks/opening.h"

namespace xferprof::xrt_hooks {
namespace {

void* xcl_handle_of(DeviceInfo* device) {
  return device != nullptr ? reinterpret_cast<void*>(device->key()) : nullptr;
}

Function open_device("xrt::device", Api::xrt, Role::setup);

void* construct_device(Object* self, unsigned index) {
  const Scope scope(Api::xrt);
  Opening opening;
  Call call(scope, open_device);
  real<construct_device>()(self, index);
  call.returned();
  opening.opened(scope, call, xcl_handle_of(device_of(*self)), index);
  return self;
}
XFERPROF_HOOK(construct_device, "_ZN3xrt6deviceC1Ej");

// XRT takes a number in place of a PCI address too.
void opened_by_name(Opening& opening, const Scope& scope, const Call& call, DeviceInfo* device,
                    const char* name) {
  const bool is_index = std::strchr(name, ':') == nullptr;
  opening.opened(scope, call, xcl_handle_of(device), is_index ? atoi(name) : Device::kNoIndex,
                 is_index ? "" : name);
}

void* construct_device_by_name(Object* self, const std::string& name) {
  const Scope scope(Api::xrt);
  Opening opening;
  Call call(scope, open_device);
  real<construct_device_by_name>()(self, name);
  call.returned();
  opened_by_name(opening, scope, call, device_of(*self), name.c_str());
  return self;
}
XFERPROF_HOOK(construct_device_by_name, "_ZN3xrt6deviceC1E" XRT_STRING);

void* c_open_device(unsigned index) {
  static Function function("xrtDeviceOpen", Api::xrt, Role::setup);
  const Scope scope(Api::xrt);
  Opening opening;
  Call call(scope, function);
  void* handle = real<c_open_device>()(index);
  call.returned(handle == nullptr);
  opening.opened(scope, call, xcl_handle_of(c_device_opened(handle)), index);
  return handle;
}
XFERPROF_HOOK(c_open_device, "xrtDeviceOpen");

void* c_open_device_by_name(const char* name) {
  static Function function("xrtDeviceOpenByBDF", Api::xrt, Role::setup);
  const Scope scope(Api::xrt);
  Opening opening;
  Call call(scope, function);
  void* handle = real<c_open_device_by_name>()(name);
  call.returned(handle == nullptr);
  if (handle != nullptr) opened_by_name(opening, scope, call, c_device_opened(handle), name);
  return handle;
}
XFERPROF_HOOK(c_open_device_by_name, "xrtDeviceOpenByBDF");

void* c_open_device_from_xcl(void* xcl_handle) {
  const Scope scope(Api::xrt);
  void* handle = real<c_open_device_from_xcl>()(xcl_handle);
  c_device_opened(handle);
  return handle;
}
XFERPROF_HOOK(c_open_device_from_xcl, "xrtDeviceOpenFromXcl");

enum class Given { image, path, object };

template <Given kGiven>
Returned load_xclbin(const Object* device, const void* xclbin) {
  static Function function("xrt::device::load_xclbin", Api::xrt, Role::load);
  const Scope scope(Api::xrt);
  Loading loading(device_of(*device));
  Call call(scope, function);
  Returned uuid = real<load_xclbin<kGiven>>()(device, xclbin);
  call.returned();
  loading.loaded(scope, call,
                 kGiven == Given::image  ? xclbin_in_memory(xclbin, {})
                 : kGiven == Given::path ? xclbin_in_file(*static_cast<const std::string*>(xclbin))
                                         : xclbin_of(xclbin));
  return uuid;
}
XFERPROF_HOOK(load_xclbin<Given::image>, "_ZN3xrt6device11load_xclbinEPK4axlf");
XFERPROF_HOOK(load_xclbin<Given::path>, "_ZN3xrt6device11load_xclbinE" XRT_STRING);
XFERPROF_HOOK(load_xclbin<Given::object>, "_ZN3xrt6device11load_xclbinERKNS_6xclbinE");

template <Given kGiven>
int c_load_xclbin(void* device, void* xclbin) {
  static Function function(kGiven == Given::image  ? "xrtDeviceLoadXclbin"
                           : kGiven == Given::path ? "xrtDeviceLoadXclbinFile"
                                                   : "xrtDeviceLoadXclbinHandle",
                           Api::xrt, Role::load);
  static Import<const void*(void*)> get_axlf("_ZN8xrt_core10xclbin_int8get_axlfEPv");
  const Scope scope(Api::xrt);
  Loading loading(device_of_c_handle(device));
  Call call(scope, function);
  const int result = real<c_load_xclbin<kGiven>>()(device, xclbin);
  if (call.returned(result, result != 0) != 0) return result;
  guarded([&] {
    const void* image =
        kGiven == Given::object && get_axlf.get() != nullptr ? get_axlf.get()(xclbin) : nullptr;
    loading.loaded(scope, call,
                   kGiven == Given::path ? xclbin_in_file(static_cast<const char*>(xclbin))
                                         : xclbin_in_memory(kGiven == Given::image ? xclbin : image, {}));
  });
  return result;
}
XFERPROF_HOOK(c_load_xclbin<Given::image>, "xrtDeviceLoadXclbin");
XFERPROF_HOOK(c_load_xclbin<Given::path>, "xrtDeviceLoadXclbinFile");
XFERPROF_HOOK(c_load_xclbin<Given::object>, "xrtDeviceLoadXclbinHandle");

// From 2.14 an xclbin may be registered first, and reach the device when a context is made of it.
Returned register_xclbin(const Object* device, const void* xclbin) {
  static Function function("xrt::device::register_xclbin", Api::xrt, Role::load);
  const Scope scope(Api::xrt);
  forbid_simulator_clock(device_of(*device));
  Call call(scope, function);
  Returned uuid = real<register_xclbin>()(device, xclbin);
  call.returned();
  return uuid;
}
XFERPROF_HOOK(register_xclbin, "_ZN3xrt6device15register_xclbinERKNS_6xclbinE");

template <int kTag>
void* construct_context(Object* self, const Object* device, Word a, Word b, Word c) {
  static Function function("xrt::hw_context", Api::xrt, Role::load);
  static Import<Object(const Object*)> get_xclbin("_ZNK3xrt10hw_context10get_xclbinEv");
  const Scope scope(Api::xrt);
  Loading loading(device_of(*device));
  Call call(scope, function);
  real<construct_context<kTag>>()(self, device, a, b, c);
  call.returned();
  guarded([&] {
    const Object xclbin = get_xclbin.get() != nullptr ? get_xclbin.get()(self) : nullptr;
    loading.loaded(scope, call, xclbin_of(&xclbin));
  });
  return self;
}
#define CONTEXT_CONSTRUCTOR(rest) \
  XFERPROF_HOOK(construct_context<__LINE__>, "_ZN3xrt10hw_contextC1ERKNS_6deviceE" rest)
#define MAP_OF_STRING "RKSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
CONTEXT_CONSTRUCTOR("RKNS_4uuidENS0_11access_modeE");
CONTEXT_CONSTRUCTOR("RKNS_4uuidE" MAP_OF_STRING "jSt4lessISD_ESaISt4pairIKSD_jEEE");
CONTEXT_CONSTRUCTOR("RKNS_4uuidE" MAP_OF_STRING "SD_St4lessISD_ESaISt4pairIKSD_SD_EEE");
CONTEXT_CONSTRUCTOR("RKNS_3elfE");
CONTEXT_CONSTRUCTOR("RKNS_3elfE" MAP_OF_STRING "jSt4lessISD_ESaISt4pairIKSD_jEEENS0_11access_modeE");
CONTEXT_CONSTRUCTOR("RKNS_3elfE" MAP_OF_STRING "SD_St4lessISD_ESaISt4pairIKSD_SD_EEENS0_11access_modeE");
// These are given their ELF files afterwards.
CONTEXT_CONSTRUCTOR(MAP_OF_STRING "jSt4lessISA_ESaISt4pairIKSA_jEEENS0_11access_modeE");
CONTEXT_CONSTRUCTOR(MAP_OF_STRING "SA_St4lessISA_ESaISt4pairIKSA_SA_EEENS0_11access_modeE");

void add_config(Object* context, const void* elf) {
  static Function function("xrt::hw_context::add_config", Api::xrt, Role::load);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  real<add_config>()(context, elf);
  call.returned();
}
XFERPROF_HOOK(add_config, "_ZN3xrt10hw_context10add_configERKNS_3elfE");

}  // namespace
}  // namespace xferprof::xrt_hooks
