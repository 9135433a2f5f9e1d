// What a projection onto another size or board says of itself.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases projection_phrases() {
  return {
      {"projection.costs",
       "The projection gives each run its simulated time and {dispatch_ns} of dispatch, and each call its "
       "usual cost on a card. The host's own code takes as long as it did; stretches under 50 us cannot be "
       "told from the simulator's doing, and count as 1 us."},
      {"projection.sampled_times", "The simulated times were sampled, and may be off by {error_share}."},
      {"projection.same_kernels", "On the {board}, the kernels and the host are as fast as they were."},
      {"projection.one_size",
       "One size does not show what grows. Every buffer, run and stretch of the host's work between them "
       "grows in proportion. `--smaller TRACE`, of the same host at a smaller size, would show it."},
      {"projection.one_size@python",
       "One size does not show what grows. Every buffer, run and stretch of the host's work between them "
       "grows in proportion. smaller=TRACE, of the same host at a smaller size, would show it."},
      {"projection.two_sizes",
       "What is fixed and what grows was fitted from this size and one {size_share} of it. Caches and "
       "memories are as fast at full size."},
      {"projection.power", "Some times[ of {kernel}] grow faster than the size: with its power {power}."},

      {"note.this_size",
       "This holds for the recorded size, with buffers of up to {bytes}. For X times that, run `xferprof "
       "report TRACE --scale X`[ {board}]."},
      {"note.this_size@python",
       "This holds for the recorded size, with buffers of up to {bytes}. For X times that, use "
       "xferprof.open(TRACE, scale=X)[ {board}]."},
      {"note.name_a_board", "(`--board u250` names a board)"},
      {"note.name_a_board@python", "(board=\"u250\" names a board)"},
      {"note.limit_moves", "The limit changes with size: at the recorded size it is {recorded}."},
      {"note.sets_do_not_fit",
       "The buffers fill {full_share} of a bank, so {sets} sets of them may not fit: put the sets into banks "
       "of "
       "their own, or work in pieces."},
      {"note.memory_full",
       "The buffers do not fit the {board}: they need {needed_bytes} at once, and its {memory} has "
       "{room_bytes}."},
      {"note.bank_full",
       "The buffers do not fit the {board}'s banks: {needed_bytes} would lie in one[, {bank}], and a bank of "
       "its {memory} has {room_bytes}. Spread them over more banks, or work in pieces."},
      {"note.bank_full.joinable",
       "The buffers do not fit the {board}'s banks: {needed_bytes} would lie in one[, {bank}], and a bank of "
       "its {memory} has {room_bytes}. Link those arguments to {banks} banks or more, as in "
       "sp=CU.ARG:{memory} with a range of banks."},

      {"declined.no_simulated_clock", "this emulation has no simulated clock"},
      {"declined.other_kind_of_board",
       "the recorded host shares its memory with the kernels, and on the {board} it would need a link"},
      {"declined.rate_unknown",
       "the transfers are too small to show the link's rate. Give a second size, a calibration or a board"},
      {"declined.smaller", "in the smaller trace, {why}"},
      {"declined.too_large", "at that size one step would take over an hour, or all of them over a year"},
  };
}

}  // namespace xferprof
