// The journal's records: the same bytes on every architecture, and the same words for every runtime.
// Journals outlive releases, so only append: new types at the end, new fields behind the old ones.
#pragma once

#include <cstdint>

namespace xferprof::journal {

// Numbers that a process gives out itself, from 1; `none` is unknown.
enum class Text : uint32_t { none };
enum class Site : uint32_t { none };
enum class Op : uint32_t { none };  // an operation that outlives its call
// What the runtime calls a buffer or a device, often a pointer. A freed buffer's key may come back.
enum class Key : uint64_t { none };

enum class Api : uint8_t { none, xrt, opencl, pynq, mpi };
enum class Role : uint8_t {
  other,
  setup,
  load,
  alloc,
  free,
  transfer,
  enqueue,
  start,
  wait,
  poll,
  host_write,
  host_read,
  map,
  registers,
  mailbox,
  mpi
};
enum class Direction : uint8_t { h2d, d2h, d2d };
enum class Memory : uint8_t {
  unknown,
  device,
  user_pointer,
  host_only,
  device_only,
  p2p,
  imported,
  svm,
  shared
};
enum class Mode : uint8_t { hw, hw_emu, sw_emu };
enum class Severity : uint8_t { info, warning, error };
enum class Schedule : uint8_t { unknown, running, blocked, preempted };

enum class Type : uint8_t {
  none,
  // In a process's file of names:
  process,
  text,
  function,
  module,
  code_site,
  source_site,
  // In its threads' files:
  thread,
  exit,
  call_begin,
  call_end,
  call_detail,
  burst,
  device,
  xclbin,
  kernel_cus,
  buffer,
  buffer_name,
  free,
  sync,
  transfer,
  hash,
  run,
  busy,
  done,
  waited,
  range_begin,
  range_end,
  mark,
  pause,
  note,
  moved,
  driver_times,
  simulated_time,
  queue,
  kernel_argument,
  command,
  enqueued,
  completed,
  awaited,
  signalled,
  file_alias,
  after,
  hardware_context,
  hashing,
  collecting,
  garbage,
  // In the recorder's files:
  stack_frame,
  scheduled,
  sampled,
  cut,
  // In any file. It fills the end of a ring, and readers pass over it.
  padding,
};

inline constexpr uint64_t kNoAddress = ~uint64_t{0};
inline constexpr unsigned kMaxRecordBytes = 16384;

// Every record begins so. `flags` and `id` mean what its type says. What follows the struct, up to `words`,
// is its tail; a tail that is a string ends in NUL.
struct alignas(8) Head {
  Type type;
  uint8_t flags;
  uint16_t words;  // of 8 bytes, with head and tail
  uint32_t id;
  int64_t time_ns;  // CLOCK_MONOTONIC
};

#define XFERPROF_RECORD(Name, code, bytes, ...) \
  struct Name {                                 \
    static constexpr Type kType = Type::code;   \
    Head head;                                  \
    __VA_ARGS__                                 \
  };                                            \
  static_assert(sizeof(Name) == bytes)

// id: the pid. start_ticks tells it from a later process of that pid. Tail: the command.
XFERPROF_RECORD(Process, process, 32, uint64_t start_ticks; int32_t rank; uint32_t unused;);
// Tail: the text.
XFERPROF_RECORD(TextName, text, 16);
// Tail: the name.
XFERPROF_RECORD(FunctionName, function, 24, Api api; Role role; uint8_t unused[6];);
// Size and time of change show whether the file is still the one that ran. Tail: the path.
XFERPROF_RECORD(Module, module, 32, int64_t file_bytes; int64_t changed_ns;);
// A return address, as its module was linked. `inner` is the site that it called, back to the hook.
XFERPROF_RECORD(CodeSite, code_site, 32, Site inner; uint32_t module; uint64_t address;);
// A line of Python. kThroughPynq: PYNQ's code stood between it and the hook. `outer` is the user's line
// that called it.
XFERPROF_RECORD(SourceSite, source_site, 32, static constexpr uint8_t kThroughPynq = 1; Text file;
                Text function; uint32_t line; Site outer;);

// What to call a source file, such as the temporary one of a notebook's cell.
XFERPROF_RECORD(FileAlias, file_alias, 24, Text file; Text alias;);

// id: the thread that writes from here on. A file passes from a thread that ended to a new one.
XFERPROF_RECORD(Thread, thread, 16);
// id: the exit status.
XFERPROF_RECORD(Exit, exit, 16);

// Calls. The records between a begin and its end belong to that call; those after a burst, to the burst.
inline constexpr uint8_t kInternal = 1;  // flag of a call: a runtime made it, not the program
// id: the function.
XFERPROF_RECORD(CallBegin, call_begin, 24, Site site; uint32_t unused;);
// id: the result, if there is one.
XFERPROF_RECORD(CallEnd, call_end, 16, static constexpr uint8_t kFailed = 1, kHasResult = 2;);
XFERPROF_RECORD(CallDetail, call_detail, 40, Key buffer; int64_t bytes; Text detail; uint32_t unused;);
// Short calls in quick succession; the writer updates it while it is the last record, but not later than
// kOpenNs after its end. id: the function.
XFERPROF_RECORD(Burst, burst, 32, static constexpr int64_t kOpenNs = 10'000'000; Site site; uint32_t count;
                int64_t end_ns;);

// id: the runtime's number for it, or kNoIndex. Several keys may stand for one device.
XFERPROF_RECORD(Device, device, 40, static constexpr uint8_t kSharedMemory = 1;
                static constexpr uint32_t kNoIndex = ~0U; Key key; Text name; Text pci_address; Api api;
                Mode mode; uint8_t unused[6];);
// Its metadata is the file UUID.xclbin in the journal. kEarlier: the present call did not load it.
XFERPROF_RECORD(Xclbin, xclbin, 48, static constexpr uint8_t kEarlier = 1; Key device; uint8_t uuid[16];
                Text path; uint32_t unused;);
// The driver's bits for the CUs that a kernel's name (id, a Text) selects.
XFERPROF_RECORD(KernelCus, kernel_cus, 40, Key device; uint64_t cu_mask[2];);

// A hardware context of an NPU. id: its bit in the masks of runs, which a later one may take over.
// kTakesTurns: the NPU runs one context at a time. With kHasXclbin, the metadata is the file UUID.xclbin.
XFERPROF_RECORD(HardwareContext, hardware_context, 40, static constexpr uint8_t kTakesTurns = 1,
                kHasXclbin = 2;
                Key device; uint8_t uuid[16];);

// id: the bank's index in the xclbin, or kNoBank. kForOpencl: XRT made it to back a cl_mem, `owner` if that
// is known. kOnlyRead and kOnlyWritten say what kernels may do.
XFERPROF_RECORD(Buffer, buffer, 80, static constexpr uint8_t kEarlier = 1, kUnaligned = 2, kForOpencl = 4,
                kOnlyRead = 8, kOnlyWritten = 16;
                static constexpr uint32_t kNoBank = ~0U; Key key; Key device; Key parent; Key owner;
                uint64_t parent_offset_bytes; uint64_t bytes; uint64_t address; Memory memory;
                uint8_t unused[7];);
// Tail: the name.
XFERPROF_RECORD(BufferName, buffer_name, 24, Key key;);
XFERPROF_RECORD(Free, free, 24, Key key;);

// The begin of a call and the one transfer that it is, in one record because it is the commonest.
XFERPROF_RECORD(Sync, sync, 48, Site site; Direction direction; uint8_t unused[3]; Key buffer; uint64_t bytes;
                uint64_t offset_bytes;);
// Any other transfer. id: an Op that a Done will end, or none if it ends with the call. Without a buffer,
// offset_bytes is an address on the device, or kNoAddress. kCopy: bytes move even if the memory is shared.
XFERPROF_RECORD(Transfer, transfer, 64, static constexpr uint8_t kStream = 1, kCopy = 2; Key device;
                Key buffer; Key src_buffer; uint64_t bytes; uint64_t offset_bytes; Direction direction;
                uint8_t unused[7];);
// Of the bytes that the present call's last transfer moved.
XFERPROF_RECORD(Hash, hash, 24, uint64_t value;);
// The thread was hashing from time_ns to end_ns, after the present call had returned.
XFERPROF_RECORD(Hashing, hashing, 24, int64_t end_ns;);

struct RunArgument {
  static constexpr uint32_t kAnyIndex = ~0U;  // the register that holds its address tells
  Key buffer;
  uint32_t index;
  uint32_t is_address;  // `buffer` is a pointer into shared virtual memory
};
// A run is handed to the driver. id: its Op. `kernel` is the name as the host gave it, perhaps with CUs. The
// CUs are those of cu_mask, else the one at cu_address, else those of that name. Tail: the arguments that
// were given as buffers, then the registers from kFirstRegister on, in which ingest finds the others.
// `command` is the OpenCL command for which XRT started it. `iterations` is the host's count, or 0.
// kSuspected: the core may be no kernel, so this was a run only if a Done follows. kInContext: cu_mask holds
// the bit of a HardwareContext.
XFERPROF_RECORD(Run, run, 64, static constexpr uint8_t kByRegister = 1, kContinuous = 2, kSuspected = 4,
                kInContext = 8;
                static constexpr unsigned kFirstRegister = 4; Key device; uint64_t cu_mask[2];
                uint64_t cu_address; Text kernel; uint16_t arguments; uint16_t registers; Op command;
                uint32_t iterations;);
// The host polled the operation (id) and found it unfinished.
XFERPROF_RECORD(Busy, busy, 16);
// The operation (id) ended after last_busy_ns and by time_ns. kUnobserved: that is all that can be said.
// kWoken: at time_ns a thread had just been woken for it.
XFERPROF_RECORD(Done, done, 24, static constexpr uint8_t kFailed = 1, kUnobserved = 2, kWoken = 4;
                int64_t last_busy_ns;);
// The present call waited for the operation (id), or saw that it had finished.
XFERPROF_RECORD(Waited, waited, 16);
// The driver holds the run (id) back until another has ended.
XFERPROF_RECORD(After, after, 24, Op before; uint32_t unused;);
// What a transfer (id) moved, where that is less than was asked.
XFERPROF_RECORD(Moved, moved, 24, uint64_t bytes;);
// The driver's stamps for a run (id); 0 where it gave none.
XFERPROF_RECORD(DriverTimes, driver_times, 32, int64_t running_ns; int64_t completed_ns;);
// The simulator's clock, read between asked_ns and time_ns.
XFERPROF_RECORD(SimulatedTime, simulated_time, 40, Key device; int64_t asked_ns; int64_t simulated_ns;);

// OpenCL. kOverXrt: its commands' transfers and runs are also recorded as XRT makes them.
// kProfilingAdded: the host did not ask for profiling.
XFERPROF_RECORD(Queue, queue, 32, static constexpr uint8_t kInOrder = 1, kOverXrt = 2, kProfilingAdded = 4;
                Key key; Key device;);
// id: the argument's index, or with kAtOffset the offset of its register.
XFERPROF_RECORD(KernelArgument, kernel_argument, 24, static constexpr uint8_t kConst = 1, kAtOffset = 2;
                Text kernel; Text name;);
// A command (id, an Op) is about to be enqueued; transfers or a run of that id follow. kAfterAll: it waits
// for all before it on its queue. kBarrier: all after it wait for it. Tail: the Keys of the events that it
// waits for. kMigration: it is a migration, which a runtime may not skip. kBuffered: it is a command buffer,
// with any number of transfers and runs.
XFERPROF_RECORD(Command, command, 24, static constexpr uint8_t kAfterAll = 1, kBarrier = 2, kMigration = 4,
                kBuffered = 8;
                Key queue;);
// The command (id) has this event, or none. Without an id, a user event was made. kOwnEvent: the host did not
// ask for one.
XFERPROF_RECORD(Enqueued, enqueued, 24, static constexpr uint8_t kRefused = 1, kOwnEvent = 2; Key event;);
// The command (id) had ended by time_ns. kProfiled: its queue should give the times, on the device's clock.
// kPrompt: this was noticed as it happened.
XFERPROF_RECORD(Completed, completed, 48, static constexpr uint8_t kFailed = 1, kProfiled = 2, kPrompt = 4;
                uint64_t queued_ns; uint64_t submit_ns; uint64_t start_ns; uint64_t end_ns;);
// A thread of the program was asking the driver about commands from time_ns to end_ns.
XFERPROF_RECORD(Collecting, collecting, 24, int64_t end_ns;);
// The present call waited for an event, or with kQueue for all that its queue had held when the call began.
XFERPROF_RECORD(Awaited, awaited, 24, static constexpr uint8_t kQueue = 1; Key key;);
// The present call completed a user event.
XFERPROF_RECORD(Signalled, signalled, 24, Key event;);

// The user's regions. Those without a key nest on their thread. Tail of a begin or mark: the name.
XFERPROF_RECORD(RangeBegin, range_begin, 24, Key key;);
XFERPROF_RECORD(RangeEnd, range_end, 24, Key key;);
XFERPROF_RECORD(Mark, mark, 16);
// id: 1 to pause, 0 to resume.
XFERPROF_RECORD(Pause, pause, 16);
// A diagnostic. flags: its Severity.
XFERPROF_RECORD(Note, note, 24, Text kind; Text message;);

// Python was collecting garbage on this thread from start_ns to time_ns.
XFERPROF_RECORD(Garbage, garbage, 24, int64_t start_ns;);

// What the recorder sees of the program from outside. Its names are texts, modules, source sites and these:
// an address within an instruction, as its module was linked, and the frame that called it.
XFERPROF_RECORD(StackFrame, stack_frame, 32, Site outer; uint32_t module; uint64_t address;);
// From now on the thread (id) is as `flags` says, a Schedule. One that has ended is `unknown`.
XFERPROF_RECORD(Scheduled, scheduled, 24, uint32_t pid; uint32_t unused;);
// The innermost frame of the thread (id), which stands for this much of its processor time.
XFERPROF_RECORD(Sampled, sampled, 32, uint32_t pid; Site stack; int64_t weight_ns;);

// In the file `kept`. What lies before time_ns has been dropped, but for the records that follow this one.
// They belong before `read_bytes` in the stream that its tail names or, with kOfProcess, to that token.
XFERPROF_RECORD(Cut, cut, 24, static constexpr uint8_t kOfProcess = 1; uint64_t read_bytes;);

#undef XFERPROF_RECORD

}  // namespace xferprof::journal
