// What a simulator's waveform shows of a design's CUs.
#pragma once

#include "core/waveform/unit_monitor.h"

namespace xferprof {

struct Waveform {
  std::string path;
  Timescale timescale;
  Ns end_ns = 0;
  std::vector<UnitSignals> units;  // those of the catalog's CUs that have a scope in it
  std::vector<WaveformRun> runs;   // in order of their starts
  KernelRows outside_runs;         // as of a kernel that needs no start

  bool shows_runs_of(CuId cu) const;
};

// Memory grows with the runs, and not with the file. The catalog gains names and warnings. Throws Error.
Waveform read_waveform(const std::string& path, Catalog& catalog);

}  // namespace xferprof
