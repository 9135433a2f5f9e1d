// Executes a generated program on the real XRT.
//
//   oracle_host SCRIPT HOST_SPEED XCLBIN
#include <semaphore.h>
#include <sys/prctl.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <iostream>

#include "tests/hosts/host.h"
#include "tests/oracle/script.h"

namespace oracle {
namespace {

// Only one of these is used, by the verb that made the object.
struct Object {
  Object() { sem_init(&semaphore, 0, 0); }
  xrt::kernel kernel;
  xrt::bo buffer;
  xrt::run run;
  sem_t semaphore{};
};

struct Host {
  explicit Host(const Script& steps)
      : script(steps), devices(steps.devices), objects(steps.objects), threads(steps.threads.size()) {}

  std::string selection(const Step& step) const {
    const std::string& name = script.kernels.at(step.kernel).name;
    return step.cu == 0 ? name : name + ":{" + name + "_" + std::to_string(step.cu) + "}";
  }

  const Script& script;
  std::vector<xrt::device> devices;
  xrt::uuid uuid;
  std::vector<Object> objects;
  std::vector<std::thread> threads;
};

constexpr int kSizeArgument = 3;

[[gnu::noinline]] void wrapped_sync(xrt::bo& buffer, xclBOSyncDirection direction, const Step& step) {
  buffer.sync(direction, step.amount, step.offset_bytes);
}
[[gnu::noinline]] void wrapped_start(xrt::run& run) { run.start(); }
[[gnu::noinline]] void wrapped_wait(xrt::run& run) { REQUIRE(run.wait() == ERT_CMD_STATE_COMPLETED); }

// A function that makes a transfer, a start or a wait. It is a macro, so that the call comes from the line
// that uses it.
#define PLACE                                                                                     \
  [](Host& host, const Step& step) {                                                              \
    Object& object = host.objects[step.object];                                                   \
    const bool wrapped = host.script.wrappers;                                                    \
    const auto direction =                                                                        \
        step.verb == Verb::upload ? XCL_BO_SYNC_BO_TO_DEVICE : XCL_BO_SYNC_BO_FROM_DEVICE;        \
    if (step.verb == Verb::start) {                                                               \
      wrapped ? wrapped_start(object.run) : object.run.start();                                   \
    } else if (step.verb == Verb::wait) {                                                         \
      wrapped ? wrapped_wait(object.run) : REQUIRE(object.run.wait() == ERT_CMD_STATE_COMPLETED); \
    } else {                                                                                      \
      wrapped ? wrapped_sync(object.buffer, direction, step)                                      \
              : object.buffer.sync(direction, step.amount, step.offset_bytes);                    \
    }                                                                                             \
  }

// One on each line of a file that the build writes.
void (*const kPlaces[])(Host&, const Step&) = {
#include "places.inc"
};

void execute(Host& host, const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    Object& object = host.objects[step.object];
    switch (step.verb) {
      case Verb::open:
        host.devices[step.device] = xrt::device(static_cast<unsigned>(step.device));
        host.uuid = host.devices[step.device].load_xclbin(xclbin_path);
        break;
      case Verb::kernel:
        object.kernel = xrt::kernel(host.devices[step.device], host.uuid, host.selection(step));
        break;
      case Verb::alloc:
        object.buffer = xrt::bo(host.devices[step.device], step.amount, 0);
        break;
      case Verb::free:
        object.buffer = {};
        break;
      case Verb::bind:
        object.run = xrt::run(host.objects[step.kernel].kernel);
        for (int i = 0; i < kSizeArgument; ++i) object.run.set_arg(i, host.objects[step.buffers[i]].buffer);
        break;
      case Verb::start:
        object.run.set_arg(kSizeArgument, static_cast<int>(step.amount));
        [[fallthrough]];
      case Verb::upload:
      case Verb::download:
      case Verb::wait:
        REQUIRE(step.place < std::size(kPlaces));
        kPlaces[step.place](host, step);
        break;
      case Verb::work:
        // Until a time, and not for a count of turns: the card's threads take the same processors.
        for (const int64_t end_ns = monotonic_ns() + step.amount; monotonic_ns() < end_ns;) continue;
        break;
      case Verb::sleep:
        std::this_thread::sleep_for(std::chrono::nanoseconds(step.amount));
        break;
      case Verb::spawn:
        host.threads[step.object] =
            std::thread(execute, std::ref(host), std::cref(host.script.threads[step.object]));
        break;
      case Verb::join:
        host.threads[step.object].join();
        break;
      case Verb::post:
        sem_post(&object.semaphore);
        break;
      case Verb::take:
        while (sem_wait(&object.semaphore) != 0) continue;
        break;
    }
  }
}

}  // namespace
}  // namespace oracle

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: oracle_host SCRIPT HOST_SPEED XCLBIN\n";
    return 2;
  }
  // The slack of a sleep would not shrink with the host's speed.
  prctl(PR_SET_TIMERSLACK, 1UL);
  xclbin_path = argv[3];
  const oracle::Script script(argv[1], std::stod(argv[2]));
  oracle::Host host(script);
  execute(host, script.threads[0]);
}
