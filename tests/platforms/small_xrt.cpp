// Stands in for libxrt_coreutil on armv7, for which Debian builds no XRT. It is compiled from XRT's real
// headers, so its names and calling conventions are the real ones. It has what the examples need: one vadd.
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <thread>

#include "tests/platforms/true_log.h"

namespace xrt_core {
class device {};
}  // namespace xrt_core

namespace xrt {

class kernel_impl {};

class bo_impl {
 public:
  std::vector<int> words;
  uint64_t address = 0;
  xclDeviceHandle device = nullptr;
};

class run_impl {
 public:
  std::atomic<uint32_t> packet[1024] = {};
  std::shared_ptr<bo_impl> buffers[3];
  int elements = 0;
};

device::device(unsigned) : handle(std::make_shared<xrt_core::device>()) {}
device::operator xclDeviceHandle() const { return handle.get(); }

uuid device::load_xclbin(const std::string& path) {
  axlf image{};
  std::ifstream(path).read(reinterpret_cast<char*>(&image), sizeof image);
  return {image.m_header.uuid};
}

kernel::kernel(const device&, const uuid&, const std::string&, cu_access_mode)
    : handle(std::make_shared<kernel_impl>()) {}
int kernel::group_id(int) const { return 0; }

bo::bo(xclDeviceHandle device, size_t bytes, flags, memory_group) : handle(std::make_shared<bo_impl>()) {
  static uint64_t next_address = 0x10000000;
  handle->words.resize(bytes / sizeof(int));
  handle->device = device;
  handle->address = next_address;
  next_address += bytes;
}

size_t bo::size() const { return handle->words.size() * sizeof(int); }
uint64_t bo::address() const { return handle->address; }
memory_group bo::get_memory_group() const { return 0; }
bo::flags bo::get_flags() const { return flags::normal; }
void* bo::map() { return handle->words.data(); }

void bo::sync(xclBOSyncDirection direction, size_t bytes, size_t) {
  log_truth(direction == XCL_BO_SYNC_BO_TO_DEVICE ? "h2d" : "d2h", "PSDDR", true_now_ns(), bytes);
}

run::run(const kernel&) : handle(std::make_shared<run_impl>()) {}
void run::set_arg_at_index(int index, const bo& buffer) { handle->buffers[index] = buffer.get_handle(); }
void run::set_arg_at_index(int, const void* value, size_t bytes) {
  std::memcpy(&handle->elements, value, bytes);
}
ert_packet* run::get_ert_packet() const { return reinterpret_cast<ert_packet*>(handle->packet); }

void run::start() {
  static std::atomic<unsigned> started{0};
  static std::atomic<unsigned> ended{0};
  constexpr uint32_t kPayloadWords = 16 << 12;
  handle->packet[1] = 1;
  handle->packet[0] = kPayloadWords | ERT_CMD_STATE_NEW;
  std::thread([state = handle, turn = started++] {
    while (ended != turn) usleep(100);
    const long long start_ns = true_now_ns();
    for (int i = 0; i < state->elements; ++i)
      state->buffers[2]->words[i] = state->buffers[0]->words[i] + state->buffers[1]->words[i];
    log_truth("run", "vadd_1", start_ns, 0);
    state->packet[0] = kPayloadWords | ERT_CMD_STATE_COMPLETED;
    ++ended;
  }).detach();
}

ert_cmd_state run::wait(const std::chrono::milliseconds&) const {
  while ((handle->packet[0] & 0xf) != ERT_CMD_STATE_COMPLETED) usleep(100);
  return ERT_CMD_STATE_COMPLETED;
}

}  // namespace xrt

namespace xrt_core::bo {
xclDeviceHandle device_handle(const xrt::bo& buffer) { return buffer.get_handle()->device; }
}  // namespace xrt_core::bo
