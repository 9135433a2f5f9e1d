// Projects a trace onto hardware, another board or another size: its graph, replayed with other lengths.
#pragma once

#include <variant>

#include "core/analysis/model/banks.h"

namespace xferprof {

struct Projection {
  // Finalised and in projected time: everything works on it as on a trace from a board. Rows keep their ids,
  // devices have mode `hw`, the origin is `predicted`, and trace_info's `projection` describes the link.
  TraceReader trace;
  Platform platform;  // each cost with its range; the trace has the likely ones
  BankUse banks;
  Remarks assumptions;
  bool emulated = false;  // so its runs' work and dispatch are known apart

  // For a model of the trace, which holds no doubt about what was put into it.
  Platform exact_platform() const;
};

inline bool is_projected(const Catalog& catalog, const Target& target) {
  return is_hardware_emulation(catalog) || target.changes_size_or_board();
}

// Or else why the trace cannot be projected. Throws Error if the target's smaller trace does not go with it.
std::variant<Projection, Remark> project(const TraceReader& trace, const Target& target,
                                         const Selection& selection = {});

bool is_projection(const Catalog& catalog);

}  // namespace xferprof
