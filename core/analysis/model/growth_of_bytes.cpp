// Pairs the transfers and buffers of two sizes, and grows their bytes.
#include <utility>

#include "core/analysis/model/call_names.h"
#include "core/analysis/model/growth.h"
#include "core/analysis/place.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// Closer sizes than this leave mostly jitter in their difference.
constexpr double kLargestSmallerSize = 0.8;

// The ids and sizes of what each line transfers or allocates, in order.
template <class Id>
using SizesByLine = std::map<std::string, std::vector<std::pair<Id, int64_t>>>;

SizesByLine<EventId> transfer_sizes(const SizedProgram& sized) {
  CallNames names(sized.trace.catalog());
  SizesByLine<EventId> sizes;
  for (const Task& task : sized.graph.program.tasks) {
    if (task.kind == TaskKind::run) continue;
    const Transfer& row = sized.graph.transfers[task.row];
    sizes[names.of(sized.graph, task.step) + std::string(name_of(row.direction))].emplace_back(row.id,
                                                                                               task.bytes);
  }
  return sizes;
}

SizesByLine<BufferId> buffer_sizes(const SizedProgram& sized) {
  CallNames names(sized.trace.catalog());
  SizesByLine<BufferId> sizes;
  for (const auto& [id, buffer] : sized.graph.buffers) {
    if (buffer.bytes > 0)
      sizes[names.of(sized.trace.find<Call>(buffer.call).value_or(Call{}))].emplace_back(id, buffer.bytes);
  }
  return sizes;
}

// A line's k-th is its k-th in the other recording too. If that had fewer iterations, they begin again.
template <class Id>
std::map<Id, int64_t> paired(const SizesByLine<Id>& larger, const SizesByLine<Id>& smaller,
                             std::pair<int64_t, int64_t>& largest_change) {
  std::map<Id, int64_t> pairs;
  for (const auto& [line, items] : larger) {
    const auto others = smaller.find(line);
    for (size_t at = 0; others != smaller.end() && at < items.size(); ++at) {
      const auto [id, bytes] = items[at];
      const int64_t other_bytes = pairs[id] = others->second[at % others->second.size()].second;
      if (other_bytes != bytes && other_bytes > 0)
        largest_change = std::max(largest_change, {bytes, other_bytes});
    }
  }
  return pairs;
}

// How often each line asked for each kind of operation, and the sizes of its first. A run has no size.
struct Asked {
  int64_t count = 0;
  int64_t bytes = 0;
  EventId call{};
};
std::map<std::string, Asked> asked_by_line(const SizedProgram& sized) {
  CallNames names(sized.trace.catalog());
  std::map<std::string, Asked> lines;
  for (const Task& task : sized.graph.program.tasks) {
    const std::string line = names.of(sized.graph, task.step) + std::to_string(static_cast<int>(task.kind));
    Asked& asked =
        lines.try_emplace(line, Asked{0, task.bytes, sized.graph.operation(task).call}).first->second;
    ++asked.count;
  }
  return lines;
}

// A projection keeps the recorded calls, so the host must grow by their sizes and not by their number.
void check_counts(const SizedProgram& recorded, const SizedProgram& smaller, double smaller_size) {
  const std::map<std::string, Asked> others = asked_by_line(smaller);
  std::vector<std::pair<Asked, Asked>> same_sized;
  double iterations = 1;  // how many times as many the recorded one has
  for (const auto& [line, asked] : asked_by_line(recorded)) {
    const auto other = others.find(line);
    if (other == others.end()) continue;
    if (asked.bytes == other->second.bytes) {
      same_sized.emplace_back(asked, other->second);
    } else {
      iterations = std::max(iterations, ratio(asked.count, other->second.count));
    }
  }
  for (const auto& [asked, other] : same_sized) {
    if (ratio(asked.count, other.count) / iterations <= std::sqrt(1 / smaller_size)) continue;
    const std::string where = place_of(recorded.trace, recorded.trace.catalog(), asked.call).where();
    fail(
        "the host asks for {} operations{} where --smaller {} has {}, and a projection makes calls larger, "
        "not "
        "more: record both sizes with the same number of pieces",
        asked.count, where.empty() ? "" : " at " + where, smaller.trace.database().label(), other.count);
  }
}

}  // namespace

// The size is that of the largest transfer that differs, or else of such a buffer.
void Growth::pair_sizes(const SizedProgram& smaller) {
  const std::string& name = smaller.trace.database().label();
  std::pair<int64_t, int64_t> of_transfers;
  std::pair<int64_t, int64_t> of_buffers;
  smaller_transfer_bytes_ = paired(transfer_sizes(recorded_), transfer_sizes(smaller), of_transfers);
  smaller_buffer_bytes_ = paired(buffer_sizes(recorded_), buffer_sizes(smaller), of_buffers);
  if (2 * smaller_transfer_bytes_.size() < recorded_.graph.transfers.size())
    fail("--smaller {} is not of the same host: its transfers come from other lines", name);
  const auto [bytes, smaller_bytes] = of_transfers.first > 0 ? of_transfers : of_buffers;
  if (bytes == 0)
    fail("--smaller {} has transfers and buffers of the same sizes: record the host with smaller buffers",
         name);
  if (ratio(smaller_bytes, bytes) > kLargestSmallerSize) {
    fail("--smaller {} has {} where the other trace has {}: it must be smaller by a fifth or more", name,
         format_bytes(static_cast<double>(smaller_bytes)), format_bytes(static_cast<double>(bytes)));
  }
  smaller_size_ = ratio(smaller_bytes, bytes);
  check_counts(recorded_, smaller, *smaller_size_);
}

int64_t Growth::grown_bytes(int64_t bytes, int64_t smaller_bytes, double scale) const {
  // No memory is larger, and sums of such sizes do not overflow.
  constexpr double kMostBytes = 0x1p50;
  if (bytes <= 0) return bytes;
  const auto whole = static_cast<double>(bytes);
  double grown = whole * scale;
  if (smaller_size_ && smaller_bytes > 0) {
    const double power = std::log(ratio(bytes, smaller_bytes)) / -std::log(*smaller_size_);
    const double growing =
        std::clamp(static_cast<double>(bytes - smaller_bytes) / (1 - *smaller_size_), 0.0, whole);
    grown = power > kLowestPower ? whole * std::pow(scale, power) : whole + (scale - 1) * growing;
  }
  return std::llround(std::clamp(grown, 1.0, kMostBytes));
}

void Growth::grow_bytes(double scale, Graph& graph) const {
  if (scale == 1) return;
  const auto grown = [&](const auto& smaller_bytes, auto id, int64_t bytes) {
    const auto found = smaller_bytes.find(id);
    return grown_bytes(bytes, found == smaller_bytes.end() ? kUnknown : found->second, scale);
  };
  std::map<BufferId, double> factors;
  for (auto& [id, buffer] : graph.buffers) {
    const int64_t before = std::exchange(buffer.bytes, grown(smaller_buffer_bytes_, id, buffer.bytes));
    if (before > 0) factors[id] = ratio(buffer.bytes, before);
  }
  const auto stretch = [&](int64_t& bytes, BufferId buffer) {
    const auto factor = factors.find(buffer);
    if (bytes > 0)
      bytes =
          capped(std::round(static_cast<double>(bytes) * (factor == factors.end() ? scale : factor->second)));
  };
  for (auto& [id, buffer] : graph.buffers) stretch(buffer.parent_offset_bytes, buffer.parent);
  for (Call& call : graph.calls) stretch(call.bytes, call.buffer);
  for (RunArg& argument : graph.run_args) {
    stretch(argument.offset_bytes, argument.buffer);
    stretch(argument.bytes, argument.buffer);
  }
  for (Transfer& row : graph.transfers) {
    const int64_t before = std::exchange(row.bytes, grown(smaller_transfer_bytes_, row.id, row.bytes));
    // The pieces of a buffer stay side by side, even if the host allocates it for its largest size.
    if (row.offset_bytes > 0 && before > 0)
      row.offset_bytes = capped(std::round(static_cast<double>(row.offset_bytes) * ratio(row.bytes, before)));
    const auto buffer = graph.buffers.find(row.buffer);
    if (buffer != graph.buffers.end() && known(buffer->second.bytes))
      buffer->second.bytes = std::max(
          buffer->second.bytes, std::max<int64_t>(row.offset_bytes, 0) + std::max<int64_t>(row.bytes, 0));
  }
}

}  // namespace xferprof
