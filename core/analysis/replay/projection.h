// Projects a trace of hardware emulation onto hardware: its graph, with simulated CU times and a link model.
#pragma once

#include <string>

#include "core/store/reader.h"

namespace xferprof {

// One direction of a link.
struct LinkSpeed {
  Ns latency_ns = 20'000;
  double bytes_per_second = 10e9;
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
// Why project() would fail, as a sentence without its full stop; empty if it would not.
std::string why_not_projectable(const TraceReader& trace, const Selection& selection = {});

// A finalised trace in projected time, on which everything works as on one from a board. Rows keep their ids,
// devices have mode `hw`, the origin is `predicted`, and trace_info's `projection` describes the link. Its
// diagnostics of kind `projection` are the assumptions. Throws Error.
TraceReader project(const TraceReader& trace, const LinkModel& link = {}, const Selection& selection = {});

bool is_projection(const Catalog& catalog);

}  // namespace xferprof
