// One buffer's life: its allocation, each transfer, run and host copy that used it, and its release.
#pragma once

#include <functional>

#include "core/analysis/place.h"

namespace xferprof {

struct BufferEvent {
  EventId id{};
  std::string what;    // h2d, d2h, d2d, run, or a call's role
  std::string detail;  // the kernel and its argument, or the other end of a copy
  BufferId buffer{};   // the one asked about, or a sub-buffer of it
  Status status{};
  Ns start_ns = kUnknown;
  Ns end_ns = kUnknown;
  int64_t offset_bytes = kUnknown;
  int64_t bytes = kUnknown;
  std::optional<Call> call;  // that asked for it
};

struct BufferLife {
  Buffer buffer;
  Place allocated_at;
  std::string region;  // the user's regions round the allocation, as "outer > inner"
  std::vector<BufferId> parts;
  std::vector<BufferId> namesakes;  // earlier buffers of the same name
};

// `name_or_id` names the last buffer of that name. Throws Error if there is none.
BufferLife buffer_life(const TraceReader& trace, const std::string& name_or_id,
                       const Selection& selection = {});

// The events of the buffer and its parts, in the order in which the host asked, clipped as the views' rows
// are. There may be millions, and none is kept.
void for_each_buffer_event(const TraceReader& trace, const BufferLife& life, const Selection& selection,
                           const std::function<void(const BufferEvent&)>& action);

}  // namespace xferprof
