// Looks for the signs that an iteration computes on an earlier one's result.
#include "core/analysis/model/byte_map.h"
#include "core/analysis/model/passes.h"

namespace xferprof {
namespace {

// No host fills a buffer faster, so bytes that go back sooner are the ones that came.
constexpr double kFastestFillBytesPerNs = 50;

struct LastUse {
  Index run = kNoIndex;
  Access access{};
  Index download = kNoIndex;  // since that run
  bool copied = false;        // that run wrote other bytes, which were copied here
  bool refilled = false;      // with other bytes, since that run
};

class FeedbackSearch {
 public:
  FeedbackSearch(const Catalog& catalog, const Graph& graph)
      : catalog_(catalog), graph_(graph), tasks_(graph.program.tasks) {
    for (const Task& task : tasks_) {
      if (task.pass == kNoIndex) continue;
      passes_ = std::max<size_t>(passes_, task.pass + 1);
      if (graph.goes(task, Direction::h2d)) ++uploads_;
    }
  }

  std::optional<Remark> search() {
    for (Index at = 0; at < tasks_.size(); ++at) {
      if (tasks_[at].kind != TaskKind::run) note_hash(at);
      for (const Use& use : graph_.uses[at])
        bytes_.for_each(use, [&](LastUse& last) { visit(at, use, last); });
      if (tasks_[at].kind == TaskKind::copy) follow_copy(graph_.uses[at]);
    }
    // A single case is more likely a warm-up run or a coincidence of contents.
    for (const auto& [sign, found] : signs_) {
      if (2 * found.count >= passes_ - 1) return found.remark;
    }
    return std::nullopt;
  }

 private:
  struct Found {
    size_t count = 0;
    Index last_pass = kNoIndex;
    Remark remark;
  };

  void found(const char* sign, Index at, BufferId buffer) {
    Found& entry = signs_[sign];
    if (entry.last_pass == tasks_[at].pass) return;
    entry.last_pass = tasks_[at].pass;
    if (entry.count++ == 0) entry.remark = {sign, {{"buffer", buffer_label(catalog_, graph_, buffer)}}};
  }

  bool earlier_pass(Index before, Index at) const {
    return before != kNoIndex && tasks_[at].pass != kNoIndex && tasks_[before].pass < tasks_[at].pass;
  }

  void note_hash(Index at) {
    const Transfer& row = graph_.transfers[tasks_[at].row];
    if (!known(row.hash)) return;
    if (row.direction == Direction::d2h) downloaded_[row.hash] = at;
    const auto download = downloaded_.find(row.hash);
    // Bytes that were uploaded before they were first downloaded only passed through.
    const bool fresh = row.direction == Direction::h2d && uploaded_.emplace(row.hash, at).second;
    if (fresh && download != downloaded_.end() && earlier_pass(download->second, at)) {
      found("feedback.sent_back", at, row.buffer);
    }
  }

  bool goes_straight_back(Index download, Index upload) const {
    const Transfer& down = graph_.transfers[tasks_[download].row];
    const Transfer& up = graph_.transfers[tasks_[upload].row];
    if (known(down.hash) && known(up.hash)) return down.hash == up.hash;
    const Ns between_ns = graph_.recorded.tasks[upload].issued_ns - down.end_ns;
    return up.api != Api::opencl &&
           static_cast<double>(between_ns) * kFastestFillBytesPerNs < static_cast<double>(up.bytes);
  }

  void follow_copy(const std::vector<Use>& uses) {
    if (uses.size() < 2) return;
    LastUse result;
    bytes_.for_each(uses[1], [&](const LastUse& source) {
      if (source.run != kNoIndex && source.access != Access::read && !source.refilled)
        result = {source.run, Access::write, kNoIndex, true};
    });
    if (result.copied) bytes_.assign(uses[0], result);
  }

  void visit(Index at, const Use& use, LastUse& last) {
    const Task& task = tasks_[at];
    if (graph_.goes(task, Direction::d2h)) {
      last.download = at;
    } else if (task.kind != TaskKind::run) {
      if (use.access != Access::write) return;
      last.refilled = last.download == kNoIndex || !goes_straight_back(last.download, at);
      if (!last.refilled && earlier_pass(last.download, at)) {
        found("feedback.sent_back", at, use.root);
      }
    } else {
      if (earlier_pass(last.run, at) && !last.refilled) compare_runs(at, use, last);
      last = {at, use.access};
    }
  }

  void compare_runs(Index at, const Use& use, const LastUse& last) {
    const bool same_kernel = graph_.runs[tasks_[at].row].kernel == graph_.runs[tasks_[last.run].row].kernel;
    const bool only_read = use.access == Access::read && last.access == Access::read;
    const bool moved = same_kernel && !has_in_same_place(last.run, use);
    // Two inputs do not trade places either, unless the loop brings in new data for them to work on.
    const bool closed = 2 * uploads_ < passes_;
    // What is neither fetched nor replaced between runs, or is passed as input and as output, accumulates.
    const bool accumulates = same_kernel && ((use.access == Access::both && last.download == kNoIndex) ||
                                             is_input_and_output(at, use));
    // An intermediate result is written anew by each iteration's first run.
    if (use.access == Access::write && last.access == Access::read && !accumulates) return;
    if (last.copied && same_kernel) {
      found("feedback.copied_back", at, use.root);
    } else if (moved && (!only_read || closed)) {
      found("feedback.swapped", at, use.root);
    } else if (accumulates || (closed && (last.access == Access::write || last.access == Access::both) &&
                               (use.access == Access::read || use.access == Access::both))) {
      found("feedback.in_place", at, use.root);
    }
  }

  bool is_input_and_output(Index at, const Use& use) const {
    int arguments = 0;
    bool written = false;
    for (const Use& other : graph_.uses[at]) {
      if (other.root != use.root || other.begin != use.begin) continue;
      ++arguments;
      written = written || other.access == Access::write || other.access == Access::both;
    }
    return arguments > 1 && written;
  }

  // A run may take the same bytes at two arguments, as in c = a + a.
  bool has_in_same_place(Index run, const Use& use) const {
    const auto position = [&](const Use& of) {
      return of.parameter == ParameterId::none ? kUnknown : catalog_.parameters[of.parameter].index;
    };
    return std::any_of(graph_.uses[run].begin(), graph_.uses[run].end(), [&](const Use& other) {
      return other.overlaps(use) && position(other) == position(use);
    });
  }

  const Catalog& catalog_;
  const Graph& graph_;
  const std::vector<Task>& tasks_;
  size_t passes_ = 1;
  size_t uploads_ = 0;
  ByteMap<LastUse> bytes_;
  std::map<int64_t, Index> downloaded_;  // by hash
  std::map<int64_t, Index> uploaded_;
  std::map<std::string_view, Found> signs_;
};

}  // namespace

std::optional<Remark> find_feedback(const Catalog& catalog, const Graph& graph) {
  return FeedbackSearch(catalog, graph).search();
}

}  // namespace xferprof
