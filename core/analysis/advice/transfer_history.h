// Follows the bytes on the device through all phases, to find the transfers that change nothing.
#pragma once

#include <unordered_map>

#include "core/analysis/model/model.h"

namespace xferprof {

enum class Needless : uint8_t {
  unchanged,   // an upload of what the buffer holds
  made_anew,   // an upload, to a new buffer, of what one that was released held
  round_trip,  // an upload of what was downloaded
  unused,      // an upload that nothing touches before it is replaced
  unwritten    // a download of what the host had uploaded itself
};

// A transfer has one reason at most, and all of them can be left out together.
using TransferHistory = std::unordered_map<EventId, Needless>;

TransferHistory read_transfer_history(const Model& model);

}  // namespace xferprof
