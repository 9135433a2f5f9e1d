// Brings XRT into a program that has none, and uses it already in a constructor.
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>

namespace {

void upload(size_t bytes) {
  const xrt::device device(0);
  xrt::bo(device, bytes, 0).sync(XCL_BO_SYNC_BO_TO_DEVICE);
}

[[gnu::constructor]] void upload_on_load() { upload(4096); }

}  // namespace

extern "C" void plugin_work() { upload(8192); }
