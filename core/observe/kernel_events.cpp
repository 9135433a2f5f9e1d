#include "core/observe/kernel_events.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

namespace xferprof::observe {
namespace {

using journal::Schedule;
using Kind = ThreadChange::Kind;

// Enough for a few dozen ordinary frames. Beyond it the outer ones are missing.
constexpr uint32_t kStackBytes = 16384;
constexpr size_t kLongestRecordBytes = kStackBytes + 512;
// The first is what any user may lock for each processor. Other recordings may have taken that.
constexpr size_t kLargestRingBytes = size_t{512} << 10;
constexpr size_t kSmallestRingBytes = size_t{64} << 10;
// The rest of the descriptors are the program's.
constexpr rlim_t kShareOfDescriptors = 2;

[[noreturn]] void refuse(int error) { throw std::system_error(error, std::generic_category()); }

perf_event_attr attributes_for(bool next_program, bool samples) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = samples ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY;
  wanted.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  wanted.disabled = wanted.enable_on_exec = next_program;
  wanted.inherit = wanted.context_switch = wanted.task = wanted.comm = wanted.sample_id_all = 1;
  wanted.exclude_hv = wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  if (!samples) return wanted;
  wanted.mmap = 1;
  wanted.sample_period = KernelEvents::kSamplePeriodNs;
  wanted.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = kRegisterMask;
  wanted.sample_stack_user = kStackBytes;
  return wanted;
}

// An ordinary user gets no samples while a thread is in the kernel. Whoever may have them does.
int open_event(perf_event_attr& wanted, uint32_t thread, int processor) {
  for (;; wanted.exclude_kernel = 1) {
    const long opened = syscall(SYS_perf_event_open, &wanted, thread, processor, -1, PERF_FLAG_FD_CLOEXEC);
    if (opened >= 0 || wanted.exclude_kernel != 0) return static_cast<int>(opened);
  }
}

struct Ids {
  uint32_t pid;
  uint32_t tid;
  int64_t time_ns;
};

// A sample's `words` are its ids, the kind of its registers, those, and its stack between two lengths.
journal::Site unwind_sample(const uint64_t* words, const Ids& ids, const KernelEvents::Listener& listener) {
  constexpr uint64_t kOwnKind = sizeof(void*) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
  if (words[2] != kOwnKind) return journal::Site::none;
  const uint64_t* registers = words + 3;
  const uint64_t room_bytes = registers[kRegisters];
  const uint64_t* stack = registers + kRegisters + 1;
  const auto filled_bytes = static_cast<size_t>(room_bytes == 0 ? 0 : stack[room_bytes / 8]);
  return listener.unwind(ids.pid, ids.tid, {registers, {reinterpret_cast<const char*>(stack), filled_bytes}});
}

// Returns the record's time.
int64_t decode(const perf_event_header& header, const uint64_t* words, const KernelEvents::Listener& listener,
               std::vector<ThreadChange>& changes) {
  const auto* body = reinterpret_cast<const char*>(words);
  Ids ids{};
  std::memcpy(&ids,
              header.type == PERF_RECORD_SAMPLE ? body : body + header.size - sizeof header - sizeof ids,
              sizeof ids);
  // Whom a record of a task or a name is about.
  uint32_t subject[3];
  std::memcpy(subject, body, sizeof subject);
  switch (header.type) {
    case PERF_RECORD_SWITCH:
      changes.push_back({ids.time_ns, ids.pid, ids.tid, Kind::scheduled,
                         (header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0           ? Schedule::running
                         : (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? Schedule::preempted
                                                                                    : Schedule::blocked});
      break;
    case PERF_RECORD_SAMPLE:
      changes.push_back({ids.time_ns, ids.pid, ids.tid, Kind::sampled, Schedule::running,
                         unwind_sample(words, ids, listener)});
      break;
    case PERF_RECORD_FORK:
      changes.push_back({ids.time_ns, subject[0], subject[2], Kind::scheduled, Schedule::preempted});
      break;
    case PERF_RECORD_EXIT:
      changes.push_back({ids.time_ns, subject[0], subject[2], Kind::ended});
      break;
    case PERF_RECORD_COMM:
      if ((header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
        changes.push_back({ids.time_ns, ids.pid, ids.tid, Kind::scheduled, Schedule::running});
        listener.code_changed(ids.pid);
      } else if (std::string_view(body + 8).rfind(kOwnThreadPrefix, 0) == 0) {
        changes.push_back({ids.time_ns, subject[0], subject[1], Kind::is_ours});
      }
      break;
    case PERF_RECORD_MMAP:
      listener.code_changed(ids.pid);
      break;
    default:
      break;
  }
  return ids.time_ns;
}

}  // namespace

KernelEvents::Descriptor::~Descriptor() { close(number); }

void KernelEvents::Unmap::operator()(void* address) const { munmap(address, bytes); }

KernelEvents::Ring KernelEvents::map_ring(int descriptor) {
  for (size_t bytes = kLargestRingBytes; bytes >= kSmallestRingBytes; bytes /= 2) {
    const size_t mapped_bytes = bytes + getpagesize();
    void* address = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (address != MAP_FAILED) return {address, Unmap{mapped_bytes}};
  }
  refuse(ENOMEM);
}

KernelEvents::KernelEvents(const std::vector<uint32_t>& threads, bool samples)
    : record_(kLongestRecordBytes / 8) {
  perf_event_attr wanted = attributes_for(threads.empty(), samples);
  const std::vector<uint32_t> observed = threads.empty() ? std::vector<uint32_t>{0} : threads;
  const auto processors = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
                      observed.size() * processors > limit.rlim_cur / kShareOfDescriptors)
    refuse(EMFILE);
  for (int processor = 0; processor < processors; ++processor) {
    int with_ring = -1;
    for (const uint32_t thread : observed) {
      const int descriptor = open_event(wanted, thread, processor);
      // The thread has ended, or the processor is off.
      if (descriptor < 0 && (errno == ESRCH || errno == ENODEV)) continue;
      if (descriptor < 0) refuse(errno);
      descriptors_.emplace_back(descriptor);
      if (with_ring < 0) {
        rings_.push_back(map_ring(with_ring = descriptor));
      } else if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, with_ring) != 0) {
        refuse(errno);
      }
    }
  }
  if (rings_.empty()) refuse(ENODEV);
}

void KernelEvents::drain_ring(const Ring& ring, const Listener& listener, std::vector<ThreadChange>& changes,
                              Drained& drained) {
  auto& control = *static_cast<perf_event_mmap_page*>(ring.get());
  const char* data = static_cast<const char*>(ring.get()) + control.data_offset;
  const auto ring_bytes = static_cast<size_t>(control.data_size);
  const uint64_t first = control.data_tail;
  uint64_t tail = first;
  int64_t last_ns = 0;
  // The room is given back only at the end, so the length read says whether anything had to be dropped.
  while (tail != __atomic_load_n(&control.data_head, __ATOMIC_ACQUIRE)) {
    perf_event_header header{};
    std::memcpy(&header, data + tail % ring_bytes, sizeof header);
    const auto offset_bytes = static_cast<size_t>((tail + sizeof header) % ring_bytes);
    const size_t bytes = std::min(header.size - sizeof header, kLongestRecordBytes);
    const size_t before_wrap_bytes = std::min(bytes, ring_bytes - offset_bytes);
    auto* copy = reinterpret_cast<char*>(record_.data());
    std::memcpy(copy, data + offset_bytes, before_wrap_bytes);
    std::memcpy(copy + before_wrap_bytes, data, bytes - before_wrap_bytes);
    last_ns = decode(header, record_.data(), listener, changes);
    tail += header.size;
  }
  __atomic_store_n(&control.data_tail, tail, __ATOMIC_RELEASE);
  drained.crowded = drained.crowded || tail - first > ring_bytes / 4;
  constexpr size_t kLeastRoomBytes = 128;  // for a switch, and for the note of what was dropped before it
  if (tail - first + kLeastRoomBytes > ring_bytes)
    drained.lost_from_ns = std::min(drained.lost_from_ns, last_ns);
}

KernelEvents::Drained KernelEvents::drain(const Listener& listener, std::vector<ThreadChange>& changes) {
  Drained drained;
  for (const Ring& ring : rings_) drain_ring(ring, listener, changes, drained);
  return drained;
}

}  // namespace xferprof::observe
