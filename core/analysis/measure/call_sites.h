// The site of every call of a trace, by the call's id.
#pragma once

#include "core/store/reader.h"

namespace xferprof {

class CallSites {
 public:
  explicit CallSites(const TraceReader& trace);

  SiteId operator[](EventId call) const {
    return number(call) < sites_.size() ? sites_[number(call)] : SiteId::none;
  }

 private:
  std::vector<SiteId> sites_;
};

// The id of the last transfer, run or call.
uint32_t last_event_id(const TraceReader& trace);

}  // namespace xferprof
