// The page's level of detail: up to an instant everything is kept, and after it time is a grid of cells.
#pragma once

#include <limits>

#include "core/store/ids.h"

namespace xferprof::timeline {

struct Detail {
  Ns exact_until_ns = std::numeric_limits<Ns>::max();
  Ns cell_ns = 0;
  Ns end_ns = 0;  // of the grid; what lies beyond is one cell

  bool summarised() const { return cell_ns > 0; }
  bool exact_at(Ns at_ns) const { return at_ns < exact_until_ns; }
  // Of the cell that holds an instant which is not exact.
  Ns cell_end_ns(Ns at_ns) const {
    if (at_ns > end_ns) return std::numeric_limits<Ns>::max();
    return at_ns + cell_ns - (at_ns - exact_until_ns) % cell_ns;
  }
};

}  // namespace xferprof::timeline
