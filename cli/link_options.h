// The options that give the link for projecting an hw_emu trace onto hardware.
#pragma once

#include "cli/verb.h"
#include "core/analysis/model/projection.h"
#include "core/common/error.h"
#include "core/common/units.h"
#include "core/open_trace/open_trace.h"

namespace xferprof {

struct LinkOptions {
  void declare(Options& options) {
    options.optional("--link-rate", "RATE", rate,
                     "For hw_emu: project onto a link of this rate (default 10GB/s)");
    declare_board(options);
  }
  void declare_board(Options& options) {
    options.optional("--link-from", "TRACE", board,
                     "For hw_emu: project onto the link that this trace of a board shows");
  }

  LinkModel model(const Catalog& catalog) const {
    if (rate.empty() && board.empty()) return {};
    if (!rate.empty() && !board.empty()) fail("give either --link-rate or --link-from, not both");
    if (!is_hardware_emulation(catalog)) {
      fail(
          "the trace is not of hardware emulation, so there is nothing to project: `xferprof whatif "
          "--link-rate` predicts another link");
    }
    return rate.empty() ? fitted_link(open_trace(board), board) : stated_link(parse_rate(rate));
  }

  std::string rate;
  std::string board;
};

}  // namespace xferprof
