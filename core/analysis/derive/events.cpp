#include "core/analysis/derive/events.h"

namespace xferprof {

void for_each_event(const TraceReader& trace, const Selection& selection, const EventVisitor& visitor) {
  Cursor<Transfer> transfers = trace.rows<Transfer>(
      selection, Order::stored,
      {{"queue", "submit_dt", "sim_start_ns", "sim_end_ns", "sim_error_ns", "api", "start_timing", "implicit",
        "bank", "src_device", "src_buffer", "src_bank", "hash"}});
  Cursor<Run> runs = trace.rows<Run>(selection, Order::stored,
                                     {{"queue", "submit_dt", "sim_start_ns", "sim_end_ns", "sim_error_ns",
                                       "api", "start_timing", "cu_source", "allowed_cus", "iterations"}});
  Cursor<Call> calls = trace.rows<Call>(selection, Order::stored,
                                        {{"site", "buffer", "detail", "status", "count", "result", "bytes"}});
  const Transfer* transfer = transfers.next();
  const Run* run = runs.next();
  const Call* call = visitor.call ? calls.next() : nullptr;
  const auto order = [](const auto* row) { return row != nullptr ? int64_t{number(row->id)} : INT64_MAX; };
  while (transfer != nullptr || run != nullptr || call != nullptr) {
    if (order(call) < std::min(order(transfer), order(run))) {
      visitor.call(*call);
      call = calls.next();
    } else if (order(transfer) < order(run)) {
      visitor.transfer(*transfer);
      transfer = transfers.next();
    } else {
      visitor.run(*run);
      run = runs.next();
    }
  }
}

}  // namespace xferprof
