// Works out the tables behind the derived views: for a new trace, for one that lacks them, or for a
// selection.
#pragma once

#include "core/analysis/advice/summary.h"
#include "core/analysis/derive/busy_clock.h"

namespace xferprof {

// Groups of tables that are filled together.
enum class Derived : uint8_t { idle, states, iterations, advice };
std::vector<std::string> tables_of(Derived group);

// A selection's tables are temporary, and have this in front of their names.
inline constexpr const char* kSelectedPrefix = "_selected";

// The passes over a trace's rows, in this order. Each empties the tables that it fills.
class Derivation {
 public:
  // `trace` must outlive it.
  Derivation(const TraceReader& trace, Selection selection);

  // Measures the trace, and writes the states.
  const Measures& sweep(const IdleGapSink& gaps = {});
  // Writes each operation's overlap; with a model of the whole trace, also the iterations and the regions.
  void mark_rows(const Model* model);

 private:
  const TraceReader& trace_;
  Selection selection_;
  std::string prefix_;
  Measures measures_;
  Clocks clocks_;
};

// Fills the group's tables unless they are: a selection's, or those that stand in for what a file of an
// earlier format lacks.
void derive(const TraceReader& trace, const Selection& selection, Derived group);
// Makes the tables of a selection, or marks them as not filled.
void start_selection(const Database& database);

}  // namespace xferprof
