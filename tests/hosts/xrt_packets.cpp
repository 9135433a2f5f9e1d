// Hosts whose runs get their arguments in other forms than a map of registers.
#include <ert.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <fstream>
#include <iterator>
#include <vector>

#include "tests/hosts/host.h"

namespace {

constexpr uint32_t kElements = 1024;
constexpr size_t kBytes = kElements * sizeof(int);

// On a fast adapter, XRT makes a descriptor of them. No hook sees these being set as buffers.
void addresses() {
  xrt::device device(0);
  xrt::kernel kernel(device, device.load_xclbin(xclbin_path), "vadd");
  const xrt::bo buffers[] = {{device, kBytes, 0}, {device, kBytes, 0}, {device, kBytes, 0}};
  REQUIRE(kernel(buffers[0].address(), buffers[1].address(), buffers[2].address(), kElements).wait() ==
          ERT_CMD_STATE_COMPLETED);
}

void variadic() {
  xrtDeviceHandle device = xrtDeviceOpen(0);
  xuid_t uuid;
  REQUIRE(xrtDeviceLoadXclbinFile(device, xclbin_path.c_str()) == 0 &&
          xrtDeviceGetXclbinUUID(device, uuid) == 0);
  xrtBufferHandle buffers[3];
  for (xrtBufferHandle& buffer : buffers) buffer = xrtBOAlloc(device, kBytes, 0, 0);
  xrtRunHandle run =
      xrtKernelRun(xrtPLKernelOpen(device, uuid, "vadd"), buffers[0], buffers[1], buffers[2], kElements);
  REQUIRE(xrtRunWait(run) == ERT_CMD_STATE_COMPLETED);
  xrtRunClose(run);
  for (xrtBufferHandle buffer : buffers) xrtBOFree(buffer);
}

// Pairs of a register's offset and its value, on the CU of bit 0.
template <ert_cmd_opcode kOpcode>
void pairs() {
  std::ifstream file(xclbin_path);
  const std::string image{std::istreambuf_iterator<char>(file), {}};
  xclDeviceHandle device = xclOpen(0, nullptr, XCL_QUIET);
  REQUIRE(xclLoadXclBin(device, reinterpret_cast<const axlf*>(image.data())) == 0);
  std::vector<uint32_t> words(kOpcode == ERT_EXEC_WRITE ? 6 : 0);
  words.insert(words.end(), {0x34, kElements});
  for (const uint32_t offset : {0x10, 0x1c, 0x28}) {
    xclBOProperties buffer{};
    xclGetBOProperties(device, xclAllocBO(device, kBytes, 0, 0), &buffer);
    words.insert(words.end(), {offset + 4, static_cast<uint32_t>(buffer.paddr >> 32), offset,
                               static_cast<uint32_t>(buffer.paddr)});
  }
  const xclBufferHandle command = xclAllocBO(device, 4096, 0, XCL_BO_FLAGS_EXECBUF);
  auto* packet = static_cast<ert_start_kernel_cmd*>(xclMapBO(device, command, true));
  std::copy(words.begin(), words.end(), packet->data);
  packet->state = ERT_CMD_STATE_NEW;
  packet->opcode = kOpcode;
  packet->count = 1 + words.size();
  packet->cu_mask = 1;
  REQUIRE(xclExecBuf(device, command) == 0);
  while (xclExecWait(device, 1000) == 0) continue;
  REQUIRE(packet->state == ERT_CMD_STATE_COMPLETED);
}

template <xrt::bo::flags kFlags>
void one_sync() {
  xrt::device device(0);
  device.load_xclbin(xclbin_path);
  xrt::bo(device, kBytes, kFlags, 0).sync(XCL_BO_SYNC_BO_TO_DEVICE);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"addresses", addresses},
                       {"variadic", variadic},
                       {"key_value", pairs<ERT_START_KEY_VAL>},
                       {"exec_write", pairs<ERT_EXEC_WRITE>},
                       {"peer_to_peer", one_sync<xrt::bo::flags::p2p>},
                       {"cacheable", one_sync<xrt::bo::flags::cacheable>}});
}
