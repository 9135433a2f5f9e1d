#include "viewer_export/exports/gtkwave_save.h"

#include <cmath>
#include <filesystem>
#include <utility>

#include "core/common/strings.h"
#include "core/common/text.h"
#include "viewer_export/timeline/output_stream.h"

namespace xferprof::timeline {
namespace {

constexpr std::string_view kSaveOpening = "[*] Written by xferprof\n";

bool is_our_save(std::string_view head) { return begins_with(head, kSaveOpening); }

// @200 makes the next line a heading, and @28 shows signals as bits.
std::string save_heading(const std::string& text) { return fmt::format("@200\n-{}\n@28\n", printable(text)); }

std::string save_signal(const std::string& label, const std::string& path) {
  return fmt::format("+{{{}}} {}\n", label, path);
}

std::string save_unit(const Catalog& catalog, const UnitSignals& unit) {
  std::string text = save_heading(catalog.text(catalog.compute_units[unit.cu].name));
  for (const char* name : {"ap_start", "ap_done", "ap_ext_blocking_n"}) {
    if (unit.control.count(name) > 0) text += save_signal(name, unit.control.at(name).path);
  }
  for (const PortSignals& port : unit.ports) {
    for (const char* name : {"arvalid", "rvalid", "wvalid"}) {
      if (port.signals.count(name) > 0)
        text += save_signal(port.name + "_" + name, port.signals.at(name).path);
    }
  }
  return text;
}

}  // namespace

GtkwaveSave::GtkwaveSave(const std::string& vcd_path, Overwrite overwrite)
    : vcd_name_(std::filesystem::path(vcd_path).filename()),
      path_(std::filesystem::path(vcd_path).replace_extension(".gtkw")) {
  if (path_ == vcd_path)
    fail("{} is the name of the save file that goes with the waveform: end it in .vcd", path_);
  const std::string head = head_of_file(path_);
  if (head.empty() || is_our_save(head))
    output_.emplace(path_, overwrite, FileKind{"a save file that xferprof wrote", is_our_save});
}

void GtkwaveSave::write(const Catalog& catalog, const Waveform& waveform,
                        const std::vector<VcdSignals::BusyWire>& wires) {
  if (!output_) return;
  // At a zoom of -z, 200 pixels are 2 to the z ticks. Four of those then show everything.
  constexpr double kStretchesShown = 4;
  const double ticks = static_cast<double>(waveform.timescale.to_ticks(waveform.end_ns));
  const double zoom = -std::log2(std::max(ticks / kStretchesShown, 1.0));
  fill(*output_, [&](std::ostream& out) {
    out << kSaveOpening
        << fmt::format("[dumpfile] \"{}\"\n[savefile] \"{}\"\n[timestart] 0\n[size] 1400 900\n*{:f} -1\n",
                       printable(vcd_name_), printable(std::filesystem::path(path_).filename().string()),
                       zoom);
    std::string group;
    for (const VcdSignals::BusyWire& wire : wires) {
      if (std::exchange(group, wire.group) != wire.group) out << save_heading(group);
      out << save_signal(wire.name, wire.path);
    }
    for (const UnitSignals& unit : waveform.units) out << save_unit(catalog, unit);
  });
}

bool GtkwaveSave::commit() {
  if (output_) output_->commit();
  return output_.has_value();
}

}  // namespace xferprof::timeline
