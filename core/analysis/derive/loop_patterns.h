// What makes one iteration of each loop, as the model found it in what it read of the phase.
#pragma once

#include "core/analysis/model/model.h"

namespace xferprof {

// A kind of operation by which iterations are counted: a kernel's runs, or else one direction's transfers.
struct Anchor {
  DeviceId device{};
  TextId kernel{};
  Direction direction{};
  bool operator<(const Anchor& other) const {
    return std::tie(device, kernel, direction) < std::tie(other.device, other.kernel, other.direction);
  }
};
inline Anchor anchor_of(const Run& run) { return {run.device, run.kernel}; }
inline Anchor anchor_of(const Transfer& transfer) { return {transfer.device, {}, transfer.direction}; }

struct LoopPattern {
  size_t phase = 0;
  IdRange ids;
  bool by_runs = false;
  bool runs_name_buffers = false;
  bool paced = false;                 // between iterations the host waits for its input
  bool in_bursts = false;             // an iteration has all the runs between two transfers
  std::map<Anchor, uint32_t> counts;  // in one iteration
};

// The piece whose loop is reported for the phase; null if it has none.
const Piece* looping_piece(const Model& model, size_t phase);

// `model` is of the whole trace. They are in order of time.
std::vector<LoopPattern> loop_patterns(const Model& model);

}  // namespace xferprof
