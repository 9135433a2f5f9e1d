// The options that say what a trace is projected onto.
#pragma once

#include "cli/verb.h"
#include "core/analysis/model/projection.h"
#include "core/analysis/select.h"
#include "core/common/error.h"
#include "core/target/read_target.h"

namespace xferprof {

inline constexpr const char* kSmallerHelp =
    "With --scale: the same host at a smaller size, which shows what grows";

// All but --smaller and --link-rate, which diff and whatif take in ways of their own.
inline void declare_size_and_board(Options& options, TargetOptions& target) {
  options.optional("--scale", "X", target.scale, "Project onto buffers X times as large");
  options.optional("--board", "NAME", target.board,
                   "Project onto a board: u50, u55c, u200, u250, u280, f1, kv260 or a .json file");
  options.optional("--link-from", "TRACE", target.link_from,
                   "For hw_emu: project onto the link that this trace of a board shows");
}

inline void declare_link_rate(Options& options, TargetOptions& target) {
  options.optional("--link-rate", "RATE", target.link_rate,
                   "For hw_emu: project onto a link of this rate (default 10GB/s)");
}

inline void declare_target(Options& options, TargetOptions& target) {
  declare_size_and_board(options, target);
  options.optional("--smaller", "TRACE", target.smaller, kSmallerHelp);
  declare_link_rate(options, target);
}

inline Target target_for(const TraceReader& trace, const TargetOptions& options,
                         const SelectionOptions& selection) {
  Target target = read_target(options);
  if (!selection.calibration.empty()) target.options.emplace_back("calibration", selection.calibration);
  if (target.link && !is_hardware_emulation(trace.catalog())) {
    fail(
        "the trace is not of hardware emulation, so it has a link of its own: `xferprof whatif --link-rate` "
        "predicts another");
  }
  return target;
}

// For the trace that `first` is held against. Beside an emulation, a card's trace stays as it is.
inline Target target_beside(const TraceReader& first, const TraceReader& other, const TargetOptions& options,
                            const SelectionOptions& selection) {
  if (is_hardware_emulation(first.catalog()) && !is_hardware_emulation(other.catalog())) return {};
  if (!options.smaller.empty())
    fail("--smaller is of one host, and two traces are to be projected: `xferprof diff` takes it for each");
  return target_for(other, options, selection);
}

}  // namespace xferprof
