// The xcl interface's commands and registers.
#include "core/capture/handle_map.h"
#include "xrt_hooks/xcl_objects.h"
#include "xrt_hooks/xrt_runs.h"

namespace xferprof::xrt_hooks {
namespace {

bool starts_a_kernel(uint32_t header) {
  const uint32_t opcode = ert::opcode(header);
  return opcode == ert::kStartCu || opcode == ert::kExecWrite || opcode == ert::kStartSoftKernel ||
         opcode == ert::kStartFastAdapter || opcode == ert::kStartKeyValue;
}

template <bool kWithWaitList>
int xcl_execute(void* device, uint32_t handle, size_t count, const uint32_t* wait_list) {
  static Function function(kWithWaitList ? "xclExecBufWithWaitList" : "xclExecBuf", Api::xrt, Role::start);
  const Scope scope(Api::xrt);
  const auto execute = [&] { return real<xcl_execute<kWithWaitList>>()(device, handle, count, wait_list); };
  const auto packet = scope ? xcl_packet_of(device, handle) : nullptr;
  uint32_t* words = packet != nullptr ? packet->words.load() : nullptr;
  if (scope && words == nullptr)
    note(Severity::warning, "unknown_packet",
         "runs are missing: their command packets were mapped before the recording began");
  if (words == nullptr || !starts_a_kernel(words[0])) return execute();

  Writer& writer = scope.writer();
  describe(writer, packet->device, now_ns());
  sample_simulator_clock(packet->device);
  Call call(scope, function);
  const CuMask mask = mask_in(words);
  // The host has reset the word itself, so the last run's end is no longer there to be seen.
  const Op op = watcher::arm(packet->watch, packet->device, mask, call.time_ns(), words);
  if (op == Op::none) return call.returned(execute(), false);
  packet->watch.driver_stamps = request_driver_stamps(words);
  write_packet_run(writer, {}, Run{at(call.time_ns(), op), key_of(device), {mask[0], mask[1]}, kNoAddress},
                   words);
  for (size_t i = 0; kWithWaitList && wait_list != nullptr && i < count; ++i)
    if (const auto before = xcl_packet_of(device, wait_list[i]))
      writer.write(After{at(call.time_ns(), op), before->watch.op});
  const int result = execute();
  if (call.returned(result, result != 0) != 0) {
    watcher::start_failed(packet->watch, op);
    return result;
  }
  watcher::started(packet->watch, op, packet, call.time_ns());
  xcl_packet_started(packet);
  sample_simulator_clock(packet->device);
  return result;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_execute<false>, "xclExecBuf");
XFERPROF_HOOK_FOR(outside_xrt, xcl_execute<true>, "xclExecBufWithWaitList");

// It returns when any command has ended, and the host then looks at its packets.
int xcl_wait(void* handle, int timeout_ms) {
  static Function function("xclExecWait", Api::xrt, Role::wait);
  const Scope scope(Api::xrt);
  if (!scope) return real<xcl_wait>()(handle, timeout_ms);
  DeviceInfo* device = device_for(key_of(handle), Api::xrt);
  Call call(scope, function);
  int result = 0;
  {
    const watcher::WaitForAny waiting(device);
    result = real<xcl_wait>()(handle, timeout_ms);
  }
  call.returned(result, result < 0);
  for (const Op op : acknowledge_xcl_packets(device)) record_waited(scope, op, call.time_ns());
  sample_simulator_clock(device);
  return result;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_wait, "xclExecWait");

RegisterFunctions xcl_register_functions{{"xcl register access", Api::xrt, Role::registers},
                                         {"xclWrite", Api::xrt, Role::start},
                                         {"xclRead", Api::xrt, Role::poll}};

// By address, or by the driver's number with kNumbered.
HandleMap<RegisterCore, std::pair<void*, uint64_t>> xcl_cores;
constexpr uint64_t kNumbered = uint64_t{1} << 63;

std::shared_ptr<RegisterCore> core_at(void* handle, uint64_t address) {
  constexpr uint64_t kWindowBytes = 0x10000;
  DeviceInfo* device = device_for(key_of(handle), Api::xrt);
  if (device == nullptr) return nullptr;
  uint64_t base = address - address % kWindowBytes;
  bool is_cu = true;
  {
    const Locked locked(objects_lock);
    if (device->xclbin != nullptr) {
      const auto& bases = device->xclbin->cu_addresses;
      const auto after = std::upper_bound(bases.begin(), bases.end(), address);
      is_cu = after != bases.begin() && address - after[-1] < kWindowBytes;
      if (is_cu) base = after[-1];
    }
  }
  auto core = xcl_cores.find({handle, base});
  if (core != nullptr && core->has_control == is_cu) return core;
  return xcl_cores.make({handle, base}, [&](RegisterCore& made) {
    made.device = device;
    made.address = base;
    made.has_control = is_cu;
  });
}

std::shared_ptr<RegisterCore> core_numbered(void* handle, uint32_t index) {
  return xcl_cores.find_or_make({handle, kNumbered | index}, [&](RegisterCore& made) {
    made.device = device_for(key_of(handle), Api::xrt);
    if (index < 128) made.mask[index / 64] = uint64_t{1} << index % 64;
  });
}

template <bool kWrites>
ssize_t xcl_access(void* handle, int space, uint64_t address, uint32_t* data, size_t bytes) {
  constexpr int kKernelControlSpace = 2;
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const ssize_t result = real<xcl_access<kWrites>>()(handle, space, address, data, bytes);
  const auto core =
      result >= 0 && bytes >= 4 && space == kKernelControlSpace ? core_at(handle, address) : nullptr;
  if (core == nullptr) return result;
  if (kWrites) {
    core->wrote(scope, xcl_register_functions, start_ns, address - core->address, data, bytes / 4);
  } else {
    core->read(scope, xcl_register_functions, start_ns, address - core->address, data[0]);
  }
  return result;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_access<true>, "xclWrite");
XFERPROF_HOOK_FOR(outside_xrt, xcl_access<false>, "xclRead");

int xcl_write_register(void* handle, uint32_t index, uint32_t offset_bytes, uint32_t value) {
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const int result = real<xcl_write_register>()(handle, index, offset_bytes, value);
  if (const auto core = result == 0 ? core_numbered(handle, index) : nullptr)
    core->wrote(scope, xcl_register_functions, start_ns, offset_bytes, &value, 1);
  return result;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_write_register, "xclRegWrite");

int xcl_read_register(void* handle, uint32_t index, uint32_t offset_bytes, uint32_t* value) {
  const Scope scope(Api::xrt);
  const int64_t start_ns = now_ns();
  const int result = real<xcl_read_register>()(handle, index, offset_bytes, value);
  if (const auto core = result == 0 ? core_numbered(handle, index) : nullptr)
    core->read(scope, xcl_register_functions, start_ns, offset_bytes, *value);
  return result;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_read_register, "xclRegRead");

}  // namespace
}  // namespace xferprof::xrt_hooks
