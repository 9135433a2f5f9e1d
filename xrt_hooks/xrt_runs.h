// What is known of XRT's kernels and runs, and the records of starting and waiting.
#pragma once

#include "core/capture/register_core.h"
#include "core/capture/run_record.h"
#include "core/capture/simulator_clock.h"
#include "core/capture/watcher.h"
#include "xrt_hooks/npu.h"

namespace xferprof::xrt_hooks {

struct KernelInfo {
  RegisterCore core;                         // holds the device and the name
  std::shared_ptr<const XclbinInfo> xclbin;  // of a kernel whose device is not known
  std::shared_ptr<NpuContext> context;       // null unless it is on an NPU
  std::atomic<bool> cus_known{false};
  CuMask cus{};
  std::atomic<uint32_t> described{0};
};
using KernelPointer = std::shared_ptr<KernelInfo>;

struct RunInfo {
  Watch watch;
  KernelPointer kernel;
  Arguments arguments;
  uint32_t* packet = nullptr;
  Op command = Op::none;  // OpenCL's
  bool has_mailbox = false;
  bool has_callback = false;
  bool ever_started = false;

  template <class Release>
  void released(Release release) {
    release();
  }
};

// Of an xrt::kernel or xrt::run, even one that was made before the hooks were bound. Null for an empty one.
KernelPointer kernel_made(const Object& kernel, DeviceInfo* device, std::string_view name);
KernelPointer kernel_of(const Object& kernel);
RunInfo* run_of(const Object& run);

// `run` has just been made, and nothing has narrowed its CUs yet.
void run_made(RunInfo& info, const Object& run, KernelPointer kernel);

// The CUs that a packet allows, and its registers.
CuMask mask_in(const uint32_t* packet);
void write_packet_run(Writer& writer, const Arguments& arguments, Run run, const uint32_t* packet);
// Asks the driver to stamp the packet, if the recording wants that and it is safe. Returns where they will
// be.
const uint64_t* request_driver_stamps(uint32_t* packet);

// One start of a run. Make it before the real start, within a Call, and tell it if that returned.
class Starting {
 public:
  Starting(const Scope& scope, RunInfo* info, const Object& run, int64_t submit_ns, uint8_t flags = 0,
           uint32_t iterations = 0);
  Starting(const Starting&) = delete;
  Starting& operator=(const Starting&) = delete;
  ~Starting();
  void started(const Object& keep, int64_t now_ns);

 private:
  void record();

  const Scope& scope_;
  RunInfo* info_;
  const Object& run_;
  int64_t submit_ns_;
  uint8_t flags_;
  uint32_t iterations_;
  Op op_ = Op::none;
};

inline void record_waited(const Scope& scope, Op op, int64_t time_ns) {
  if (scope && op != Op::none) scope.writer().write(Waited{at(time_ns, op)});
}

// Makes a call that waits for the run, and returns an ert_cmd_state or the like.
template <class Real>
[[gnu::always_inline]] inline int wait_for_run(const Scope& scope, Function& function, RunInfo* info,
                                               Real wait) {
  Call call(scope, function);
  watcher::Wait waiting(info != nullptr && !scope.nested() ? &info->watch : nullptr, call.time_ns());
  const int result = call.returned(wait(), false);
  const Op op = waiting.end(call.time_ns());
  record_waited(scope, op, call.time_ns());
  if (op != Op::none) sample_simulator_clock(info->watch.group->device);
  return result;
}

template <class Real>
[[gnu::always_inline]] inline int poll_run(const Scope& scope, Function& function, RunInfo* info, Real poll) {
  if (!scope) return poll();
  const int64_t start_ns = now_ns();
  const int state = poll();
  const int64_t end_ns = record_burst(scope, function, start_ns);
  if (info != nullptr) record_waited(scope, watcher::observed(info->watch, start_ns, false), end_ns);
  return state;
}

// The extent of a run's callback. `tells_program`: it is the program's own, not that of XRT's OpenCL.
class InCallback {
 public:
  InCallback(RunInfo* info, bool tells_program);
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;
  ~InCallback();

 private:
  Reentry reentry_;
};

}  // namespace xferprof::xrt_hooks
