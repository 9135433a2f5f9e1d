// Stands in for the kernel's driver under XRT's real shims: zocl on ARM, and xocl on x86-64. The device node
// is an ordinary file, which is the device's memory; this library answers its ioctls. The design is one vadd.
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstdarg>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/platforms/true_log.h"

namespace {

constexpr uint64_t kMemoryBytes = 256 << 20;
#ifdef __x86_64__
constexpr bool kZynq = false;
#else
constexpr bool kZynq = true;
#endif
constexpr uint64_t kFirstAddress = kZynq ? 0x10000000 : 0x4000000000;

enum Request : unsigned {
  kVersion = 0,
  kCreate = 0x40,
  kAdopt = 0x41,
  kMap = kZynq ? 0x43 : 0x42,
  kSync = kMap + 1,
  kInfo = kMap + 2,
  kExecute = kZynq ? 0x49 : 0x51,
  // xocl's:
  kReadUnmanaged = 0x4e,
  kWriteUnmanaged = 0x4f,
  kExecuteInContext = 0x52,
  kCopy = 0x59,
  kFindCu = 0x4e  // zocl's
};

struct Allocation {
  uint64_t offset_bytes;
  uint64_t bytes;
  uint32_t flags;
  char* user_memory;  // null if the host maps the device's
};

struct Board {
  std::mutex mutex;
  std::vector<Allocation> buffers = {{}};
  char* memory = nullptr;
  std::atomic<unsigned> started{0};
  std::atomic<unsigned> ended{0};
  std::atomic<unsigned> announced{0};
};

Board& board() {
  static auto* const only = new Board;
  return *only;
}

bool is_board(int descriptor) {
  char path[4096] = "";
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path, sizeof path - 1) > 0 && std::strstr(path, "/renderD128") != nullptr;
}

constexpr uint32_t kStartCu = 0, kChain = 19;
constexpr uint32_t kNew = 1, kCompleted = 4;

uint32_t opcode_of(const uint32_t* packet) { return packet[0] >> 23 & 0x1f; }

// A packet is its header, a mask of CUs and the registers; the arguments start at 0x10, 12 bytes apart.
void run_vadd(const uint32_t* packet) {
  const long long start_ns = true_now_ns();
  const auto argument = [&](int index) {
    return reinterpret_cast<int*>(board().memory +
                                  (packet[6 + 3 * index] - static_cast<uint32_t>(kFirstAddress)));
  };
  for (uint32_t i = 0; i < packet[15]; ++i) argument(2)[i] = argument(0)[i] + argument(1)[i];
  usleep(3000);
  log_truth("run", "vadd_1", start_ns, 0);
}

// The PCIe shim does not name a chain's members, so they are all the runs that are ready. Their states stay
// as they are: only the chain is marked as done.
std::vector<uint32_t*> runs_of(uint32_t* packet) {
  constexpr uint32_t kHoldsPacket = 1U << 31;
  if (opcode_of(packet) == kStartCu) return {packet};
  std::vector<uint32_t*> runs;
  for (const Allocation& buffer : board().buffers) {
    if (opcode_of(packet) != kChain || (buffer.flags & kHoldsPacket) == 0) continue;
    auto* member = reinterpret_cast<uint32_t*>(board().memory + buffer.offset_bytes);
    if (opcode_of(member) == kStartCu && (member[0] & 0xf) == kNew) runs.push_back(member);
  }
  return runs;
}

void execute(uint32_t* packet, const std::vector<uint32_t*>& runs, unsigned turn) {
  while (board().ended != turn) usleep(100);
  for (const uint32_t* run : runs) run_vadd(run);
  __atomic_store_n(packet, (packet[0] & ~0xfU) | kCompleted, __ATOMIC_RELEASE);
  ++board().ended;
}

uint32_t allocate(uint64_t bytes, uint32_t flags, char* user_memory) {
  const Allocation last = board().buffers.back();
  board().buffers.push_back(
      {(last.offset_bytes + last.bytes + 0xffff) & ~0xffffULL, bytes, flags, user_memory});
  return board().buffers.size() - 1;
}

void sync_buffer(const Allocation& buffer, bool to_device, uint64_t bytes, uint64_t offset_bytes) {
  const long long start_ns = true_now_ns();
  if (buffer.user_memory != nullptr) {
    char* device = board().memory + buffer.offset_bytes + offset_bytes;
    char* host = buffer.user_memory + offset_bytes;
    std::memcpy(to_device ? device : host, to_device ? host : device, bytes);
  }
  log_truth(to_device ? "h2d" : "d2h", kZynq ? "PSDDR" : "DDR[0]", start_ns, bytes);
}

void access_unmanaged(bool to_device, uint64_t address, uint64_t bytes, char* host) {
  const long long start_ns = true_now_ns();
  char* device = board().memory + (address - kFirstAddress);
  std::memcpy(to_device ? device : host, to_device ? host : device, bytes);
  log_truth(to_device ? "h2d" : "d2h", "DDR[0]", start_ns, bytes);
}

// On a card without DMA this is how data moves, between a buffer in host memory and one on the device.
void copy_buffer(const Allocation& to, const Allocation& from, uint64_t bytes, uint64_t offset_bytes) {
  constexpr uint32_t kHostOnly = 1U << 29;
  const long long start_ns = true_now_ns();
  std::memcpy(board().memory + to.offset_bytes + offset_bytes,
              board().memory + from.offset_bytes + offset_bytes, bytes);
  log_truth((from.flags & kHostOnly) != 0 ? "h2d" : "d2h", "DDR[0]", start_ns, bytes);
}

void answer(unsigned request, void* argument) {
  auto* words = static_cast<uint32_t*>(argument);
  auto* longs = static_cast<uint64_t*>(argument);
  std::vector<Allocation>& buffers = board().buffers;
  if (request == kVersion) {
    std::strcpy(reinterpret_cast<char*>(longs[3]), "zocl");
  } else if (request == kCreate) {
    words[2] = allocate(longs[0], words[3], nullptr);
  } else if (request == kAdopt) {
    words[4] = allocate(longs[1], words[5], reinterpret_cast<char*>(longs[0]));
  } else if (request == kMap) {
    longs[1] = buffers.at(words[0]).offset_bytes;
  } else if (request == kInfo) {
    const Allocation& buffer = buffers.at(words[0]);
    words[1] = buffer.flags;
    longs[1] = buffer.bytes;
    longs[2] = kFirstAddress + buffer.offset_bytes;
  } else if (kZynq && request == kFindCu) {
    longs[1] = 0;  // the first aperture and the first CU
  } else if (!kZynq && (request == kReadUnmanaged || request == kWriteUnmanaged)) {
    access_unmanaged(request == kWriteUnmanaged, longs[1], longs[2], reinterpret_cast<char*>(longs[3]));
  } else if (!kZynq && request == kCopy) {
    copy_buffer(buffers.at(words[0]), buffers.at(words[1]), longs[1], longs[2]);
  } else if (request == kSync) {
    sync_buffer(buffers.at(words[0]), words[kZynq ? 1 : 6] == 0, longs[kZynq ? 2 : 1], longs[kZynq ? 1 : 2]);
  } else if (request == kExecute || (!kZynq && request == kExecuteInContext)) {
    auto* packet = reinterpret_cast<uint32_t*>(board().memory + buffers.at(words[1]).offset_bytes);
    std::thread(execute, packet, runs_of(packet), board().started++).detach();
  }
}

}  // namespace

extern "C" int ioctl(int descriptor, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (!is_board(descriptor)) return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
  const std::lock_guard lock(board().mutex);
  if (board().memory == nullptr) {
    if (ftruncate(descriptor, kMemoryBytes) != 0) return -1;
    board().memory =
        static_cast<char*>(mmap(nullptr, kMemoryBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
  }
  answer(request & 0xff, argument);
  return 0;
}

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // glibc declares poll's array write-only
#endif

// The node is readable once after commands have ended.
extern "C" int poll(pollfd* descriptors, nfds_t count, int timeout_ms) {
  if (count != 1 || !is_board(descriptors[0].fd)) {
    const timespec timeout{timeout_ms / 1000, timeout_ms % 1000 * 1'000'000L};
    return ppoll(descriptors, count, timeout_ms < 0 ? nullptr : &timeout, nullptr);
  }
  const long long deadline_ns = true_now_ns() + timeout_ms * 1'000'000LL;
  for (; timeout_ms < 0 || true_now_ns() < deadline_ns; usleep(100)) {
    const unsigned ended = board().ended;
    if (board().announced.exchange(ended) != ended) return descriptors[0].revents = POLLIN;
  }
  return 0;
}
