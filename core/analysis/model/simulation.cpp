#include "core/analysis/model/simulation.h"

#include <cmath>
#include <deque>
#include <queue>
#include <tuple>
#include <utility>

#include "core/analysis/model/sharing.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// What a trace can hold; an absurd change stops there and does not overflow.
constexpr Ns kLatestNs = Ns{1} << 58;

// The nodes are each step's start, each step's end, and each task's end. One follows as soon as all that it
// needs is known; only what competes for a lane or a core goes through the queue of events, in order of time.
class Simulation {
 public:
  explicit Simulation(const Program& program)
      : program_(program),
        steps_(static_cast<Index>(program.steps.size())),
        nodes_(2 * program.steps.size() + program.tasks.size()),
        lanes_(program.lanes.size()),
        cores_free_ns_(program.threads.size(), kUnknown) {
    schedule_.steps.assign(steps_, {kUnknown, kUnknown});
    schedule_.tasks.resize(program.tasks.size());
    std::map<std::pair<DeviceId, Sharing>, Index> groups;
    for (Index at = 0; at < lanes_.size(); ++at) {
      const Lane& lane = program.lanes[at];
      const double slowdown = lane.sharing == Sharing::link  ? program.link_slowdown
                              : lane.sharing == Sharing::cus ? program.cu_slowdown
                                                             : 0;
      const auto next = static_cast<Index>(groups_.size());
      lanes_[at].group =
          slowdown > 0 ? groups.try_emplace({lane.device, lane.sharing}, next).first->second : next;
      if (lanes_[at].group == next) groups_.push_back({slowdown});
    }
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
    for (propagate(); !events_.empty(); propagate()) {
      const Event event = events_.top();
      events_.pop();
      handle(event);
    }
    const auto stuck = [](const Node& node) { return node.missing > 0; };
    if (std::any_of(nodes_.begin(), nodes_.end(), stuck)) return std::nullopt;
    schedule_.host_end_ns = schedule_.span.end_ns;
    for (Index step = 0; step < steps_; ++step) {
      if (program_.steps[step].in_span)
        schedule_.host_end_ns = std::max(schedule_.host_end_ns, schedule_.steps[step].start_ns);
    }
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
  // At one instant they happen in this order.
  enum class Happening : uint8_t { task_ends, task_starts, task_is_ready, step_needs_core };
  struct Event {
    Ns at_ns;
    Happening what;
    Index which;
    bool operator<(const Event& other) const {
      return std::tie(at_ns, what, which) > std::tie(other.at_ns, other.what, other.which);
    }
  };
  struct LaneState {
    Index group = 0;
    Index last = kNoIndex;  // that it has taken up
    bool busy = false;
    int64_t uses = 0;
    std::deque<Index> waiting;
  };
  // Lanes that slow each other down.
  struct Group {
    double slowdown = 0;
    std::vector<Index> under_way;
  };

  Index end_of(Index step) const { return steps_ + step; }
  Index node_of(Index task) const { return 2 * steps_ + task; }
  void plan(Ns at_ns, Happening what, Index which) {
    events_.push({std::min(at_ns, kLatestNs), what, which});
  }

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
      const Ns think_ns = step.core == kNoIndex ? step.think_ns : 0;
      if (previous == kNoIndex) {
        nodes_[at].at_ns = program_.origin_ns + think_ns;
      } else {
        link(end_of(previous), at, think_ns);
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
        for (const Index before : task.after_in_queue)
          link(node_of(before), node_of(issued), task.handover_ns);
      }
    }
  }

  void release(Index from, Ns at_ns) {
    for (Index edge = nodes_[from].first_edge; edge != kNoIndex; edge = edges_[edge].next) {
      Node& to = nodes_[edges_[edge].to];
      to.at_ns = std::max(to.at_ns, std::min(at_ns + edges_[edge].delay_ns, kLatestNs));
      if (--to.missing == 0) known_.push_back(edges_[edge].to);
    }
  }

  void propagate() {
    while (!known_.empty()) {
      const Index node = known_.back();
      known_.pop_back();
      const Ns at_ns = nodes_[node].at_ns;
      if (node >= node_of(0)) {
        const Task& task = program_.tasks[node - node_of(0)];
        plan(at_ns + task.lag_ns + hidden_ns(task), Happening::task_is_ready, node - node_of(0));
      } else if (node >= steps_) {
        release(node, schedule_.steps[node - steps_].end_ns = at_ns);
      } else if (program_.steps[node].core != kNoIndex) {
        plan(at_ns, Happening::step_needs_core, node);
      } else {
        release(node, schedule_.steps[node].start_ns = at_ns);
      }
    }
  }

  static Ns hidden_ns(const Task& task) { return std::min({task.hidden_ns, task.fixed_ns, task.service_ns}); }

  void handle(const Event& event) {
    switch (event.what) {
      case Happening::task_is_ready:
        return enqueue(event.which, event.at_ns);
      case Happening::task_starts:
        return start(event.which, event.at_ns);
      case Happening::task_ends:
        return finish(event.which, event.at_ns);
      case Happening::step_needs_core: {
        const Step& step = program_.steps[event.which];
        Ns& free_ns = cores_free_ns_[step.core];
        const Ns start_ns = std::min(std::max(free_ns, event.at_ns) + step.think_ns, kLatestNs);
        free_ns = start_ns + step.own_ns;
        return release(event.which, schedule_.steps[event.which].start_ns = start_ns);
      }
    }
  }

  // XRT's driver takes the allowed CU that it has used least, whether or not that one is free.
  Index lane_for(const Task& task) const {
    if (!program_.choose_cus || task.pool == kNoIndex) return task.lane;
    const std::vector<Index>& pool = program_.pools[task.pool];
    const auto load = [&](Index at) {
      const LaneState& lane = lanes_[at];
      return std::pair(program_.first_ready_cu ? lane.waiting.size() + (lane.busy ? 1 : 0) : 0, lane.uses);
    };
    return *std::min_element(pool.begin(), pool.end(), [&](Index a, Index b) { return load(a) < load(b); });
  }

  void enqueue(Index at, Ns now_ns) {
    const Task& task = program_.tasks[at];
    Schedule::TaskTime& time = schedule_.tasks[at];
    time.issued_ns = schedule_.steps[task.step].start_ns + task.issue_ns;
    time.lane = lane_for(task);
    if (time.lane == kNoIndex) return start(at, now_ns);
    LaneState& lane = lanes_[time.lane];
    ++lane.uses;
    lane.waiting.push_back(at);
    take_up(lane, now_ns);
  }

  void take_up(LaneState& lane, Ns now_ns) {
    if (lane.busy || lane.waiting.empty()) return;
    const Index at = lane.waiting.front();
    lane.waiting.pop_front();
    lane.busy = true;
    schedule_.tasks[at].behind = lane.last;
    const Ns free_ns = lane.last == kNoIndex
                           ? now_ns
                           : schedule_.tasks[lane.last].served.end_ns + program_.tasks[at].turnaround_ns;
    lane.last = at;
    free_ns > now_ns ? plan(free_ns, Happening::task_starts, at) : start(at, now_ns);
  }

  void start(Index at, Ns now_ns) {
    const Task& task = program_.tasks[at];
    Schedule::TaskTime& time = schedule_.tasks[at];
    Ns length_ns = task.service_ns - hidden_ns(task);
    if (time.lane != kNoIndex) {
      Group& group = groups_[lanes_[time.lane].group];
      change_speed(group, group.under_way.size(), group.under_way.size() + 1, now_ns);
      group.under_way.push_back(at);
      if (group.under_way.size() > 1)
        length_ns =
            capped(static_cast<double>(length_ns) / shared_speed(group.slowdown, group.under_way.size()));
    }
    time.served = {now_ns, std::min(now_ns + length_ns, kLatestNs)};
    // A run that waits for the other end of its stream has begun for the host.
    const Ns seen_ns = task.partner != kNoIndex ? time.issued_ns : now_ns - hidden_ns(task);
    schedule_.span.start_ns = started_++ == 0 ? seen_ns : std::min(schedule_.span.start_ns, seen_ns);
    plan(time.served.end_ns, Happening::task_ends, at);
  }

  void finish(Index at, Ns now_ns) {
    // It was planned anew when its speed changed.
    if (now_ns != schedule_.tasks[at].served.end_ns || !std::exchange(nodes_[node_of(at)].live, false))
      return;
    schedule_.span.end_ns = now_ns;
    release(node_of(at), now_ns);
    if (schedule_.tasks[at].lane == kNoIndex) return;
    LaneState& lane = lanes_[schedule_.tasks[at].lane];
    Group& group = groups_[lane.group];
    group.under_way.erase(std::find(group.under_way.begin(), group.under_way.end(), at));
    change_speed(group, group.under_way.size() + 1, group.under_way.size(), now_ns);
    lane.busy = false;
    take_up(lane, now_ns);
  }

  void change_speed(const Group& group, size_t count_before, size_t count_after, Ns now_ns) {
    const double stretch =
        shared_speed(group.slowdown, count_before) / shared_speed(group.slowdown, count_after);
    for (const Index task : group.under_way) {
      Ns& end_ns = schedule_.tasks[task].served.end_ns;
      end_ns =
          std::min(now_ns + capped(std::round(static_cast<double>(end_ns - now_ns) * stretch)), kLatestNs);
      plan(end_ns, Happening::task_ends, task);
    }
  }

  const Program& program_;
  Index steps_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<LaneState> lanes_;
  std::vector<Group> groups_;
  std::vector<Ns> cores_free_ns_;
  std::vector<Index> known_;
  std::priority_queue<Event> events_;
  Schedule schedule_;
  size_t started_ = 0;
};

}  // namespace

std::optional<Schedule> simulate(const Program& program) { return Simulation(program).run(); }

}  // namespace xferprof
