#include "core/analysis/model/sampling.h"

namespace xferprof {
namespace {

// Enough iterations that the ragged ends of a sample do not matter.
constexpr int64_t kEventsOfASample = 4'000;
constexpr int64_t kMostSamplesOfAPhase = 8;
// A phase that is too long to be replayed whole repeats so often that this part of the allowance will do.
constexpr int64_t kWholePerSampled = 4;
constexpr int64_t kEventsRoundALongOne = 256;
constexpr int64_t kFewestEvents = 32;

IdRange range_round(int64_t middle, int64_t size, IdRange within) {
  const int64_t first = std::clamp<int64_t>(middle - size / 2, within.first, within.last);
  return {static_cast<uint32_t>(first),
          static_cast<uint32_t>(std::min<int64_t>(first + size - 1, within.last))};
}

void add_samples(const Phase& phase, const Sample& whole, int64_t events, std::vector<Sample>& samples) {
  if (whole.ids.size() <= events) return samples.push_back(whole);
  std::vector<Sample> exact;
  for (const EventId event : phase.long_events) {
    if (number(event) < whole.ids.first || number(event) > whole.ids.last) continue;
    const IdRange ids = range_round(number(event), std::min(events, kEventsRoundALongOne), whole.ids);
    if (!exact.empty() && exact.back().ids.last >= ids.first) {
      exact.back().ids.last = ids.last;
    } else {
      exact.push_back({whole.phase, ids, false, true});
    }
  }
  samples.insert(samples.end(), exact.begin(), exact.end());
  events = std::min(events, std::max(kMostSamplesOfAPhase * kEventsOfASample, events / kWholePerSampled));
  const int64_t count = std::clamp<int64_t>(events / kEventsOfASample, 1, kMostSamplesOfAPhase);
  for (int64_t at = 0; at < count; ++at) {
    IdRange ids = range_round(whole.ids.first + whole.ids.size() * (2 * at + 1) / (2 * count), events / count,
                              whole.ids);
    // Of one that would hold a long event, the larger side is left.
    for (const Sample& other : exact) {
      if (other.ids.last < ids.first || other.ids.first > ids.last) continue;
      const IdRange before = {ids.first, other.ids.first - 1};
      const IdRange after = {other.ids.last + 1, ids.last};
      ids = before.size() > after.size() ? before : after;
    }
    if (ids.size() > 0) samples.push_back({whole.phase, ids, false});
  }
}

}  // namespace

std::vector<Sample> choose_samples(const Measures& measures, IdRange selected, int64_t most_events) {
  std::vector<Sample> wholes;
  for (size_t at = 0; at < measures.phases.size(); ++at) {
    const Phase& phase = measures.phases[at];
    const IdRange ids = {std::max(phase.ids.first, selected.first), std::min(phase.ids.last, selected.last)};
    if (phase.kind == PhaseKind::work && ids.size() > 0 && measures.phase_splits[at].total_ns() > 0)
      wholes.push_back({at, ids});
  }
  std::stable_sort(wholes.begin(), wholes.end(),
                   [](const Sample& a, const Sample& b) { return a.ids.size() < b.ids.size(); });
  std::vector<Sample> samples;
  for (size_t at = 0; at < wholes.size(); ++at) {
    const int64_t events = std::max(kFewestEvents, most_events / static_cast<int64_t>(wholes.size() - at));
    add_samples(measures.phases[wholes[at].phase], wholes[at], events, samples);
    most_events -= std::min(events, wholes[at].ids.size());
  }
  std::sort(samples.begin(), samples.end(),
            [](const Sample& a, const Sample& b) { return a.ids.first < b.ids.first; });
  return samples;
}

}  // namespace xferprof
