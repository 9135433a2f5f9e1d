// Stands in for the Zynq's kernel driver, under XRT's real shim for ARM boards. The device node is an
// ordinary file, which is the board's memory; this library answers its ioctls. The design is one vadd.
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
constexpr uint64_t kFirstAddress = 0x10000000;
enum Request : unsigned {
  kVersion = 0,
  kCreate = 0x40,
  kMap = 0x43,
  kSync = 0x44,
  kInfo = 0x45,
  kExecute = 0x49,
  kFindCu = 0x4e
};

struct Allocation {
  uint64_t offset_bytes;
  uint64_t bytes;
  uint32_t flags;
};

struct Board {
  std::mutex mutex;
  std::vector<Allocation> buffers = {{0, 0, 0}};
  char* memory = nullptr;
  std::atomic<unsigned> started{0};
  std::atomic<unsigned> ended{0};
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

// A packet is its header, a mask of CUs and the registers; the arguments start at 0x10, 12 bytes apart.
void execute(uint32_t* packet, unsigned turn) {
  while (board().ended != turn) usleep(100);
  const long long start_ns = true_now_ns();
  const auto argument = [&](int index) {
    return reinterpret_cast<int*>(board().memory + (packet[6 + 3 * index] - kFirstAddress));
  };
  const bool is_run = (packet[0] >> 23 & 0x1f) == 0;
  if (is_run) {
    for (uint32_t i = 0; i < packet[15]; ++i) argument(2)[i] = argument(0)[i] + argument(1)[i];
    usleep(3000);
    log_truth("run", "vadd_1", start_ns, 0);
  }
  constexpr uint32_t kCompleted = 4;
  __atomic_store_n(packet, (packet[0] & ~0xfU) | kCompleted, __ATOMIC_RELEASE);
  ++board().ended;
}

void answer(unsigned request, void* argument) {
  auto* words = static_cast<uint32_t*>(argument);
  auto* longs = static_cast<uint64_t*>(argument);
  std::vector<Allocation>& buffers = board().buffers;
  if (request == kVersion) {
    std::strcpy(reinterpret_cast<char*>(longs[3]), "zocl");
  } else if (request == kCreate) {
    words[2] = buffers.size();
    buffers.push_back(
        {(buffers.back().offset_bytes + buffers.back().bytes + 0xffff) & ~0xffffULL, longs[0], words[3]});
  } else if (request == kMap) {
    longs[1] = buffers.at(words[0]).offset_bytes;
  } else if (request == kInfo) {
    const Allocation& buffer = buffers.at(words[0]);
    words[1] = buffer.flags;
    longs[1] = buffer.bytes;
    longs[2] = kFirstAddress + buffer.offset_bytes;
  } else if (request == kFindCu) {
    longs[1] = 0;  // the first aperture and the first CU
  } else if (request == kSync) {
    log_truth(words[1] == 0 ? "h2d" : "d2h", "PSDDR", true_now_ns(), longs[2]);
  } else if (request == kExecute) {
    auto* packet = reinterpret_cast<uint32_t*>(board().memory + buffers.at(words[1]).offset_bytes);
    std::thread(execute, packet, board().started++).detach();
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

// A file is always readable, so XRT would spin while it waits for a command.
extern "C" int poll(pollfd* descriptors, nfds_t count, int timeout_ms) {
  if (count == 1 && is_board(descriptors[0].fd)) usleep(200);
  const timespec timeout{timeout_ms / 1000, timeout_ms % 1000 * 1'000'000L};
  return ppoll(descriptors, count, timeout_ms < 0 ? nullptr : &timeout, nullptr);
}
