#include "core/capture/simulator_clock.h"

#include <unistd.h>

#include "core/capture/guarded.h"
#include "core/interpose/loaded_objects.h"

namespace xferprof::capture {

void allow_simulator_clock(DeviceInfo* device) {
  if (device == nullptr || device->record.mode != Mode::hw_emu) return;
  guarded([&] {
    interpose::for_each_object([&](const interpose::ElfObject& object) {
      if (!object.is_named({"libxrt_hwemu"})) return false;
      device->simulator_clock =
          reinterpret_cast<size_t (*)(void*)>(object.find_function("xclGetDeviceTimestamp"));
      return true;
    });
  });
}

void forbid_simulator_clock(DeviceInfo* device) {
  constexpr int kLongestWaitMs = 10'000;
  if (device == nullptr || device->simulator_clock.exchange(nullptr) == nullptr) return;
  const Unnoticed unnoticed;
  for (int waited_ms = 0; device->clock_readers != 0 && waited_ms < kLongestWaitMs; ++waited_ms) usleep(1000);
}

void read_simulator_clock(DeviceInfo& device) {
  ++device.clock_readers;
  const auto read = device.simulator_clock.load();
  if (read != nullptr && is_recording()) {
    guarded([&] {
      const int64_t asked_ns = now_ns();
      const auto simulated_ns = static_cast<int64_t>(read(reinterpret_cast<void*>(device.key())));
      if (Writer* writer = thread_writer(); writer != nullptr && simulated_ns > 0)
        writer->write(SimulatedTime{at(now_ns()), device.key(), asked_ns, simulated_ns});
    });
  }
  --device.clock_readers;
}

}  // namespace xferprof::capture
