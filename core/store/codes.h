// The enumerations of a trace, with the names that the views show. Traces store the numbers: only append.
#pragma once

#include <cstdint>
#include <string_view>

namespace xferprof {

// The names of an enumeration's values, separated by ", ". A value named `unknown` is NULL in the views.
template <class Code>
inline constexpr std::string_view kCodeNames;

#define XFERPROF_CODES(Code, ...)            \
  enum class Code : uint8_t { __VA_ARGS__ }; \
  template <>                                \
  inline constexpr std::string_view kCodeNames<Code> = #__VA_ARGS__

XFERPROF_CODES(Api, unknown, xrt, opencl, pynq);
XFERPROF_CODES(Status, ok, error, unfinished);
XFERPROF_CODES(Timing, unknown, device, host, inferred, bound);
XFERPROF_CODES(TransferKind, dma, stream, cache);
XFERPROF_CODES(Direction, h2d, d2h, d2d);
XFERPROF_CODES(CuSource, unknown, exact, inferred);
XFERPROF_CODES(Access, unknown, read, write, both);
XFERPROF_CODES(AccessSource, unknown, declared, inferred);
XFERPROF_CODES(DeviceMode, hw, hw_emu, sw_emu);
XFERPROF_CODES(Severity, info, warning, error);
XFERPROF_CODES(MemoryKind, unknown, device, user_pointer, host_only, device_only, p2p, imported, svm, shared);

// What a run's duration means.
XFERPROF_CODES(RunKind,
               single,     // one pass of the kernel, with its dispatch
               spacing,    // it followed another at once on a CU that can overlap runs: not its latency
               continuous  // the kernel restarts itself: left out of utilisation and overlap
);

// Why one event comes after another.
XFERPROF_CODES(DependencyKind,
               wait,   // an operation, then the call that waited for it or first saw it finished
               event,  // an operation, then one that named it in a wait list (also through markers)
               queue   // an operation, then the next on an in-order queue or behind a barrier
);

// What a call does, whichever API it belongs to.
XFERPROF_CODES(CallRole, other,
               setup,       // opens a device, kernel, context or queue
               load,        // loads an xclbin or builds a program
               alloc,       // makes a buffer
               free,        // releases one
               transfer,    // returns when the transfers that name it as their call are done
               enqueue,     // asks for transfers and returns at once
               start,       // asks for a run and returns at once
               wait,        // returns when operations are done; see the dependencies
               poll,        // asks whether they are done; `count` polls in a row are one call
               host_write,  // copies into a buffer's host memory
               host_read,   // copies out of it
               map,         // gives a pointer to it
               registers,   // `count` accesses to a core's registers
               mailbox,     // exchanges arguments with a running kernel
               mpi          // `detail` names the communicator
);

constexpr bool sets_up(CallRole role) {
  return role == CallRole::setup || role == CallRole::load || role == CallRole::alloc;
}
// For a transfer or a run.
constexpr bool asks(CallRole role) {
  return role == CallRole::transfer || role == CallRole::enqueue || role == CallRole::start;
}
constexpr bool copies_bytes(CallRole role) {
  return role == CallRole::host_write || role == CallRole::host_read;
}
constexpr bool waits(CallRole role) { return role == CallRole::wait || role == CallRole::poll; }

// As the kernel sees it: `read` is from memory into the kernel.
XFERPROF_CODES(PortDirection, read, write);
// What a running CU waits for: its AXI masters, a stream to or from outside, or one of its own FIFOs.
XFERPROF_CODES(StallKind, memory, stream, dataflow);
XFERPROF_CODES(StallSource,
               kernel,   // the kernel's own stall signals, in a waveform or counted by Vitis
               inferred  // from the handshakes of its ports
);

// Why a CU was idle.
XFERPROF_CODES(IdleCause, input, output, kernel, host, late_wait, launch, setup, mpi, unrecorded, stuck,
               profiler);

// What a thread of the host is doing. `preempted`: it could run, but has no processor. `gc`: Python collects
// garbage.
XFERPROF_CODES(HostState, running, blocked, preempted, gc);

// Why a device has no hidden fraction. overlap_reasons.h has what the `overlap` view says of each.
XFERPROF_CODES(NoRatio, unknown, hw_emu, sw_emu, streams, shared_memory, unobserved_link, no_transfer,
               restarts, no_end_seen, free_running, no_run_finished, no_run, uncertain_ends);

#undef XFERPROF_CODES

// The name at `index` in such a list; empty beyond its end.
constexpr std::string_view code_name(std::string_view names, unsigned index) {
  for (; index > 0; --index) {
    const size_t comma = names.find(',');
    if (comma == std::string_view::npos) return {};
    names.remove_prefix(comma + 2);
  }
  const std::string_view name = names.substr(0, names.find(','));
  return name.substr(0, name.find(' '));
}

template <class Code>
constexpr std::string_view name_of(Code code) {
  return code_name(kCodeNames<Code>, static_cast<unsigned>(code));
}

template <class Code>
constexpr unsigned code_count() {
  unsigned count = 0;
  while (!code_name(kCodeNames<Code>, count).empty()) ++count;
  return count;
}

}  // namespace xferprof
