#include "xrt_hooks/xrt_runs.h"

#include "core/capture/locks.h"
#include "xrt_hooks/attached.h"
#include "xrt_hooks/opening.h"
#include "xrt_hooks/packet_registers.h"

namespace xferprof::xrt_hooks {
namespace {

uint32_t* packet_of(const Object& run) {
  static Import<uint32_t*(const Object*)> get_packet("_ZNK3xrt3run14get_ert_packetEv");
  return get_packet.get() != nullptr ? get_packet.get()(&run) : nullptr;
}

// XRT writes a narrowed set of CUs into the packet only as it starts.
CuMask allowed_cus(const RunInfo& info, const Object& run) {
  static Import<const void*(const Object&)> get_mask("_ZN8xrt_core10kernel_int10get_cumaskERKN3xrt3runE");
  if (info.kernel != nullptr && info.kernel->context != nullptr) return info.kernel->context->mask();
  if (get_mask.get() == nullptr) return mask_in(info.packet);
  CuMask mask;
  std::memcpy(mask.data(), get_mask.get()(run), sizeof mask);
  return mask;
}

// A std::string whose memory is the host's to free.
struct HostString {
  HostString(HostString&&) noexcept;
  ~HostString() {
    if (data != local) host_delete(data);
  }
  char* data;
  size_t size;
  char local[16];
};

void describe_kernel(Writer& writer, RunInfo& info, int64_t time_ns) {
  KernelInfo& kernel = *info.kernel;
  {
    const Locked locked(objects_lock);
    if (kernel.core.device == nullptr) kernel.core.device = info.arguments.device();
  }
  DeviceInfo* device = kernel.core.device;
  if (device == nullptr) return;
  if (kernel.xclbin != nullptr && device->xclbin == nullptr)
    xclbin_loaded(nullptr, device, kernel.xclbin, time_ns);
  describe(writer, device, time_ns);
  if (kernel.context != nullptr) {
    kernel.context->describe(writer, *device, time_ns);
  } else if (kernel.cus_known) {
    writer.write(KernelCus{at(time_ns, kernel.core.name), device->key(), {kernel.cus[0], kernel.cus[1]}});
  }
  kernel.described = generation();
}

bool may_have_mailbox(DeviceInfo* device) {
  const Session* session = recorder.session.load(std::memory_order_acquire);
  if (session == nullptr || session->driver_timestamps == 0) return false;  // it does not matter
  const Locked locked(objects_lock);
  return device == nullptr || device->xclbin == nullptr || device->xclbin->has_mailbox;
}

// When this thread last came back from a callback. Until then it could not notice another run's end.
[[gnu::tls_model("initial-exec")]] __thread int64_t last_callback_end_ns;

}  // namespace

KernelPointer kernel_made(const Object& kernel, DeviceInfo* device, std::string_view name) {
  const auto* state = Attached<Shared<KernelInfo>>::find_or_make(kernel, [&](Shared<KernelInfo>& made) {
    made.info = std::make_shared<KernelInfo>();
    made.info->core.device = device;
    made.info->core.name = intern(name);
  });
  return state != nullptr ? state->info : nullptr;
}

KernelPointer kernel_of(const Object& kernel) {
  static Import<HostString(const Object*)> get_name("_ZNK3xrt6kernel8get_nameB5cxx11Ev");
  const auto* state = Attached<Shared<KernelInfo>>::find_or_make(kernel, [&](Shared<KernelInfo>& made) {
    made.info = std::make_shared<KernelInfo>();
    if (get_name.get() == nullptr) return;
    made.info->core.name = intern(get_name.get()(&kernel).data);
    made.info->xclbin = xclbin_of_kernel(kernel);
  });
  return state != nullptr ? state->info : nullptr;
}

RunInfo* run_of(const Object& run) {
  return Attached<RunInfo>::find_or_make(run, [](RunInfo& made) { made.ever_started = true; });
}

void run_made(RunInfo& info, const Object& run, KernelPointer kernel) {
  info.ever_started = false;
  info.packet = packet_of(run);
  info.kernel = std::move(kernel);
  if (info.kernel == nullptr || info.kernel->cus_known || info.packet == nullptr) return;
  const CuMask cus = allowed_cus(info, run);
  const Locked locked(objects_lock);
  if (!info.kernel->cus_known) info.kernel->cus = cus;
  info.kernel->cus_known = true;
}

CuMask mask_in(const uint32_t* packet) {
  CuMask mask{};
  std::memcpy(mask.data(), packet + 1, (1 + ert::extra_masks(packet[0])) * sizeof(uint32_t));
  return mask;
}

void write_packet_run(Writer& writer, const Arguments& arguments, Run run, const uint32_t* packet) {
  const PacketRegisters registers(packet);
  arguments.write_run(writer, run, registers.data(), registers.size());
}

const uint64_t* request_driver_stamps(uint32_t* packet) {
  constexpr size_t kStampBytes = 96;
  const Session* session = recorder.session.load(std::memory_order_acquire);
  if (session == nullptr || session->driver_timestamps == 0) return nullptr;
  // The edge driver does not check that they fit.
  const size_t offset_bytes = (4 + 4 * ert::payload_words(packet[0]) + 7) & ~size_t{7};
  const uint32_t opcode = ert::opcode(packet[0]);
  if ((opcode != ert::kStartCu && opcode != ert::kStartFastAdapter) ||
      offset_bytes + kStampBytes > ert::kPacketBytes)
    return nullptr;
  packet[0] |= ert::kWantsStamps;
  return static_cast<const uint64_t*>(
      std::memset(reinterpret_cast<char*>(packet) + offset_bytes, 0, kStampBytes));
}

Starting::Starting(const Scope& scope, RunInfo* info, const Object& run, int64_t submit_ns, uint8_t flags,
                   uint32_t iterations)
    : scope_(scope), info_(info), run_(run), submit_ns_(submit_ns), flags_(flags), iterations_(iterations) {
  if (info_ == nullptr || scope.nested()) {
    info_ = nullptr;
    return;
  }
  // XRT will refuse to start a run that is in flight, unless that ends just now.
  if (!watcher::is_in_flight(info_->watch)) record();
}

void Starting::record() {
  RunInfo& info = *info_;
  const bool first_start = !std::exchange(info.ever_started, true);
  if (info.packet == nullptr) info.packet = packet_of(run_);
  if (!scope_ || info.packet == nullptr) {
    info_ = nullptr;
    return;
  }
  Writer& writer = scope_.writer();
  info.arguments.describe_buffers(writer);
  if (info.kernel != nullptr && info.kernel->described != generation())
    describe_kernel(writer, info, submit_ns_);
  DeviceInfo* device = info.kernel != nullptr ? info.kernel->core.device : info.arguments.device();
  describe(writer, device, submit_ns_);
  sample_simulator_clock(device);

  if (info.has_mailbox) flags_ |= Run::kContinuous;
  if (info.kernel != nullptr && info.kernel->context != nullptr) flags_ |= Run::kInContext;
  // Later versions keep the header of the first start, so the stamps are asked for then or never. A mailbox's
  // packet shrinks as it starts, and they would land on its arguments.
  const bool may_stamp =
      (first_start || info.watch.driver_stamps != nullptr) && flags_ == 0 && !may_have_mailbox(device);
  info.watch.driver_stamps = may_stamp ? request_driver_stamps(info.packet) : nullptr;
  const CuMask mask = allowed_cus(info, run_);
  op_ = watcher::arm(info.watch, device, mask, submit_ns_, info.packet);
  Run run{at(submit_ns_, op_, flags_),
          device != nullptr ? device->key() : Key::none,
          {mask[0], mask[1]},
          kNoAddress,
          info.kernel != nullptr ? info.kernel->core.name : Text::none};
  run.command = info.command;
  run.iterations = iterations_;
  if (op_ != Op::none) write_packet_run(writer, info.arguments, run, info.packet);
}

void Starting::started(const Object& keep, int64_t now_ns) {
  if (info_ != nullptr && op_ == Op::none) record();
  if (info_ == nullptr || op_ == Op::none) return;
  DeviceInfo* device = info_->watch.group->device;
  watcher::started(info_->watch, std::exchange(op_, Op::none), keep, now_ns);
  sample_simulator_clock(device);
}

Starting::~Starting() {
  if (op_ != Op::none) watcher::start_failed(info_->watch, op_);
}

InCallback::InCallback(RunInfo* info, bool tells_program) {
  static Function function("run callback", Api::xrt, Role::poll);
  if (info == nullptr) return;
  const Scope scope(Api::xrt);
  const int64_t time_ns = now_ns();
  const Op op = watcher::observed(info->watch, time_ns, time_ns - last_callback_end_ns > 2 * kWakeNs);
  if (op == Op::none) return;
  sample_simulator_clock(info->watch.group->device);
  if (!scope || !tells_program) return;
  const int64_t told_ns = now_ns();
  scope.writer().write(Burst{at(told_ns, function.id()), Site::none, 1, told_ns});
  record_waited(scope, op, told_ns);
}

InCallback::~InCallback() { last_callback_end_ns = now_ns(); }

}  // namespace xferprof::xrt_hooks
