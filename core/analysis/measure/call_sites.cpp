#include "core/analysis/measure/call_sites.h"

#include <algorithm>

namespace xferprof {

CallSites::CallSites(const TraceReader& trace) {
  if (trace.catalog().sites.empty()) return;
  // Ids are dense, so a file has more bytes than ids. One that a damaged trace made up takes no memory.
  const int64_t file_bytes =
      trace.database().scalar("pragma page_count") * trace.database().scalar("pragma page_size");
  sites_.resize(std::min<int64_t>(last_event_id(trace), file_bytes) + 1);
  for (Statement row(trace.database(), "select id, site from _calls"); row.step();) {
    const auto id = static_cast<uint64_t>(row.integer(0));
    const auto site = static_cast<uint64_t>(row.integer(1));
    if (id < sites_.size() && site <= trace.catalog().sites.size()) sites_[id] = static_cast<SiteId>(site);
  }
}

uint32_t last_event_id(const TraceReader& trace) {
  int64_t last = 0;
  for (const char* table : {"_transfers", "_runs", "_calls"})
    last = std::max(last, trace.database().scalar(std::string("select max(id) from ") + table));
  return static_cast<uint32_t>(std::min<int64_t>(last, UINT32_MAX));
}

}  // namespace xferprof
