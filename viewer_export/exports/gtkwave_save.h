// The save file with which GTKWave opens a merged waveform on the host's signals and the kernels' handshakes.
#pragma once

#include <optional>

#include "core/common/output_file.h"
#include "core/waveform/waveform.h"
#include "viewer_export/exports/vcd_signals.h"

namespace xferprof::timeline {

// It has the waveform's name, with .gtkw. One that the user has saved from GTKWave is left alone.
class GtkwaveSave {
 public:
  GtkwaveSave(const std::string& vcd_path, Overwrite overwrite);

  const std::string& path() const { return path_; }
  void write(const Catalog& catalog, const Waveform& waveform,
             const std::vector<VcdSignals::BusyWire>& wires);
  // False if the user's own was left.
  bool commit();

 private:
  std::string vcd_name_;
  std::string path_;
  std::optional<OutputFile> output_;
};

}  // namespace xferprof::timeline
