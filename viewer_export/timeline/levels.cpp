#include "viewer_export/timeline/levels.h"

#include <algorithm>

namespace xferprof::timeline {

void Levels::raise(size_t level, Interval time, int64_t amount) {
  report_before(time.start_ns);
  if (level >= values_.size()) {
    values_.resize(level + 1);
    reported_.resize(level + 1);
  }
  changes_.push({time.start_ns, level, amount});
  if (known(time.end_ns)) changes_.push({time.end_ns, level, -amount});
}

void Levels::finish() { report_before(std::numeric_limits<Ns>::max()); }

void Levels::report_before(Ns limit_ns) {
  while (!changes_.empty() && changes_.top().at_ns < limit_ns) {
    const Ns at_ns = changes_.top().at_ns;
    touched_.clear();
    for (; !changes_.empty() && changes_.top().at_ns == at_ns; changes_.pop()) {
      values_[changes_.top().level] += changes_.top().amount;
      touched_.push_back(changes_.top().level);
    }
    for (const size_t level : touched_) {
      if (values_[level] == reported_[level]) continue;
      reported_[level] = values_[level];
      listener_(at_ns, level, values_[level]);
    }
  }
}

void follow_memory(const TraceReader& trace, const Selection& selection,
                   const std::function<void(Ns, DeviceId, TextId, int64_t)>& listener) {
  using Bank = std::pair<DeviceId, TextId>;
  std::map<Bank, size_t> positions;
  std::vector<Bank> banks;
  Levels levels([&](Ns at_ns, size_t level, int64_t bytes) {
    listener(at_ns, banks[level].first, banks[level].second, bytes);
  });
  const Interval hull = selection.hull();
  Selection span{{}, selection.device};
  if (!selection.windows.empty()) span.windows = {hull};
  trace.for_each<Buffer>(span, Order::by_start, [&](const Buffer& buffer) {
    if (buffer.parent != BufferId::none || buffer.bytes <= 0 || buffer.device == DeviceId::none) return;
    if (buffer.memory_kind == MemoryKind::host_only || buffer.memory_kind == MemoryKind::imported) return;
    const auto [entry, added] = positions.try_emplace({buffer.device, buffer.bank}, banks.size());
    if (added) banks.push_back(entry->first);
    const Ns start_ns = std::max({buffer.alloc_ns, hull.start_ns, Ns{0}});
    const bool freed = known(buffer.free_ns) && buffer.free_ns <= hull.end_ns;
    levels.raise(entry->second, {start_ns, freed ? std::max(start_ns, buffer.free_ns) : kUnknown},
                 buffer.bytes);
  });
  levels.finish();
}

}  // namespace xferprof::timeline
