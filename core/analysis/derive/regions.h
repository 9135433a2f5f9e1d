// The innermost region round each call, and so round what it asked for.
#pragma once

#include "core/store/packed_tables.h"
#include "core/store/reader.h"

namespace xferprof {

class RegionMarker {
 public:
  RegionMarker(const TraceReader& trace, const std::string& table);

  // In order of id.
  void add(const Call& call);
  void add(const Operation& operation);
  void finish() { column_.finish(); }

 private:
  template <class Key>
  using Changes = std::vector<std::pair<Key, RangeId>>;  // each holds up to the next

  RangeId region_at(ProcessId process, ThreadId thread, Ns at_ns) const;

  std::map<std::pair<ProcessId, ThreadId>, Changes<Ns>> threads_;
  Changes<EventId> calls_;
  MarkedColumn column_;
};

}  // namespace xferprof
