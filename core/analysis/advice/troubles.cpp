#include "core/analysis/advice/troubles.h"

#include "core/analysis/advice/policy.h"

namespace xferprof {
namespace {

// Each takes a pass over the calls.
constexpr size_t kMostCounted = 2;

class Describer {
 public:
  explicit Describer(const Model& model) : trace_(model.trace), catalog_(model.catalog) {}

  // What it is, where it was asked for, and in which lap of its loop.
  Remark describe(EventId id) {
    Remark remark = {"trouble.call"};
    EventId call = id;
    if (const std::optional<Run> run = trace_.find<Run>(id)) {
      remark = {"trouble.run", {{"kernel", catalog_.text(run->kernel)}}};
      call = run->call;
    } else if (const std::optional<Transfer> transfer = trace_.find<Transfer>(id)) {
      const std::optional<Buffer> buffer =
          transfer->buffer == BufferId::none ? std::nullopt : trace_.find<Buffer>(transfer->buffer);
      const std::string kind = transfer->kind == TransferKind::stream ? "stream_" : "";
      remark = {"trouble." + kind + std::string(name_of(transfer->direction)),
                {{"bytes", transfer->bytes}, {"buffer", buffer ? buffer_label(catalog_, *buffer) : ""}}};
      call = transfer->call;
    }
    const std::optional<Call> row = call == EventId::none ? std::nullopt : trace_.find<Call>(call);
    if (!row) return remark;
    remark.figures.emplace_back("place", place_of(catalog_, *row));
    if (counted_++ < kMostCounted) remark.figures.emplace_back("iteration", repetition_of(trace_, *row));
    return remark;
  }

 private:
  const TraceReader& trace_;
  const Catalog& catalog_;
  size_t counted_ = 0;
};

}  // namespace

Troubles troubles_of(const Model& model) {
  const Measures& measures = model.measures;
  Describer describer(model);
  Troubles troubles;
  for (const DeviceMeasures& device : measures.devices) troubles.others += device.unfinished + device.failed;
  for (const EventId id : measures.failed)
    troubles.failed.push_back({"trouble.failed", {{"what", Remarks{describer.describe(id)}}}});
  troubles.others -= static_cast<int64_t>(measures.failed.size());
  std::vector<EventId> pending = measures.pending;
  // A call that waits for an unfinished operation, or asked for it, is the same trouble.
  const auto is_call = [&](EventId id) { return model.trace.find<Call>(id).has_value(); };
  if (!std::all_of(pending.begin(), pending.end(), is_call)) {
    pending.erase(std::remove_if(pending.begin(), pending.end(), is_call), pending.end());
    troubles.others -= static_cast<int64_t>(pending.size());
  }
  std::sort(pending.begin(), pending.end());
  const Ns stuck_ns = is_emulated(model.catalog, measures) ? 0 : measures.recording.stuck_ns;
  for (const EventId id : pending) {
    Remark& remark = troubles.unfinished.emplace_back(
        Remark{"trouble.unfinished", {{"what", Remarks{describer.describe(id)}}}});
    if (id != pending.front() || stuck_ns < Policy::kShortestHangNs) continue;
    remark.figures.emplace_back("waited_ns", stuck_ns);
    if (measures.stuck_wait != id)
      remark.figures.emplace_back("wait", place_of(model.trace, model.catalog, measures.stuck_wait));
  }
  return troubles;
}

}  // namespace xferprof
