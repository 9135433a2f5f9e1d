#include "core/analysis/model/passes.h"

#include <set>

#include "core/analysis/model/byte_map.h"

namespace xferprof {
namespace {

constexpr size_t kLongestPeriod = 8192;
constexpr size_t kFewestBursts = 4;
// If this share of the bursts have one length, the others are a loop's ragged ends.
constexpr double kSteadyShare = 0.75;

struct Repetition {
  size_t first = 0;
  size_t period = 0;
};

// The shortest pattern that repeats through the middle of `tokens` and covers most of them.
template <class Accept>
Repetition find_repetition(const std::vector<uint64_t>& tokens, Accept accept) {
  const size_t count = tokens.size();
  std::vector<std::pair<size_t, size_t>> tried;  // periods, and how far each held
  for (size_t period = 1; period <= std::min(count / 2, kLongestPeriod); ++period) {
    const auto holds_as_far = [&](const auto& other) {
      return period % other.first == 0 && 2 * period <= other.second;
    };
    if (std::any_of(tried.begin(), tried.end(), holds_as_far)) continue;
    size_t first = (count - period) / 2;
    size_t last = first;
    while (last + period < count && tokens[last] == tokens[last + period]) ++last;
    while (first > 0 && tokens[first - 1] == tokens[first - 1 + period]) --first;
    const size_t length = last - first + period;
    if (length < 2 * period) continue;
    if (5 * length >= 3 * count && accept(first, period)) return {first, period};
    tried.emplace_back(period, length);
  }
  return {};
}

class PassMarker {
 public:
  PassMarker(const Catalog& catalog, Graph& graph)
      : catalog_(catalog), graph_(graph), program_(graph.program), tasks_(graph.program.tasks) {}

  Passes mark() {
    std::vector<std::vector<Index>> by_thread(program_.threads.size());
    for (Index at = 0; at < tasks_.size(); ++at) by_thread[thread_of(at)].push_back(at);
    for (std::vector<Index>& tasks : by_thread) {
      // XRT carries out OpenCL's commands in an order that varies; the order of the calls does not.
      std::stable_sort(tasks.begin(), tasks.end(),
                       [&](Index a, Index b) { return tasks_[a].step < tasks_[b].step; });
      mark_anchors(tasks);
    }
    if (!graph_.runs.empty()) {
      attach_transfers(Direction::h2d);
      attach_transfers(Direction::d2h);
    }
    for (Index thread = 0; thread < by_thread.size(); ++thread) mark_steps(thread);
    return passes_;
  }

 private:
  Index thread_of(Index task) const { return program_.steps[tasks_[task].step].thread; }
  bool is_run(Index task) const { return tasks_[task].kind == TaskKind::run; }
  uint64_t token(Index at) const {
    const Task& task = tasks_[at];
    // A flush and the send that follows it go the same way, and are not two iterations.
    constexpr uint64_t kDirections = 4;
    const uint64_t which = is_run(at) ? number(graph_.runs[task.row].kernel)
                                      : static_cast<uint64_t>(graph_.transfers[task.row].direction);
    const uint64_t what = static_cast<uint64_t>(task.kind) * kDirections + which;
    return what << 24 ^ number(graph_.operation(task).device);
  }

  // Then the pattern is an outer loop, as over rows of tiles, and each run is an iteration of the inner one.
  bool downloads_between_runs(const std::vector<Index>& tasks, Repetition repetition) const {
    bool downloaded = true;
    for (size_t at = 0; at < 2 * repetition.period; ++at) {
      const Index task = tasks[repetition.first + at];
      if (is_run(task) && !downloaded) return false;
      downloaded = !is_run(task) && (downloaded || graph_.goes(tasks_[task], Direction::d2h));
    }
    return true;
  }

  // Then they are different jobs, however alike.
  bool has_a_line_for_each_run(const std::vector<Index>& tasks) const {
    std::set<std::pair<TextId, int64_t>> lines;
    return std::all_of(tasks.begin(), tasks.end(), [&](Index task) {
      const Index row = program_.steps[tasks_[task].step].row;
      if (!is_run(task)) return true;
      if (row == kNoIndex || graph_.calls[row].site == SiteId::none) return false;
      const Site& site = catalog_.sites[graph_.calls[row].site];
      return known(site.line) && lines.emplace(site.file, site.line).second;
    });
  }

  // How many tasks of each kind an iteration has; nothing if the thread has no loop. Where there are runs,
  // only they count: the transfers follow their data.
  std::map<uint64_t, size_t> count_per_iteration(const std::vector<Index>& tasks) const {
    const bool by_runs = !graph_.runs.empty();
    if (by_runs && has_a_line_for_each_run(tasks)) return {};
    std::vector<uint64_t> tokens;
    std::map<uint64_t, size_t> totals;
    size_t transfers = 0;
    for (const Index task : tasks) {
      tokens.push_back(token(task));
      ++(is_run(task) ? totals[tokens.back()] : transfers);
    }
    const auto has_anchor = [&](size_t first, size_t period) {
      const auto begin = tasks.begin() + static_cast<ptrdiff_t>(first);
      return !by_runs || std::any_of(begin, begin + static_cast<ptrdiff_t>(period),
                                     [&](Index task) { return is_run(task); });
    };
    std::map<uint64_t, size_t> counts;
    const Repetition repetition = find_repetition(tokens, has_anchor);
    for (size_t at = repetition.first; at < repetition.first + repetition.period; ++at) {
      if (!by_runs || is_run(tasks[at])) ++counts[tokens[at]];
    }
    if (by_runs && counts.size() == 1 && downloads_between_runs(tasks, repetition))
      counts.begin()->second = 1;
    if (!counts.empty()) return counts;
    // No strict pattern, as when buffers are reused in the order in which they come free.
    size_t iterations = SIZE_MAX;
    for (const auto& [kind, total] : totals)
      iterations = total >= 2 ? std::min(iterations, total) : iterations;
    if (iterations == SIZE_MAX || (iterations < 3 && transfers < 2 * iterations)) return counts;
    for (const auto& [kind, total] : totals) {
      if (total >= 2) counts[kind] = (total + iterations - 1) / iterations;
    }
    return counts;
  }

  // An inner loop whose count varies: between two bursts of runs come the same transfers each time.
  bool runs_in_bursts(const std::vector<Index>& tasks) const {
    std::vector<uint64_t> tokens;  // with one for each burst
    std::vector<size_t> runs;      // that each stands for
    for (const Index task : tasks) {
      if (tokens.empty() || tokens.back() != token(task) || !is_run(task)) {
        tokens.push_back(token(task));
        runs.push_back(0);
      }
      runs.back() += is_run(task) ? 1 : 0;
    }
    std::map<size_t, size_t> by_length;
    size_t bursts = 0;
    size_t commonest = 0;
    for (const size_t count : runs) {
      if (count == 0) continue;
      ++bursts;
      commonest = std::max(commonest, ++by_length[count]);
    }
    if (bursts < kFewestBursts ||
        static_cast<double>(commonest) >= kSteadyShare * static_cast<double>(bursts))
      return false;
    const auto has_one_burst = [&](size_t first, size_t period) {
      const auto begin = runs.begin() + static_cast<ptrdiff_t>(first);
      return std::count_if(begin, begin + static_cast<ptrdiff_t>(period), [](size_t n) { return n > 0; }) ==
             1;
    };
    return find_repetition(tokens, has_one_burst).period > 0;
  }

  void mark_bursts(const std::vector<Index>& tasks) {
    bool after_run = false;
    for (const Index task : tasks) {
      if (is_run(task) && !after_run) ++passes_.count;
      after_run = is_run(task);
      if (after_run) tasks_[task].pass = passes_.count - 1;
    }
    passes_.looped.resize(passes_.count, true);
    passes_.in_bursts = true;
  }

  void mark_anchors(const std::vector<Index>& tasks) {
    const bool has_runs = std::any_of(tasks.begin(), tasks.end(), [&](Index task) { return is_run(task); });
    if (tasks.empty() || (!graph_.runs.empty() && !has_runs)) return;
    if (runs_in_bursts(tasks)) return mark_bursts(tasks);
    const std::map<uint64_t, size_t> counts = count_per_iteration(tasks);
    const Index first = passes_.count++;
    std::map<uint64_t, size_t> seen;
    for (const Index task : tasks) {
      const auto count = counts.find(token(task));
      if (counts.empty()) tasks_[task].pass = first;
      if (count == counts.end()) continue;
      tasks_[task].pass = first + static_cast<Index>(seen[count->first]++ / count->second);
      passes_.count = std::max(passes_.count, tasks_[task].pass + 1);
    }
    passes_.looped.resize(passes_.count, passes_.count - first > 1);
  }

  struct Neighbour {
    Index run = kNoIndex;
    bool several_passes = false;  // use these bytes, with no such transfer between them
  };

  // An upload belongs to the next run that uses its bytes, and a download to the previous one.
  void attach_transfers(Direction direction) {
    ByteMap<Neighbour> bytes;
    std::vector<Index> nearest_run(program_.threads.size(), kNoIndex);
    Index any_run = kNoIndex;  // for the transfers that an import has on the runtime's threads
    std::set<BufferId> moved_in_loop;
    const bool runs_name_buffers = !graph_.run_args.empty();
    const bool loops = std::find(passes_.looped.begin(), passes_.looped.end(), true) != passes_.looped.end();
    for (Index step = 0; step < tasks_.size(); ++step) {
      const Index at = direction == Direction::d2h ? step : static_cast<Index>(tasks_.size()) - 1 - step;
      Task& task = tasks_[at];
      if (is_run(at) && task.pass != kNoIndex) {
        any_run = nearest_run[thread_of(at)] = at;
        for (const Use& use : graph_.uses[at]) {
          bytes.for_each(use, [&](Neighbour& n) {
            n = {at, n.several_passes || (n.run != kNoIndex && tasks_[n.run].pass != task.pass)};
          });
        }
      }
      if (!graph_.goes(task, direction) || task.pass != kNoIndex) continue;
      Neighbour nearest;
      const Use use = graph_.uses[at].empty() ? Use{} : graph_.uses[at].front();
      bytes.for_each(use, [&](const Neighbour& n) {
        const bool nearer = nearest.run == kNoIndex ||
                            (n.run != kNoIndex && (direction == Direction::d2h) == (n.run > nearest.run));
        const bool differs =
            nearest.run != kNoIndex && n.run != kNoIndex && tasks_[n.run].pass != tasks_[nearest.run].pass;
        nearest = {nearer ? n.run : nearest.run, nearest.several_passes || n.several_passes || differs};
      });
      // Weights that are sent once, or results that are fetched once, lie outside the loop.
      if (nearest.several_passes && moved_in_loop.count(use.root) == 0) continue;
      if (nearest.run != kNoIndex) {
        bytes.assign(use, {});
        moved_in_loop.insert(use.root);
        passes_.shared = passes_.shared || thread_of(nearest.run) != thread_of(at);
      }
      // So does one of bytes that no run uses, unless more runs follow, which mark_steps() sees.
      if (nearest.run == kNoIndex && runs_name_buffers && loops && moved_in_loop.count(use.root) == 0)
        continue;
      const bool own_thread = runs_name_buffers || nearest_run[thread_of(at)] != kNoIndex;
      const Index run = nearest.run != kNoIndex ? nearest.run
                        : own_thread            ? nearest_run[thread_of(at)]
                                                : any_run;
      if (run != kNoIndex) task.pass = tasks_[run].pass;
    }
  }

  Index last_pass(const std::vector<Index>& tasks) const {
    Index last = kNoIndex;
    for (const Index task : tasks) {
      if (tasks_[task].pass != kNoIndex && (last == kNoIndex || tasks_[task].pass > last))
        last = tasks_[task].pass;
    }
    return last;
  }

  // A call with no task of its own prepares the next step's work, or clears up after the previous one's.
  void mark_steps(Index thread) {
    const std::vector<Index>& steps = program_.threads[thread];
    std::vector<Index> open;
    Index previous = kNoIndex;
    for (const Index at : steps) {
      Step& step = program_.steps[at];
      step.pass = last_pass(step.issues.empty() ? step.awaits : step.issues);
      if (step.pass == kNoIndex) {
        open.push_back(at);
        continue;
      }
      bool clearing_up = true;
      for (const Index between : open) {
        const CallRole role = program_.steps[between].role;
        clearing_up = clearing_up && !sets_up(role) && role != CallRole::host_write &&
                      role != CallRole::registers && !uploads(program_.steps[between]);
        if (previous != kNoIndex) adopt(program_.steps[between], clearing_up ? previous : step.pass);
      }
      open.clear();
      adopt(step, previous = step.pass);
    }
  }

  bool uploads(const Step& step) const {
    return !step.issues.empty() && graph_.goes(tasks_[step.issues.front()], Direction::h2d);
  }

  void adopt(Step& step, Index pass) {
    step.pass = pass;
    for (const Index task : step.issues) tasks_[task].pass = pass;
  }

  const Catalog& catalog_;
  Graph& graph_;
  Program& program_;
  std::vector<Task>& tasks_;
  Passes passes_;
};

}  // namespace

Passes mark_passes(const Catalog& catalog, Graph& graph) { return PassMarker(catalog, graph).mark(); }

ThreadParts parts_of(const Program& program, const std::vector<Index>& thread) {
  ThreadParts parts;
  std::map<Index, std::vector<Index>> passes;
  for (const Index step : thread) {
    const Index pass = program.steps[step].pass;
    (pass != kNoIndex ? passes[pass] : passes.empty() ? parts.before : parts.after).push_back(step);
  }
  for (auto& [pass, steps] : passes) parts.passes.push_back(std::move(steps));
  return parts;
}

std::string buffer_label(const Catalog& catalog, const Buffer& buffer) {
  return buffer.name != TextId::none ? "'" + catalog.text(buffer.name) + "'"
                                     : std::to_string(number(buffer.id));
}

std::string buffer_label(const Catalog& catalog, const Graph& graph, BufferId id) {
  const auto row = graph.buffers.find(id);
  return buffer_label(catalog, row != graph.buffers.end() ? row->second : Buffer{id});
}

}  // namespace xferprof
