#include "viewer_export/page/strip.h"

#include <algorithm>
#include <utility>

namespace xferprof::timeline {
namespace {

// viewer/states.js has the same bits.
constexpr uint32_t kTransferring = 1 << 0;
constexpr uint32_t kComputing = 1 << 1;
constexpr uint32_t kOtherTraffic = 1 << 2;
constexpr uint32_t kUnselected = 1 << 4;
constexpr std::array<std::pair<InFlight, uint32_t>, kInFlightKinds> kStateBits = {{
    {InFlight::upload, kTransferring},
    {InFlight::download, kTransferring},
    {InFlight::run, kComputing},
    {InFlight::other_traffic, kOtherTraffic},
    {InFlight::unseen_run, 1 << 3},
    {InFlight::sure_transfer, 1 << 5},
    {InFlight::possible_transfer, 1 << 6},
    {InFlight::sure_run, 1 << 7},
    {InFlight::possible_run, 1 << 8},
}};
constexpr uint32_t kInFlight = kTransferring | kComputing | kOtherTraffic;

}  // namespace

void Strip::add(const DeviceState& state) {
  if (!known(now_ns_)) start_ns_ = now_ns_ = open_until_ns_ = state.time.start_ns;
  uint32_t bits = 0;
  for (const auto& [kind, bit] : kStateBits) bits |= state[kind] > 0 ? bit : 0;
  if (selected_.windows.empty()) return extend(state.time.end_ns, bits);
  for (const Interval piece : selected_.clip(state.time)) {
    extend(piece.start_ns, kUnselected);
    extend(piece.end_ns, bits);
  }
}

void Strip::extend(Ns end_ns, uint32_t state) {
  if (end_ns <= open_until_ns_) return;
  if (state != open_state_) append(open_until_ns_, std::exchange(open_state_, state));
  open_until_ns_ = end_ns;
}

void Strip::finish() {
  sweep_.finish();
  append(open_until_ns_, open_state_);
  close_cell();
}

void Strip::append(Ns end_ns, uint32_t state) {
  while (now_ns_ < end_ns) {
    const bool exact = detail_.exact_at(now_ns_);
    const Ns edge_ns = exact ? detail_.exact_until_ns : detail_.cell_end_ns(now_ns_);
    const Stretch piece = {state, std::min(end_ns, edge_ns) - now_ns_};
    now_ns_ += piece.length_ns;
    if (exact) {
      store(piece);
      continue;
    }
    cell_.push_back(piece);
    if (now_ns_ == edge_ns) close_cell();
  }
}

void Strip::close_cell() {
  const auto in_flight = [](const Stretch& stretch) { return (stretch.state & kInFlight) != 0; };
  const auto first = std::find_if(cell_.begin(), cell_.end(), in_flight);
  auto last = std::find_if(cell_.rbegin(), std::make_reverse_iterator(first), in_flight).base();
  if (last > first) --last;
  // The first and the last stretch in flight stay where they are.
  const std::array cuts = {cell_.begin(),
                           first,
                           std::min(first + (first == cell_.end() ? 0 : 1), last),
                           last,
                           last + (last == cell_.end() ? 0 : 1),
                           cell_.end()};
  for (size_t part = 0; part + 1 < cuts.size(); ++part) {
    std::map<uint32_t, Ns> totals;
    for (auto at = cuts[part]; at != cuts[part + 1]; ++at) totals[at->state] += at->length_ns;
    for (const auto& [state, length_ns] : totals) store({state, length_ns});
  }
  cell_.clear();
}

void Strip::store(Stretch stretch) {
  lengths_.add(stretch.length_ns);
  states_.add(stretch.state);
  ++size_;
}

}  // namespace xferprof::timeline
