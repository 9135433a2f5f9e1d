// The rows of a trace's large tables, which are streamed. The small ones are in catalog.h.
#pragma once

#include "core/store/codes.h"
#include "core/store/ids.h"

namespace xferprof {

// What transfers and runs have in common. If the status is `ok`, start_ns and end_ns are known and in order,
// except in a trace that has simulated times only.
struct Operation {
  EventId id{};
  ProcessId process{};
  ThreadId thread{};
  DeviceId device{};
  EventId call{};   // the call that asked for it
  QueueId queue{};  // OpenCL only
  Ns queued_ns = kUnknown;
  Ns submit_ns = kUnknown;
  Ns start_ns = kUnknown;
  Ns end_ns = kUnknown;
  Ns end_error_ns = kUnknown;
  Ns sim_start_ns = kUnknown;
  Ns sim_end_ns = kUnknown;
  Ns sim_error_ns = kUnknown;  // of either simulated time; 0 where the simulator gave them
  Api api{};
  Timing start_timing{};
  Timing end_timing{};
  Status status{};
};

// `buffer` is the device-side buffer; for d2d it is the destination.
struct Transfer : Operation {
  TransferKind kind{};
  Direction direction{};
  bool implicit = false;  // the runtime made it without being asked
  BufferId buffer{};
  TextId bank{};
  DeviceId src_device{};
  BufferId src_buffer{};
  TextId src_bank{};
  int64_t bytes = kUnknown;
  int64_t offset_bytes = kUnknown;  // within `buffer`
  int64_t hash = kUnknown;          // of the bytes moved, with `run --hash`
};

struct Run : Operation {
  RunKind kind{};
  CuSource cu_source{};
  TextId kernel{};
  CuId cu{};
  CuSetId allowed_cus{};
  int64_t iterations = kUnknown;  // if the host started it with a count, as xrt::autostart{n}
  // What capture saw of its end: the last look that found it busy was this long before end_ns, and the
  // first that found it done this long after.
  Ns since_busy_ns = kUnknown;
  Ns until_done_ns = kUnknown;
  int64_t cycles = kUnknown;  // of the kernel's clock, from ap_start to ap_done
};

struct Call {
  EventId id{};
  ProcessId process{};
  ThreadId thread{};
  FunctionId function{};
  SiteId site{};
  BufferId buffer{};  // the one it allocates, frees, maps or copies in host memory
  TextId detail{};
  Status status{};
  Ns start_ns = 0;
  Ns end_ns = kUnknown;
  int64_t count = 1;
  int64_t result = kUnknown;
  int64_t bytes = kUnknown;
};

// A buffer passed to a run.
struct RunArg {
  EventId run{};
  ParameterId parameter{};
  BufferId buffer{};
  int64_t offset_bytes = 0;  // within `buffer`
  int64_t bytes = kUnknown;
};

struct Dependency {
  EventId before{};
  EventId after{};
  DependencyKind kind{};
};

struct Buffer {
  BufferId id{};
  DeviceId device{};
  TextId name{};
  TextId bank{};
  BufferId parent{};  // a sub-buffer shares its parent's bytes, from parent_offset_bytes on
  EventId call{};
  MemoryKind memory_kind{};
  bool unaligned = false;  // a user pointer that the runtime must copy through a buffer of its own
  int64_t bytes = kUnknown;
  int64_t parent_offset_bytes = kUnknown;
  Ns alloc_ns = kUnknown;
  Ns free_ns = kUnknown;
};

// A region named by the user. A mark has no length.
struct Range {
  RangeId id{};
  RangeId parent{};
  ProcessId process{};
  ThreadId thread{};
  TextId name{};
  Ns start_ns = 0;
  Ns end_ns = kUnknown;
};

// A sum of what went on inside a CU: in one run, or without `run` and times, in the whole program.
struct KernelActivity {
  DeviceId device{};
  CuId cu{};
  EventId run{};
  Ns start_ns = kUnknown;  // from the first of what is summed to the end of the last
  Ns end_ns = kUnknown;
  Ns sim_start_ns = kUnknown;
  Ns sim_end_ns = kUnknown;
  Ns running_ns = kUnknown;  // how long the CU ran while it was counted; in emulation, simulated
};

// One direction of one of a CU's AXI masters.
struct KernelTraffic : KernelActivity {
  TextId port{};
  TextId bank{};
  PortDirection direction{};
  int64_t bursts = kUnknown;
  int64_t bytes = kUnknown;
  Ns active_ns = kUnknown;                   // with some burst under way
  int64_t peak_bytes_per_second = kUnknown;  // a word in every cycle
};

struct Stall : KernelActivity {
  StallKind kind{};
  StallSource source{};
  Ns total_ns = 0;
};

// One thread's states do not overlap.
struct StateSpan {
  ProcessId process{};
  ThreadId thread{};
  HostState state{};
  Ns start_ns = 0;
  Ns end_ns = 0;
};

// Where a thread was at one instant. It stands for weight_ns of processor time.
struct StackSample {
  ProcessId process{};
  ThreadId thread{};
  SiteId stack{};
  Ns weight_ns = 0;
  Ns time_ns = 0;
};

// Derived when the trace is finalised: nothing was in flight, and all of the host slept, outside any call.
struct HostWait {
  Ns start_ns = 0;
  Ns end_ns = 0;
};

// Derived when the trace is finalised.
struct IdleGap {
  DeviceId device{};
  CuId cu{};
  EventId call{};
  IdleCause cause{};
  Ns start_ns = 0;
  Ns end_ns = 0;
};

}  // namespace xferprof
