// Stands in for amdxdna, the kernel's driver of the Ryzen AI NPU, under XRT's real shim. The device node is
// an ordinary file, which holds every buffer; this library answers its ioctls. A run computes nothing, and
// lasts as many microseconds as the first word of its instructions says.
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>
#include <condition_variable>
#include <cstdarg>
#include <cstdint>
#include <cstring>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/platforms/true_log.h"

namespace {

using Lock = std::unique_lock<std::mutex>;

constexpr uint64_t kFileBytes = 1 << 30, kHeapAddress = 0x4000000, kNone = ~0ULL;
enum Request : unsigned {
  kCreateContext = 0x40,
  kCreateBuffer = 0x43,
  kDescribeBuffer = 0x44,
  kExecute = 0x46,
  kQuery = 0x47,
  kWaitForPoint = 0xca
};
enum BufferType : uint32_t { kHeap = 2, kInHeap = 3 };
enum Opcode : uint32_t { kStartCu = 0, kChain = 19 };

struct Allocation {
  uint64_t file_offset_bytes;  // kNone for a part of the heap
  uint64_t address;            // kNone where the NPU uses the host's
};

struct Context {
  std::deque<uint32_t*> packets;  // the first is running
  uint64_t submitted = 0;
  uint64_t ended = 0;
};

struct Npu {
  std::mutex mutex;
  std::condition_variable changed;
  char* memory = nullptr;
  char* heap = nullptr;
  uint64_t used_bytes = 0;
  uint64_t used_heap_bytes = 0;
  std::vector<Allocation> buffers = {{}};
  std::deque<Context> contexts = {{}};
  // As on Strix, every context has all the columns, in turns.
  const bool takes_turns = getenv("CARD_TAKES_TURNS") != nullptr;
  std::mutex columns;
};

Npu& npu() {
  static auto* const only = new Npu;
  return *only;
}

bool is_npu(int descriptor) {
  char path[4096] = "";
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path, sizeof path - 1) > 0 && std::strstr(path, "/accel0") != nullptr;
}

uint32_t* packet_of(uint64_t handle) {
  return reinterpret_cast<uint32_t*>(npu().memory + npu().buffers.at(handle).file_offset_bytes);
}

uint32_t opcode_of(const uint32_t* packet) { return packet[0] >> 23 & 0x1f; }

// Behind the header and the mask, the instructions' address is the second argument, or in the ELF flows comes
// before the arguments.
uint32_t microseconds_of(const uint32_t* packet) {
  const uint32_t address = packet[opcode_of(packet) == kStartCu ? 4 : 2];
  return *reinterpret_cast<const uint32_t*>(npu().heap + (address - kHeapAddress));
}

// A chain is a count, five other words, and its members' handles in 64 bits each.
std::vector<uint32_t> runs_of(const uint32_t* packet) {
  if (opcode_of(packet) != kChain) return {microseconds_of(packet)};
  std::vector<uint32_t> runs(packet[1]);
  for (size_t i = 0; i < runs.size(); ++i) runs[i] = microseconds_of(packet_of(packet[7 + 2 * i]));
  return runs;
}

// Only the packet that was submitted is marked, and so never a chain's members.
void serve_context(size_t handle) {
  constexpr uint32_t kCompleted = 4;
  for (Lock lock(npu().mutex);;) {
    Context& context = npu().contexts[handle];
    npu().changed.wait(lock, [&] { return !context.packets.empty(); });
    uint32_t* packet = context.packets.front();
    const std::vector<uint32_t> runs = runs_of(packet);
    lock.unlock();
    const Lock columns = npu().takes_turns ? Lock(npu().columns) : Lock();
    for (const uint32_t microseconds : runs) {
      const long long start_ns = true_now_ns();
      if (microseconds != 0) usleep(microseconds);
      log_truth("run", std::to_string(handle).c_str(), start_ns, 0);
    }
    __atomic_store_n(packet, (packet[0] & ~0xfU) | kCompleted, __ATOMIC_RELEASE);
    lock.lock();
    context.packets.pop_front();
    ++context.ended;
    npu().changed.notify_all();
  }
}

uint32_t create_buffer(uint64_t bytes, uint32_t type) {
  constexpr uint64_t kAlignment = 0x8000;
  uint64_t& used_bytes = type == kInHeap ? npu().used_heap_bytes : npu().used_bytes;
  if (type == kHeap) npu().heap = npu().memory + used_bytes;
  npu().buffers.push_back(type == kInHeap ? Allocation{kNone, kHeapAddress + used_bytes}
                                          : Allocation{used_bytes, type == kHeap ? kHeapAddress : kNone});
  used_bytes += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return npu().buffers.size() - 1;
}

void answer_query(uint32_t what, uint16_t* answer, size_t bytes) {
  constexpr uint32_t kArray = 1;
  std::memset(answer, 0, bytes);
  if (what != kArray) return;
  answer[2] = 4;  // columns
  answer[3] = 6;  // rows
  answer[8] = 4;  // rows of cores
}

// The structures are those of amdxdna_accel.h and drm.h.
int answer(Lock& lock, unsigned request, void* argument) {
  auto* words = static_cast<uint32_t*>(argument);
  auto* longs = static_cast<uint64_t*>(argument);
  if (request == kCreateContext) {
    words[12] = words[13] = npu().contexts.size();  // its handle, and that of its timeline
    npu().contexts.emplace_back();
    std::thread(serve_context, words[12]).detach();
  } else if (request == kCreateBuffer) {
    words[7] = create_buffer(longs[2], words[6]);
  } else if (request == kDescribeBuffer) {
    longs[3] = npu().buffers.at(words[4]).file_offset_bytes;
    longs[5] = npu().buffers.at(words[4]).address;
  } else if (request == kExecute) {
    Context& context = npu().contexts.at(words[4]);
    context.packets.push_back(packet_of(longs[3]));
    longs[6] = context.submitted++;
    npu().changed.notify_all();
  } else if (request == kQuery) {
    answer_query(words[0], reinterpret_cast<uint16_t*>(longs[1]), words[1]);
  } else if (request == kWaitForPoint) {
    const Context& context = npu().contexts.at(*reinterpret_cast<const uint32_t*>(longs[0]));
    const uint64_t point = *reinterpret_cast<const uint64_t*>(longs[1]);
    const std::chrono::steady_clock::time_point deadline{std::chrono::nanoseconds(longs[2])};
    if (!npu().changed.wait_until(lock, deadline, [&] { return context.ended > point; })) {
      errno = ETIME;
      return -1;
    }
  }
  return 0;
}

}  // namespace

extern "C" int ioctl(int descriptor, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (!is_npu(descriptor)) return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
  Lock lock(npu().mutex);
  if (npu().memory == nullptr) {
    if (ftruncate(descriptor, kFileBytes) != 0) return -1;
    npu().memory =
        static_cast<char*>(mmap(nullptr, kFileBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
  }
  return answer(lock, request & 0xff, argument);
}

// The shim locks its buffers in memory, which a user's usual limit does not allow.
extern "C" void* mmap(void* address, size_t bytes, int protection, int flags, int descriptor,
                      off_t offset_bytes) {
  return reinterpret_cast<void*>(
      syscall(SYS_mmap, address, bytes, protection, flags & ~MAP_LOCKED, descriptor, offset_bytes));
}
