// Finds each CU's control signals and AXI masters among a waveform's declarations.
//
// A CU's scope has the CU's name. Vitis puts the kernel one level below, in `inst`, and HLS gives every
// function in it an ap_start too, so the outermost ap_start is the CU's. Its ports are at that level or
// above.
#pragma once

#include <map>

#include "core/store/catalog.h"
#include "core/waveform/vcd_reader.h"

namespace xferprof {

// The outermost scope of the host's signals in a waveform that we wrote.
inline constexpr std::string_view kOwnVcdScope = "xferprof";

struct VcdSignal {
  std::string code;
  std::string path;  // as GTKWave names it
  int64_t bits = 0;
};

// By their names in lower case, and for a port without its prefix: "ap_start", "arvalid".
using SignalsByName = std::map<std::string, VcdSignal>;

struct PortSignals {
  std::string name;
  SignalsByName signals;
};

struct UnitSignals {
  CuId cu{};
  SignalsByName control;  // the clock is "ap_clk", whatever the design calls it
  std::vector<PortSignals> ports;

  bool shows_runs() const {
    return control.count("ap_clk") > 0 && control.count("ap_start") > 0 && control.count("ap_done") > 0;
  }
};

// Reads all declarations. Throws Error if no scope is named after any of the catalog's simulated CUs.
std::vector<UnitSignals> find_unit_signals(VcdReader& vcd, const Catalog& catalog);

}  // namespace xferprof
