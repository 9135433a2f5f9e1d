// Writes a replayed schedule as a trace.
#pragma once

#include <tuple>

#include "core/analysis/model/graph.h"
#include "core/store/writer.h"

namespace xferprof {

class ScheduleWriter {
 public:
  // Fills the writer's catalog from `source`, but for its origin. Rows keep their ids if `keep_ids`, which
  // needs programs whose steps are the recorded ones.
  ScheduleWriter(const TraceReader& source, bool keep_ids, TraceWriter& writer);

  // In order of time. The schedule's times are moved by `shift_ns`.
  void add(const Graph& graph, const Program& program, Schedule schedule, Ns shift_ns = 0);
  // The caller finalises after it.
  void finish();

 private:
  class PieceWriter;

  // A recorded instant, carried along with the calls on either side of it.
  Ns moved(Ns time_ns) const;

  const TraceReader& source_;
  bool keep_ids_;
  TraceWriter& writer_;
  std::map<BufferId, Buffer> buffers_;
  std::map<EventId, EventId> call_ids_;
  std::map<Ns, Ns> instants_;
  std::map<std::tuple<DeviceId, TextId, int>, CuId> added_cus_;
};

}  // namespace xferprof
