// The figures of a summary by name, for `check` to test and `diff` to compare.
#pragma once

#include "core/analysis/advice/summary.h"

namespace xferprof {

// An `ns` is a total; an `item_ns`, the length of one iteration or run.
enum class FigureUnit { ns, item_ns, bytes, rate, fraction, count };

struct Figure {
  std::string name;
  FigureUnit unit{};
  std::optional<double> value;
  Remark why_none;  // if it has no value
};

// Both give the same names in the same order for every trace.
std::vector<Figure> figures_of(const Summary& summary);
std::vector<Figure> figures_of(const Summary& summary, const DeviceMeasures& device);

// Why the CUs were idle, and how long each kernel's runs are.
std::vector<Figure> details_of(const Summary& summary, const DeviceMeasures& device);

// The devices that an operation was asked of.
std::vector<const DeviceMeasures*> used_devices(const Summary& summary);

// Why the trace can answer no requirement at all; null if it can.
const Doubt* doubt_against_gates(const Trust& trust);

// Why the spans of two traces say nothing about which program is the faster.
Obstacle why_incomparable(const Summary& a, const Summary& b);

}  // namespace xferprof
