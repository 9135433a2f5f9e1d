// What recording added to the host's time, and how it is taken out of a program again.
#pragma once

#include "core/analysis/model/graph.h"

namespace xferprof {

// Of the span.
struct Disturbance {
  enum class Basis : uint8_t {
    unknown,    // the trace does not say what recording cost
    measured,   // most of it was timed as it happened
    estimated,  // most of it is a cost for each call, times the calls
    partial     // what the OpenCL driver added is not known, and is missing from it
  };
  Ns added_ns = 0;
  Basis basis{};
};
std::string_view name_of(Disturbance::Basis basis);

// Whether it shows in a span that is written with three digits.
inline bool is_noticeable(const Disturbance& disturbance, Ns span_ns) {
  constexpr Ns kPartsOfSpan = 200;
  return disturbance.added_ns > span_ns / kPartsOfSpan;
}

// The threads' time that was taken out, whether or not the span waited for it.
struct Removed {
  Ns measured_ns = 0;
  Ns estimated_ns = 0;

  Ns total_ns() const { return measured_ns + estimated_ns; }
};

// Takes the profiler's own calls out of the host's code between the steps.
Ns remove_profilers_calls(const Graph& graph, Program& program);
// Those, and what the trace says that each call and each operation bore.
Removed remove_disturbance(const Catalog& catalog, Graph& graph);

// The selected time that the profiler's own calls fill.
IntervalSet profilers_calls_in(const TraceReader& trace, const Selection& selection);

// Whether an OpenCL driver timed it for us.
bool is_timed_by_driver(const Catalog& catalog, const Operation& row);
// How many of the graph's operations it timed at a cost that the trace does not know.
int64_t operations_of_unknown_cost(const Catalog& catalog, const Graph& graph);

}  // namespace xferprof
