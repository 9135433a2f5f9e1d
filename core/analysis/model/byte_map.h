// Keeps a state for each byte of each allocation, in pieces.
#pragma once

#include <map>

#include "core/analysis/model/graph.h"

namespace xferprof {

// `find_buffer` gives a BufferId's row, or null. Unknown `bytes` run to the buffer's end.
template <class FindBuffer>
Use resolve_use(FindBuffer&& find_buffer, BufferId buffer, int64_t offset_bytes, int64_t bytes) {
  constexpr int64_t kLargestBufferBytes = int64_t{1} << 50;
  const auto size = [&](int64_t value) {
    return std::clamp(value, int64_t{0}, int64_t{kLargestBufferBytes});
  };
  Use use = {buffer, size(offset_bytes)};
  const Buffer* row = find_buffer(buffer);
  if (!known(bytes) && row != nullptr && known(row->bytes)) bytes = size(row->bytes) - use.begin;
  for (int depth = 0; row != nullptr && row->parent != BufferId::none && depth < kDeepestSubBuffer; ++depth) {
    use.begin += size(row->parent_offset_bytes);
    row = find_buffer(use.root = row->parent);
  }
  use.end = use.begin + (known(bytes) ? size(bytes) : kLargestBufferBytes);
  return use;
}

template <class State>
class ByteMap {
 public:
  // Calls visit(state) for each piece of the bytes. Bytes not seen before have a default state.
  template <class Visit>
  void for_each(const Use& use, Visit&& visit) {
    if (use.begin >= use.end) return;
    Pieces& pieces = roots_[use.root];
    const auto end = cut(pieces, use.end);
    auto surplus = end;
    size_t count = 0;
    for (auto at = cut(pieces, use.begin); at != end; ++at) {
      if (count++ == kMostPieces) surplus = at;
      visit(at->second);
    }
    // Whole-buffer uses between thousands of slices would take quadratic time: the rest becomes one piece.
    pieces.erase(surplus, end);
  }

  void assign(const Use& use, const State& state) {
    if (use.begin >= use.end) return;
    Pieces& pieces = roots_[use.root];
    const auto end = cut(pieces, use.end);
    const auto first = cut(pieces, use.begin);
    first->second = state;
    pieces.erase(std::next(first), end);
  }

 private:
  static constexpr size_t kMostPieces = 256;
  using Pieces = std::map<int64_t, State>;  // each lasts up to the next

  static typename Pieces::iterator cut(Pieces& pieces, int64_t at_byte) {
    const auto next = pieces.upper_bound(at_byte);
    if (next == pieces.begin()) return pieces.emplace_hint(next, at_byte, State{});
    const auto piece = std::prev(next);
    return piece->first == at_byte ? piece : pieces.emplace_hint(next, at_byte, piece->second);
  }

  std::map<BufferId, Pieces> roots_;
};

}  // namespace xferprof
