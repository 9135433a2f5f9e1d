// The figures of a summary by name, for `check` to test and `diff` to compare.
#pragma once

#include "core/analysis/summary.h"

namespace xferprof {

enum class FigureUnit { ns, bytes, rate, fraction, count };

struct Figure {
  std::string name;
  FigureUnit unit{};
  std::optional<double> value;
  std::string why_none;  // if it has no value
};

// Both give the same names in the same order for every trace.
std::vector<Figure> figures_of(const Summary& summary);
std::vector<Figure> figures_of(const Summary& summary, const DeviceMeasures& device);

// The devices that an operation was asked of.
std::vector<const DeviceMeasures*> used_devices(const Summary& summary);

// With its unit; "-" for none.
std::string figure_text(FigureUnit unit, std::optional<double> value);

}  // namespace xferprof
