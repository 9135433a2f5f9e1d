// Any file gives either an Error, or runs and rows whose figures can be.
#include <cstdlib>

#include "core/common/error.h"
#include "core/waveform/waveform.h"
#include "tests/fuzz/fuzz_input.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace xferprof;
  const ScratchFolder folder;
  write_fuzzed_file(folder / "sim.vcd", {reinterpret_cast<const char*>(data), size});
  Catalog catalog;
  Device emulated;
  emulated.mode = DeviceMode::hw_emu;
  const DeviceId device = catalog.devices.add(emulated);
  for (const char* name : {"vadd_1", "vadd_2"})
    catalog.compute_units.add({{}, device, {}, catalog.intern("vadd"), catalog.intern(name)});
  try {
    for (const WaveformRun& run : read_waveform(folder / "sim.vcd", catalog).runs) {
      if (known(run.time.end_ns) && (run.time.length_ns() < 0 || run.cycles < 1)) std::abort();
      for (const KernelTraffic& row : run.rows.traffic) {
        if (row.bytes < 0 || row.sim_end_ns < row.sim_start_ns) std::abort();
      }
      for (const Stall& row : run.rows.stalls) {
        if (row.total_ns > row.running_ns) std::abort();
      }
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
