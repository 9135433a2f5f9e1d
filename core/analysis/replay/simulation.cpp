#include "core/analysis/replay/simulation.h"

#include <queue>

namespace xferprof {
namespace {

// Only the contest for a lane needs time in order. Everything else follows as soon as what it needs is known.
// The nodes are each step's start, each step's end, and each task.
class Simulation {
 public:
  explicit Simulation(const Program& program)
      : program_(program),
        steps_(static_cast<Index>(program.steps.size())),
        nodes_(2 * program.steps.size() + program.tasks.size()),
        lanes_(program.lanes.size()) {
    schedule_.steps.assign(steps_, {kUnknown, kUnknown});
    schedule_.tasks.resize(program.tasks.size());
    for (const std::vector<Index>& thread : program.threads) {
      for (const Index step : thread) {
        nodes_[step].live = nodes_[end_of(step)].live = true;
        for (const Index task : program.steps[step].issues) nodes_[node_of(task)].live = true;
      }
    }
    for (const std::vector<Index>& thread : program.threads) link_thread(thread);
  }

  std::optional<Schedule> run() {
    for (Index step = 0; step < steps_; ++step) {
      if (nodes_[step].live && nodes_[step].missing == 0) known_.push_back(step);
    }
    propagate();
    while (!ready_.empty()) {
      const auto [ready_ns, task] = ready_.top();
      ready_.pop();
      serve(task, ready_ns);
      propagate();
    }
    const auto stuck = [](const Node& node) { return node.missing > 0; };
    if (std::any_of(nodes_.begin(), nodes_.end(), stuck)) return std::nullopt;
    return std::move(schedule_);
  }

 private:
  struct Node {
    Ns at_ns = kUnknown;
    Index missing = 0;
    Index first_edge = kNoIndex;
    bool live = false;
  };
  struct Edge {
    Ns delay_ns;
    Index to;
    Index next;
  };
  struct LaneState {
    Index last = kNoIndex;
    int64_t uses = 0;
  };

  Index end_of(Index step) const { return steps_ + step; }
  Index node_of(Index task) const { return 2 * steps_ + task; }

  void link(Index from, Index to, Ns delay_ns) {
    if (!nodes_[from].live) return;
    edges_.push_back({delay_ns, to, nodes_[from].first_edge});
    nodes_[from].first_edge = static_cast<Index>(edges_.size() - 1);
    ++nodes_[to].missing;
  }

  void link_thread(const std::vector<Index>& thread) {
    Index previous = kNoIndex;
    for (const Index at : thread) {
      const Step& step = program_.steps[at];
      if (previous == kNoIndex) {
        nodes_[at].at_ns = step.think_ns;
      } else {
        link(end_of(previous), at, step.think_ns);
      }
      previous = at;
      if (step.handed_by != kNoIndex) link(end_of(step.handed_by), at, step.handover_ns);
      link(at, end_of(at), step.own_ns);
      for (const Index task : step.awaits) link(node_of(task), end_of(at), step.wake_ns);
      for (const Index issued : step.issues) {
        const Task& task = program_.tasks[issued];
        link(at, node_of(issued), task.issue_ns);
        if (task.gate != kNoIndex) link(task.gate, node_of(issued), 0);
        for (const Index before : task.after) link(node_of(before), node_of(issued), 0);
        for (const Index before : task.after_in_queue) link(node_of(before), node_of(issued), 0);
      }
    }
  }

  void release(Index from) {
    for (Index edge = nodes_[from].first_edge; edge != kNoIndex; edge = edges_[edge].next) {
      Node& to = nodes_[edges_[edge].to];
      to.at_ns = std::max(to.at_ns, std::min(nodes_[from].at_ns + edges_[edge].delay_ns, kLatestNs));
      if (--to.missing == 0) known_.push_back(edges_[edge].to);
    }
  }

  void propagate() {
    while (!known_.empty()) {
      const Index node = known_.back();
      known_.pop_back();
      const Ns at_ns = nodes_[node].at_ns;
      if (node >= node_of(0)) {
        const Index task = node - node_of(0);
        ready_.emplace(at_ns + program_.tasks[task].lag_ns, task);
        continue;
      }
      (node < steps_ ? schedule_.steps[node].start_ns : schedule_.steps[node - steps_].end_ns) = at_ns;
      release(node);
    }
  }

  // XRT's driver takes the allowed CU that it has used least, whether or not that one is free.
  Index lane_for(const Task& task) const {
    if (!program_.choose_cus || task.pool == kNoIndex) return task.lane;
    const std::vector<Index>& pool = program_.pools[task.pool];
    return *std::min_element(pool.begin(), pool.end(),
                             [&](Index a, Index b) { return lanes_[a].uses < lanes_[b].uses; });
  }

  void serve(Index at, Ns start_ns) {
    const Task& task = program_.tasks[at];
    Schedule::TaskTime& time = schedule_.tasks[at];
    time.issued_ns = schedule_.steps[task.step].start_ns + task.issue_ns;
    time.lane = lane_for(task);
    if (time.lane != kNoIndex) {
      LaneState& lane = lanes_[time.lane];
      time.behind = lane.last;
      if (lane.last != kNoIndex)
        start_ns = std::max(start_ns, schedule_.tasks[lane.last].served.end_ns + task.turnaround_ns);
      lane = {at, lane.uses + 1};
    }
    start_ns = std::min(start_ns, kLatestNs);
    time.served = {start_ns, std::min(start_ns + task.service_ns, kLatestNs)};
    Interval& span = schedule_.span;
    span = served_++ == 0
               ? time.served
               : Interval{std::min(span.start_ns, start_ns), std::max(span.end_ns, time.served.end_ns)};
    nodes_[node_of(at)].at_ns = time.served.end_ns;
    release(node_of(at));
  }

  // What a trace can hold; an absurd change stops there and does not overflow.
  static constexpr Ns kLatestNs = Ns{1} << 58;

  const Program& program_;
  Index steps_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<LaneState> lanes_;
  std::vector<Index> known_;
  std::priority_queue<std::pair<Ns, Index>, std::vector<std::pair<Ns, Index>>, std::greater<>> ready_;
  Schedule schedule_;
  size_t served_ = 0;
};

}  // namespace

std::optional<Schedule> simulate(const Program& program) { return Simulation(program).run(); }

}  // namespace xferprof
