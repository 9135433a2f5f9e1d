// Holds a trace's times, rates and bytes against those of a baseline, and says where one got worse.
#pragma once

#include "core/analysis/advice/figures.h"

namespace xferprof {

enum class Standing : uint8_t {
  within,      // it is no worse than is allowed
  negligible,  // it is worse, at little cost to the span
  outweighed,  // it is worse, and the program is clearly faster all the same
  regressed
};

struct HeldFigure {
  std::string name;
  FigureUnit unit{};
  DeviceId device{};  // none for the whole trace, or if it has one device
  bool projected = false;
  double baseline = 0;
  double value = 0;
  Standing standing{};
  Remarks where;
};

// Why the two can say nothing about a regression. `allowed` is a share, as 0.05.
Obstacle why_no_baseline(const Summary& summary, const Summary& baseline, double allowed);

// Every figure that both have.
std::vector<HeldFigure> hold_against(const Summary& summary, const Summary& baseline, double allowed);

}  // namespace xferprof
