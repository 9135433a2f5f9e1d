#include "core/analysis/derive/iteration_rows.h"

#include "core/analysis/measure/sweep.h"

namespace xferprof {

void IterationRows::add(uint32_t id, DeviceId device, std::vector<Contribution>& parts) {
  const auto earlier = [](const Contribution& a, const Contribution& b) {
    return a.time.start_ns < b.time.start_ns;
  };
  std::sort(parts.begin(), parts.end(), earlier);
  Interval time = parts.front().time;
  for (const Contribution& part : parts) time.end_ns = std::max(time.end_ns, part.time.end_ns);
  if (!counted_.windows.empty()) {
    std::vector<Contribution> kept;
    for (const Contribution& part : parts) {
      for (const Interval piece : counted_.clip(part.time)) kept.emplace_back(part).time = piece;
    }
    std::sort(kept.begin(), kept.end(), earlier);
    parts = std::move(kept);
  }
  std::array<UnionLength, static_cast<size_t>(Share::blocked) + 1> unions;
  UnionLength on_host;
  Ns hidden_ns = 0;
  std::array<Ns, 2> counted_until_ns = {kUnknown, kUnknown};  // of uploads, and of downloads
  Ns late_ns = 0;
  for (const auto& [piece, share, where, own_late_ns] : parts) {
    add_capped(late_ns, std::min(own_late_ns, piece.length_ns()));
    unions[static_cast<size_t>(share)].add(piece.start_ns, piece.end_ns);
    if (share >= Share::host) on_host.add(piece.start_ns, piece.end_ns);
    if (share > Share::download) continue;
    Ns& hidden_until_ns = counted_until_ns[static_cast<size_t>(share)];
    if (piece.end_ns <= hidden_until_ns) continue;
    hidden_ns +=
        clocks_[number(where)].computing.within_ns({std::max(piece.start_ns, hidden_until_ns), piece.end_ns});
    hidden_until_ns = piece.end_ns;
  }
  const auto ns = [&](Share share) { return unions[static_cast<size_t>(share)].length_ns(); };
  const Ns host_ns = on_host.length_ns() - ns(Share::blocked);
  iterations_.add({id, number(device), time.start_ns, time.length_ns(), ns(Share::upload), ns(Share::compute),
                   ns(Share::download), hidden_ns, host_ns, ns(Share::blocked), late_ns});
  if (first_id_ == 0) first_id_ = id;
  last_id_ = id;
  size_t at = 0;
  for (const Ns each :
       {time.length_ns(), ns(Share::upload), ns(Share::compute), ns(Share::download), host_ns, late_ns})
    usual_[at++].add(each);
}

void IterationRows::end_phase(size_t phase) {
  if (first_id_ == 0) return;
  const auto usual = [&](size_t at) { return median(usual_[at].values()); };
  loops_.add({static_cast<int64_t>(phase) + 1, first_id_, last_id_, usual(0), usual(1), usual(2), usual(3),
              usual(4), usual(5)});
  first_id_ = 0;
  usual_ = {};
}

void IterationRows::finish() {
  iterations_.flush();
  loops_.flush();
}

}  // namespace xferprof
