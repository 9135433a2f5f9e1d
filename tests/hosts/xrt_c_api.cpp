// The serial loop of xrt_loops.cpp in XRT's C API, and in its xcl interface.
#include <dlfcn.h>
#include <ert.h>
#include <sys/mman.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <iterator>

#include "tests/hosts/host.h"

namespace {

constexpr int kElements = 65536;
constexpr size_t kBytes = kElements * sizeof(int);

// Its passes take turns among the ways of starting a run and of learning its end.
void c_api() {
  xrtDeviceHandle device = xrtDeviceOpen(0);
  xuid_t uuid;
  REQUIRE(xrtDeviceLoadXclbinFile(device, xclbin_path.c_str()) == 0 &&
          xrtDeviceGetXclbinUUID(device, uuid) == 0);
  xrtKernelHandle kernel = xrtPLKernelOpen(device, uuid, "vadd");
  xrtBufferHandle buffers[3];
  for (xrtBufferHandle& buffer : buffers) buffer = xrtBOAlloc(device, kBytes, 0, 0);
  for (int i = 0; i < option("iterations", 12); ++i) {
    for (int input = 0; input < 2; ++input) {
      static_cast<int*>(xrtBOMap(buffers[input]))[kElements - 1] = i;
      REQUIRE(xrtBOSync(buffers[input], XCL_BO_SYNC_BO_TO_DEVICE, kBytes, 0) == 0);
    }
    static std::atomic<bool> called;
    called = false;
    xrtRunHandle run =
        i % 3 == 0 ? xrtKernelRun(kernel, buffers[0], buffers[1], buffers[2], kElements) : xrtRunOpen(kernel);
    if (i % 3 != 0) {
      for (int argument = 0; argument < 3; ++argument) xrtRunSetArg(run, argument, buffers[argument]);
      xrtRunSetArg(run, 3, kElements);
      if (i % 3 == 2)
        xrtRunSetCallback(
            run, ERT_CMD_STATE_COMPLETED, [](xrtRunHandle, ert_cmd_state, void*) { called = true; }, nullptr);
      xrtRunStart(run);
    }
    if (i % 3 == 0) xrtRunWait(run);
    while (i % 3 == 1 && xrtRunState(run) != ERT_CMD_STATE_COMPLETED) sleep_us(50);
    while (i % 3 == 2 && !called) sleep_us(50);
    int sum = 0;
    REQUIRE(xrtBOSync(buffers[2], XCL_BO_SYNC_BO_FROM_DEVICE, kBytes, 0) == 0);
    REQUIRE(xrtBORead(buffers[2], &sum, sizeof sum, kBytes - sizeof sum) == 0 && sum == 2 * i);
    if (i % 3 != 2) xrtRunClose(run);  // XRT may still be using one whose callback has run
  }
  for (xrtBufferHandle buffer : buffers) xrtBOFree(buffer);
}

// With lookup=1 the functions that matter are found by name.
void xcl_api() {
  void* library = dlopen("libxrt_core.so.2", RTLD_NOW);
  const bool by_name = option("lookup", 0) != 0;
  const auto sync = by_name ? reinterpret_cast<decltype(&xclSyncBO)>(dlsym(library, "xclSyncBO")) : xclSyncBO;
  const auto execute =
      by_name ? reinterpret_cast<decltype(&xclExecBuf)>(dlsym(library, "xclExecBuf")) : xclExecBuf;
  std::ifstream file(xclbin_path);
  const std::string image{std::istreambuf_iterator<char>(file), {}};
  xclDeviceHandle device = xclOpen(0, nullptr, XCL_QUIET);
  REQUIRE(xclLoadXclBin(device, reinterpret_cast<const axlf*>(image.data())) == 0);
  const xclBufferHandle command = xclAllocBO(device, 4096, 0, XCL_BO_FLAGS_EXECBUF);
  auto* packet = static_cast<ert_start_kernel_cmd*>(xclMapBO(device, command, true));
  xclBufferHandle buffers[3];
  for (int argument = 0; argument < 3; ++argument) {
    xclBOProperties properties{};
    xclGetBOProperties(device, buffers[argument] = xclAllocBO(device, kBytes, 0, 0), &properties);
    std::memcpy(packet->data + 4 + 3 * argument, &properties.paddr, sizeof properties.paddr);
  }
  uint32_t* registers = packet->data;
  registers[13] = kElements;
  packet->count = 15;
  packet->cu_mask = 3;
  for (int i = 0; i < option("iterations", 12); ++i) {
    for (int input = 0; input < 2; ++input) {
      xclWriteBO(device, buffers[input], &i, sizeof i, 0);
      REQUIRE(sync(device, buffers[input], XCL_BO_SYNC_BO_TO_DEVICE, kBytes, 0) == 0);
    }
    packet->state = ERT_CMD_STATE_NEW;
    REQUIRE(execute(device, command) == 0);
    while (xclExecWait(device, 1000) == 0 || packet->state != ERT_CMD_STATE_COMPLETED) continue;
    REQUIRE(sync(device, buffers[2], XCL_BO_SYNC_BO_FROM_DEVICE, kBytes, 0) == 0);
    REQUIRE(*static_cast<int*>(xclMapBO(device, buffers[2], false)) == 2 * i);
  }
  munmap(packet, 4096);
  xclFreeBO(device, command);
  xclClose(device);
}

}  // namespace

int main(int argc, char** argv) { return run_scenario(argc, argv, {{"c_api", c_api}, {"xcl_api", xcl_api}}); }
