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

// What a program got done, whichever way it went about it.
struct Work {
  int64_t all_runs = 0;
  int64_t transfers = 0;
  int64_t up_bytes = 0;
  int64_t down_bytes = 0;
  int64_t troubles = 0;

  Remarks described() const {
    return {{"diff.work", {{"runs", all_runs}, {"up_bytes", up_bytes}, {"down_bytes", down_bytes}}}};
  }
};

Work work_of(const Summary& summary);
bool is_same_work(const Work& a, const Work& b);

// Whether the span is a time that hardware took.
bool has_measured_span(const Summary& summary);

// Why the spans of two traces say nothing about which program is the faster.
Obstacle why_incomparable(const Summary& a, const Summary& b);

}  // namespace xferprof
