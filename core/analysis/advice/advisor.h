// What the search for a finding is given: one phase, and the price of a change to it.
//
// Each file findings/NAME.cpp defines find_NAME(Advisor&), which the build lists.
#pragma once

#include <unordered_set>

#include "core/analysis/advice/finding.h"
#include "core/analysis/advice/policy.h"
#include "core/analysis/advice/transfer_history.h"
#include "core/analysis/statistics.h"

namespace xferprof {

// Calls or transfers of a phase that one edit would remove. Its totals are for the whole phase.
struct Waste {
  std::unordered_set<EventId> events;
  double count = 0;
  double bytes = 0;
  double total_ns = 0;
  const Piece* piece = nullptr;  // and its step, of the line with the largest total
  Index step = kNoIndex;

  void add_call(const Piece& of, Index at);
  void add_transfer(const Piece& of, Index task);
  // Of the host's own, before that step.
  void add_time(const Piece& of, Index at, Ns length_ns) { add(of, at, EventId::none, length_ns, 0); }
  // With `count`, `bytes` and `total_ns`.
  Remark evidence(std::string code) const;
  // Leaves them out, but for the part that `kept` says.
  Change removal(const std::string& name, const std::function<double(const Task&)>& kept = {}) const;

 private:
  void add(const Piece& of, Index at, EventId event, Ns length_ns, int64_t amount);

  std::map<SiteId, double> sites_ns_;
  double largest_ns_ = -1;
};

class Advisor {
 public:
  Advisor(const Model& model, const TransferHistory& history, size_t phase, Advice& advice);

  // 0 if the trace cannot support the prediction.
  Ns saving_ns(const Changes& changes) const;
  // `share` is of the phase.
  bool worth(Ns saving_ns, double share) const;

  // Adds the finding, with `step` of `of` (by default `piece`) as the place to look.
  void add(Finding finding, Index step, const Piece* of = nullptr);
  // Prices `change`, by default the removal of the waste, and adds the finding if that is worth `share`.
  void add_if_worth(const std::string& kind, const Waste& waste, Remark evidence,
                    double share = Policy::kWorthAnEdit, const std::function<double(const Task&)>& kept = {});
  void hint(Remark remark);

  // A step from the middle of `piece`, of the line whose such tasks take longest; none if there is none.
  Index typical_step(const std::function<bool(const Task&)>& holds) const;
  Index typical_run() const;
  // The lanes of each kernel that has several CUs on a device, all seen by the host and none joined by
  // streams.
  std::vector<std::vector<Index>> twin_cus() const;
  Waste transfers_where(const std::function<bool(const Piece&, Index task)>& holds) const;
  Waste transfers_that_are(Needless reason) const;
  // Those that come back in most iterations: filling a ring of buffers on the first lap is no fault.
  Waste calls_in_loop(const std::function<bool(CallRole, const Call&)>& holds) const;

  const Model& model;
  const TransferHistory& history;
  const size_t phase;
  const std::vector<const Piece*> pieces;
  // The one that stands for most of the phase, with its parts.
  const Piece& piece;
  const Graph& graph;
  const Program& program;
  const Loop* const loop;  // null unless it is evident

 private:
  Advice& advice_;
  mutable std::map<std::string, Ns> savings_ns_;  // by options
};

}  // namespace xferprof
