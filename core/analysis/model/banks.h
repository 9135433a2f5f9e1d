// Whether a program's buffers fit a board's memory.
#pragma once

#include "core/analysis/model/target.h"

namespace xferprof {

struct BankUse {
  Remarks misfits;  // one for each kind of memory that cannot hold what is allocated in it at one time
  double fullest_share = 0;  // of a bank

  // If the buffers fit, and `sets` of them in place of `recorded_sets` might not.
  std::optional<Remark> warning_of_sets(int sets, int recorded_sets) const;
};

BankUse bank_use(const Catalog& catalog, const std::map<BufferId, Buffer>& buffers, const Board& board);

}  // namespace xferprof
