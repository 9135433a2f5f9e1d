// The less common parts of XRT's C++ API, and designs that are not a simple loop.
#include <experimental/xrt_ip.h>
#include <experimental/xrt_mailbox.h>
#include <experimental/xrt_profile.h>
#include <experimental/xrt_queue.h>
#include <xferprof/annotate.h>

#include <vector>

#include "tests/hosts/vadd.h"

namespace {

constexpr auto kUp = XCL_BO_SYNC_BO_TO_DEVICE;
constexpr auto kDown = XCL_BO_SYNC_BO_FROM_DEVICE;

void buffers() {
  Vadd vadd;
  alignas(4096) static int own[2048];
  xrt::bo whole(vadd.device, 65536, 0);
  xrt::bo part(whole, 8192, 16384);
  xrt::bo user(vadd.device, own, sizeof own, 0);
  xrt::bo host_only(vadd.device, 4096, xrt::bo::flags::host_only, 0);
  xrt::bo imported(vadd.device, whole.export_buffer());
  for (const auto& [bo, name] : {std::pair(&whole, "whole"),
                                 {&part, "part"},
                                 {&user, "user"},
                                 {&host_only, "host_only"},
                                 {&imported, "imported"}})
    xferprof::name_buffer(*bo, name);
  {
    xrt::bo far(vadd.device, 12288, 1);
    xferprof::name_buffer(far, "far");
    far.sync(kUp);
    far.copy(user, 1024, 0, 2048);
  }
  whole.write(own, 512, 0);
  whole.sync(kUp, 1000, 24);
  part.sync(kUp, 4096, 4096);
  user.sync(kUp);
  host_only.sync(kUp);
  vadd.kernel(part, whole.address() + 32768, user, 16).wait();
  user.sync(kDown);
  whole.read(own, 256, 0);
}

void regions() {
  Vadd vadd;
  BufferSet set(vadd);
  xrt::profile::user_range vendors("vendor's", "tip");
  for (int i = 0; i < 3; ++i) {
    const xferprof::Range outer("frame \"1\"");
    const xferprof::Range inner("inner");
    set.pass(i);
  }
  vendors.end();
  xrt::profile::user_event().mark("vendor's mark");
  xferprof_mark("mark");
  xferprof_pause();
  BufferSet unseen(vadd, 1024);
  unseen.pass(1);
  xferprof_resume();
  unseen.pass(2);
}

void queue() {
  Vadd vadd;
  BufferSet set(vadd);
  xrt::queue tasks;
  tasks.enqueue([&] { set.upload(5); });
  tasks.enqueue([&] {
    set.run.start();
    set.run.wait();
  });
  tasks.enqueue([&] { set.download(5); }).wait();
}

// With FAIL_SYNC=1, FAIL_RUN=1 and HANG_RUN=2.
void errors() {
  Vadd vadd;
  BufferSet set(vadd);
  try {
    set.upload(1);
  } catch (const std::system_error& error) {
    printf("sync: %d\n", error.code().value());
  }
  set.run.start();
  printf("run: %d\n", set.run.wait());
  set.run.start();
  printf("timeout: %d\n", set.run.wait(std::chrono::milliseconds(5)));
  printf("abort: %d\n", set.run.abort());
  errno = EDOM;
  set.pass(2);
  printf("errno: %d\n", errno);
}

// Polls at once (0), late (1) or never (2).
void registers() {
  xrt::device device(0);
  const xrt::uuid uuid = device.load_xclbin(xclbin_path);
  xrt::ip ip(device, uuid, "vadd:{vadd_2}");
  constexpr uint32_t kElements = 200'000;
  xrt::bo memory(device, 3 * kElements * sizeof(int), 0);
  for (int i = 0; i < option("iterations", 4); ++i) {
    memory.sync(kUp, 2 * kElements * sizeof(int), 0);
    for (uint32_t argument = 0; argument < 3; ++argument) {
      const uint64_t address = memory.address() + argument * kElements * sizeof(int);
      ip.write_register(0x10 + 12 * argument, address);
      ip.write_register(0x14 + 12 * argument, address >> 32);
    }
    for (uint32_t word = 0; word < option("writes", 0); ++word) ip.write_register(0x1000 + 4 * word, word);
    ip.write_register(0x34, kElements);
    ip.write_register(0, 1);
    if (option("poll", 0) != 0) sleep_us(30'000);
    while (option("poll", 0) != 2 && (ip.read_register(0) & 2) == 0) continue;
    memory.sync(kDown, kElements * sizeof(int), 2 * kElements * sizeof(int));
  }
}

// The reader is started well before the writer, and stalls until then.
void streams() {
  Vadd design(0, "reader");
  xrt::kernel writer(design.device, design.uuid, "writer");
  constexpr int kElements = 100'000;
  xrt::bo in(design.device, kElements * sizeof(int), 0);
  xrt::bo out(design.device, kElements * sizeof(int), 0);
  for (int i = 0; i < 4; ++i) {
    in.map<int*>()[7] = i;
    in.sync(kUp);
    xrt::run reading = design.kernel(in, nullptr, kElements);
    sleep_us(3000);
    writer(nullptr, out, kElements).wait();
    reading.wait();
    out.sync(kDown);
    REQUIRE(out.map<int*>()[7] == i);
  }
}

void mailbox() {
  Vadd design(0, "counter");
  xrt::bo in(design.device, 4096, 0);
  xrt::bo out(design.device, 4096, 0);
  xrt::run run = design.kernel(xrt::autostart{200}, in, out, 1024, 1);
  xrt::mailbox box(run);
  for (int i = 0; i < 3; ++i) {
    in.sync(kUp);
    box.set_arg(3, i);
    box.write();
    box.read();
  }
  run.wait();
}

// The kernel reads host memory, or with p2p=1 a buffer that a drive has filled.
void unseen_traffic() {
  Vadd vadd;
  constexpr int kElements = 100'000;
  const auto flags = option("p2p", 0) != 0 ? xrt::bo::flags::p2p : xrt::bo::flags::host_only;
  xrt::bo in(vadd.device, kElements * sizeof(int), flags, 0);
  xrt::bo out(vadd.device, kElements * sizeof(int), flags, 0);
  for (int i = 0; i < 5; ++i) {
    in.map<int*>()[0] = i;
    vadd.kernel(in, in, out, kElements).wait();
    REQUIRE(out.map<int*>()[0] == 2 * i);
  }
}

void card_to_card() {
  Vadd first(0);
  Vadd second(1);
  BufferSet from(first);
  BufferSet to(second);
  from.pass(1);
  to.upload(1);
  to.a.copy(from.sum);
  to.run.start();
  to.run.wait();
  to.sum.sync(kDown);
  REQUIRE(to.sums[0] == 3 + 2);
}

// The second xclbin has as many CUs as the option says.
void two_xclbins() {
  for (int turn = 0; turn < 2; ++turn) {
    Vadd vadd;
    BufferSet set(vadd);
    for (int i = 0; i < 4; ++i) set.pass(i);
    xclbin_path = xclbin_path.substr(0, xclbin_path.rfind('/')) + "/vadd_x" +
                  std::to_string(option("cus", 4)) + ".xclbin";
  }
}

void tiny_runs_on_many_banks() {
  Vadd vadd;
  std::vector<xrt::bo> memories;
  for (int bank = 0; bank < option("banks", 32); ++bank)
    memories.emplace_back(vadd.device, 4096, bank).sync(kUp);
  std::vector<xrt::run> runs;
  for (int i = 0; i < option("iterations", 2000); ++i) {
    const xrt::bo& memory = memories[i % memories.size()];
    runs.push_back(vadd.kernel(memory, memory, memory, 4));
  }
  for (xrt::run& run : runs) run.wait();
  for (xrt::bo& memory : memories) memory.sync(kDown);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"buffers", buffers},
                       {"regions", regions},
                       {"queue", queue},
                       {"errors", errors},
                       {"registers", registers},
                       {"streams", streams},
                       {"mailbox", mailbox},
                       {"unseen_traffic", unseen_traffic},
                       {"card_to_card", card_to_card},
                       {"two_xclbins", two_xclbins},
                       {"tiny_runs", tiny_runs_on_many_banks}});
}
