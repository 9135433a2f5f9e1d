// Projects a trace of hardware emulation onto hardware: its graph, with simulated CU times and a link model.
#pragma once

#include <string>

#include "core/analysis/model/platform.h"

namespace xferprof {

// One direction of a link.
struct LinkSpeed {
  Ns latency_ns = static_cast<Ns>(usual::kLatencyNs.likely);
  double bytes_per_second = 1e9 * usual::kBytesPerNs.likely;
};

// The default is about what PCIe 3.0 x16 gives an Alveo card.
struct LinkModel {
  LinkSpeed h2d;
  LinkSpeed d2h;
  std::string source = "the default";
};

// The default latency with this rate each way.
LinkModel stated_link(double bytes_per_second);
// Fitted from the transfers of a real board; `name` is for messages. Throws Error if it has none.
LinkModel fitted_link(const TraceReader& board, const std::string& name);

// Whether a device of the trace ran in hw_emu.
bool is_hardware_emulation(const Catalog& catalog);
// Why project() would fail.
Obstacle why_not_projectable(const TraceReader& trace, const Selection& selection = {});

// A finalised trace in projected time, on which everything works as on one from a board. Rows keep their ids,
// devices have mode `hw`, the origin is `predicted`, and trace_info's `projection` describes the link. Throws
// Error.
TraceReader project(const TraceReader& trace, const LinkModel& link = {}, const Selection& selection = {});

bool is_projection(const Catalog& catalog);
// What a projection takes for granted.
Remarks projection_assumptions(const Catalog& catalog);

}  // namespace xferprof
