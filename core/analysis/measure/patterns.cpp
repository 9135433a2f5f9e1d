#include "core/analysis/measure/patterns.h"

#include <cmath>
#include <set>
#include <tuple>

#include "core/analysis/measure/activity.h"

namespace xferprof {
namespace {

// An operation that stays away for this many others, and eight times longer than it ever did, has left.
constexpr size_t kShortestAbsence = 64;
constexpr size_t kAbsenceFactor = 8;
// One that leaves and comes back more often than this, for short stays, belongs to an inner loop.
constexpr size_t kMostShortStays = 2;
constexpr size_t kMostStays = 8;
constexpr size_t kLongStay = 1024;
// Sizes vary by chance within a loop, so they need more evidence than lines do.
constexpr size_t kFewestRepeatsOfASize = 8;
// A cut among operations that go on must lie this many of the operation's own gaps from the next cut.
constexpr size_t kGapsFromACut = 3;

// The positions over which one kind of operation recurs.
struct Stay {
  size_t first = 0;
  size_t last = 0;
  size_t count = 0;
  size_t widest_gap = 0;

  void extend(const Stay& later) {
    widest_gap = std::max({widest_gap, later.widest_gap, later.first - last});
    last = later.last;
    count += later.count;
  }
};

class Stays {
 public:
  void add(size_t position) {
    const Stay now = {position, position, 1, 0};
    const bool present =
        !list_.empty() &&
        (nested_ || position - list_.back().last <=
                        std::max(kShortestAbsence, kAbsenceFactor * list_.back().widest_gap));
    if (present) return list_.back().extend(now);
    list_.push_back(now);
    if (list_.size() <= (list_.front().count < kLongStay ? kMostShortStays : kMostStays)) return;
    for (size_t at = 1; at < list_.size(); ++at) list_.front().extend(list_[at]);
    list_.resize(1);
    nested_ = true;
  }
  const std::vector<Stay>& list() const { return list_; }

 private:
  std::vector<Stay> list_;
  bool nested_ = false;
};

std::vector<Stay> find_stays(const Score& score, bool by_size) {
  std::map<std::tuple<Act, DeviceId, TextId, ProcessId, SiteId, int>, size_t> kinds;
  std::vector<size_t> kind_of_shape;
  kind_of_shape.reserve(score.shapes.size());
  for (const Shape& s : score.shapes) {
    const auto key = std::tuple(s.act, s.device, s.kernel, s.process, s.site, by_size ? s.size_class : 0);
    kind_of_shape.push_back(kinds.try_emplace(key, kinds.size()).first->second);
  }
  std::vector<Stays> stays(kinds.size());
  for (size_t at = 0; at < score.beats.size(); ++at) stays[kind_of_shape[score.beats[at].shape]].add(at);
  std::vector<Stay> all;
  for (const Stays& each : stays) all.insert(all.end(), each.list().begin(), each.list().end());
  return all;
}

// Moves a cut so that uploads stay with the run after them, and downloads with the one before.
size_t between_iterations(const Score& score, size_t position, int step, size_t reach) {
  for (size_t at = position; reach-- > 0 && at > 0 && at < score.beats.size(); at += step) {
    if (score.shape_at(at - 1).act != Act::upload && score.shape_at(at).act != Act::download) return at;
  }
  return position;
}

// The edges of loops across which no operation recurs.
void add_clean_cuts(std::vector<Stay> stays, std::set<size_t>& cuts) {
  std::sort(stays.begin(), stays.end(), [](const Stay& a, const Stay& b) { return a.first < b.first; });
  for (size_t at = 0; at < stays.size();) {
    Stay joined = stays[at];
    for (++at; at < stays.size() && stays[at].first <= joined.last; ++at)
      joined = {joined.first, std::max(joined.last, stays[at].last), std::max(joined.count, stays[at].count)};
    if (joined.count >= kFewestRepeats) cuts.insert({joined.first, joined.last + 1});
  }
}

}  // namespace

Score read_score(const TraceReader& trace, const CallSites& sites) {
  Score score;
  score.beats.reserve(trace.count<Transfer>() + trace.count<Run>());
  std::map<std::tuple<SiteId, Act, int, TextId, DeviceId, ProcessId>, uint32_t> numbers;
  const auto add = [&](const Operation& row, Act act, TextId kernel, int size_class, Ns end_ns) {
    if (!finished(row) || row.device == DeviceId::none) return;
    const SiteId site = sites[row.call];
    const auto [shape, added] = numbers.try_emplace({site, act, size_class, kernel, row.device, row.process},
                                                    static_cast<uint32_t>(numbers.size()));
    if (added) score.shapes.push_back({act, row.device, kernel, size_class, row.process, site});
    score.beats.push_back({number(row.call == EventId::none ? row.id : std::min(row.call, row.id)),
                           shape->second,
                           known(row.queued_ns) ? std::min(row.queued_ns, row.start_ns) : row.start_ns,
                           {row.start_ns, end_ns}});
  };
  Cursor<Transfer> transfers = trace.rows<Transfer>(
      {}, Order::stored,
      {{"thread", "queue", "submit_dt", "end_error_ns", "sim_start_ns", "sim_end_ns", "sim_error_ns", "api",
        "start_timing", "end_timing", "kind", "implicit", "buffer", "bank", "src_device", "src_buffer",
        "src_bank", "offset_bytes", "hash"}});
  while (const Transfer* row = transfers.next()) {
    const Act act = row->direction == Direction::h2d   ? Act::upload
                    : row->direction == Direction::d2h ? Act::download
                                                       : Act::copy;
    add(*row, act, {}, row->bytes > 0 ? std::ilogb(static_cast<double>(row->bytes)) / 2 : 0, row->end_ns);
  }
  const auto first_run = static_cast<ptrdiff_t>(score.beats.size());
  Cursor<Run> runs =
      trace.rows<Run>({}, Order::stored,
                      {{"thread", "queue", "submit_dt", "sim_start_ns", "sim_end_ns", "sim_error_ns", "api",
                        "start_timing", "cu_source", "cu", "allowed_cus"}});
  while (const Run* row = runs.next()) {
    if (row->kind != RunKind::continuous)
      add(*row, Act::run, row->kernel, 0, end_unseen(*row) ? row->start_ns : row->end_ns);
  }
  const auto earlier = [](const Beat& a, const Beat& b) { return a.asked_by < b.asked_by; };
  const auto middle = score.beats.begin() + first_run;
  if (std::is_sorted(score.beats.begin(), middle, earlier) &&
      std::is_sorted(middle, score.beats.end(), earlier)) {
    std::inplace_merge(score.beats.begin(), middle, score.beats.end(), earlier);
  } else {
    std::stable_sort(score.beats.begin(), score.beats.end(), earlier);
  }
  return score;
}

std::vector<size_t> pattern_changes(const Score& score) {
  std::set<size_t> cuts = {0, score.beats.size()};
  std::vector<Stay> stays = find_stays(score, false);
  add_clean_cuts(stays, cuts);
  stays.erase(
      std::remove_if(stays.begin(), stays.end(), [](const Stay& s) { return s.count < kFewestRepeats; }),
      stays.end());
  for (const Stay& stay : find_stays(score, true)) {
    if (stay.count >= kFewestRepeatsOfASize) stays.push_back(stay);
  }
  // A loop's operations arrive one after another, and leave so: only the first to come and the last to go
  // cut.
  std::sort(stays.begin(), stays.end(), [](const Stay& a, const Stay& b) { return a.first < b.first; });
  for (const Stay& stay : stays) {
    if (stay.first - *std::prev(cuts.upper_bound(stay.first)) > kGapsFromACut * stay.widest_gap)
      cuts.insert(between_iterations(score, stay.first, -1, stay.widest_gap));
  }
  std::sort(stays.begin(), stays.end(), [](const Stay& a, const Stay& b) { return a.last > b.last; });
  for (const Stay& stay : stays) {
    if (*cuts.upper_bound(stay.last) - stay.last > kGapsFromACut * stay.widest_gap)
      cuts.insert(between_iterations(score, stay.last + 1, 1, stay.widest_gap));
  }
  cuts.erase(0);
  cuts.erase(score.beats.size());
  return {cuts.begin(), cuts.end()};
}

}  // namespace xferprof
