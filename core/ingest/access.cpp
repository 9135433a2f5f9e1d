#include "core/ingest/access.h"

namespace xferprof::ingest {

void BufferUse::moved(Direction direction, int64_t offset_bytes, int64_t bytes) {
  if (direction == Direction::d2d ||
      (moves_.size() >= kMostRanges && moves_.count({offset_bytes, bytes}) == 0))
    return;
  Moves& moves = moves_[{offset_bytes, bytes}];
  ++(direction == Direction::h2d ? moves.uploads : moves.downloads);
}

void BufferUse::passed(ParameterId parameter, int64_t offset_bytes, int64_t bytes) {
  const auto is_same = [&](const Use& use) {
    return use.parameter == parameter && use.offset_bytes == offset_bytes;
  };
  if (uses_.size() < kMostRanges && std::none_of(uses_.begin(), uses_.end(), is_same))
    uses_.push_back({parameter, offset_bytes, bytes});
}

ParameterId Parameters::intern(TextId kernel, int64_t index, TextId name, Access declared) {
  ParameterId& id = ids_[{kernel, index, name, declared}];
  if (id == ParameterId::none)
    id = catalog_.parameters.add(
        {{},
         name,
         index,
         declared,
         declared == Access::unknown ? AccessSource::unknown : AccessSource::declared});
  return id;
}

void Parameters::learn_from(const BufferUse& buffer) {
  for (const BufferUse::Use& use : buffer.uses_) {
    // An argument reaches no further than where the next one in the same allocation begins.
    int64_t end_bytes = use.offset_bytes + use.bytes;
    const BufferUse::Use* first_here = nullptr;
    for (const BufferUse::Use& other : buffer.uses_) {
      if (other.offset_bytes > use.offset_bytes) end_bytes = std::min(end_bytes, other.offset_bytes);
      if (other.offset_bytes == use.offset_bytes && first_here == nullptr) first_here = &other;
    }
    BufferUse::Moves total;
    for (const auto& [range, moves] : buffer.moves_) {
      if (range.first >= end_bytes || range.first + range.second <= use.offset_bytes) continue;
      total.uploads += moves.uploads;
      total.downloads += moves.downloads;
    }
    Evidence& evidence = evidence_[use.parameter];
    const bool intermediate = total.downloads == 0 && total.uploads == 0;
    if (intermediate) (first_here == &use ? evidence.first_user : evidence.later_user) = true;
    evidence.uploads += total.uploads;
    evidence.downloads += total.downloads;
  }
}

void Parameters::finish() {
  for (const auto& [id, evidence] : evidence_) {
    Parameter& parameter = catalog_.parameters[id];
    if (parameter.access != Access::unknown) continue;
    // An output that was sent once, to clear it, and then fetched again and again is not an input.
    const bool reads =
        evidence.later_user || (evidence.uploads > 0 && 2 * evidence.uploads > evidence.downloads);
    const bool writes = evidence.first_user || evidence.downloads > 0;
    parameter.access = reads && writes ? Access::both
                       : reads         ? Access::read
                       : writes        ? Access::write
                                       : Access::unknown;
    if (parameter.access != Access::unknown) parameter.access_source = AccessSource::inferred;
  }
}

}  // namespace xferprof::ingest
