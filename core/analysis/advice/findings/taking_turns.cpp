// Kernels, CUs or cards that share no data run one after another, because a call waits for each.
#include <set>

#include "core/analysis/advice/pipelines.h"
#include "core/analysis/changes/conditions.h"

namespace xferprof {
namespace {

// Puts off the calls that collect a run's result, for as long as further runs can start without it.
class Postponer {
 public:
  Postponer(const Graph& graph, Program& program) : graph_(graph), program_(program) {}

  void reorder(std::vector<Index>& thread) {
    steps_.clear();
    for (const Index at : thread) add(at);
    catch_up();
    thread = steps_;
  }

  std::vector<Index> culprits;  // steps that blocked, and that a start now comes before
  std::set<Index> lanes;        // of the runs that are now under way together
  bool through_host = false;    // one kernel's result may be another's input, by way of the host

 private:
  bool launches(const Step& step) const {
    return std::any_of(step.issues.begin(), step.issues.end(),
                       [&](Index task) { return !graph_.goes(program_.tasks[task], Direction::d2h); });
  }

  bool needs_held(const Task& task) const {
    const auto is_held = [&](Index other) { return held_.count(other) > 0; };
    const auto same_bytes = [&](Index other) {
      const Task& held = program_.tasks[other];
      return task.kind == TaskKind::upload && held.kind == TaskKind::download &&
             known(graph_.transfers[task.row].hash) &&
             graph_.transfers[task.row].hash == graph_.transfers[held.row].hash;
    };
    return std::any_of(task.after_for_data.begin(), task.after_for_data.end(), is_held) ||
           std::any_of(task.after.begin(), task.after.end(), is_held) ||
           std::any_of(held_.begin(), held_.end(), same_bytes);
  }

  // The last run of a chain could be beside the first of the next iteration, but that is a pipeline: a reader
  // who started "all of them first" would start a run before its input is there.
  bool must_wait(const Task& task) {
    if (runs_.empty()) return false;
    const Index pass = program_.tasks[runs_.back()].pass;
    if (needs_held(task)) {
      if (task.pass == pass) chained_pass_ = pass;
      return true;
    }
    const auto rivals = std::count_if(runs_.begin(), runs_.end(),
                                      [&](Index run) { return program_.tasks[run].pool == task.pool; });
    return (pass != kNoIndex && pass == chained_pass_ && task.pass != pass) ||
           (task.pool != kNoIndex && static_cast<size_t>(rivals) >= program_.pools[task.pool].size());
  }

  void add(Index at) {
    const Step& step = program_.steps[at];
    if (!launches(step)) {
      const bool collects =
          !step.issues.empty() || !step.awaits.empty() ||
          (!postponed_.empty() && (step.role == CallRole::host_read || step.role == CallRole::free));
      if (step.role == CallRole::mpi || step.role == CallRole::load) catch_up();
      (collects && !runs_.empty() ? postponed_ : steps_).push_back(at);
      if (!collects || runs_.empty()) return;
      held_.insert(runs_.begin(), runs_.end());
      held_.insert(step.issues.begin(), step.issues.end());
      return;
    }
    if (std::any_of(step.issues.begin(), step.issues.end(),
                    [&](Index task) { return must_wait(program_.tasks[task]); }))
      catch_up();
    steps_.push_back(at);
    for (const Index task : step.issues) launch(task);
  }

  void launch(Index at) {
    Task& task = program_.tasks[at];
    std::vector<Index>& queued = task.after_in_queue;
    queued.erase(
        std::remove_if(queued.begin(), queued.end(), [&](Index other) { return held_.count(other) > 0; }),
        queued.end());
    uploaded_after_download_ =
        uploaded_after_download_ || (task.kind == TaskKind::upload && held_.size() > runs_.size());
    if (task.pool == kNoIndex) return;
    if (!postponed_.empty()) {
      const Task& last = program_.tasks[runs_.back()];
      const auto blocked_ns = [&](Index step) { return graph_.recorded.steps[step].length_ns(); };
      culprits.push_back(*std::max_element(postponed_.begin(), postponed_.end(),
                                           [&](Index a, Index b) { return blocked_ns(a) < blocked_ns(b); }));
      lanes.insert({last.lane, task.lane});
      through_host = through_host || (uploaded_after_download_ &&
                                      graph_.runs[last.row].kernel != graph_.runs[task.row].kernel);
    }
    runs_.push_back(at);
  }

  void catch_up() {
    steps_.insert(steps_.end(), postponed_.begin(), postponed_.end());
    postponed_.clear();
    runs_.clear();
    held_.clear();
    uploaded_after_download_ = false;
  }

  const Graph& graph_;
  Program& program_;
  std::vector<Index> steps_;
  std::vector<Index> postponed_;
  std::vector<Index> runs_;  // that were started since the last were collected
  std::set<Index>
      held_;  // tasks whose ends the host has not yet waited for, or that it has not yet asked for
  bool uploaded_after_download_ = false;
  Index chained_pass_ = kNoIndex;  // the latest in which one run needed another
};

Obstacle start_together(Rewrite& rewrite) {
  if (Obstacle obstacle = needs_buffers(rewrite)) return obstacle;
  if (Obstacle obstacle = needs_independence(rewrite)) return obstacle;
  Postponer postponer(rewrite.graph(), rewrite.program);
  for (std::vector<Index>& thread : rewrite.program.threads) postponer.reorder(thread);
  rewrite.program.choose_cus = true;
  return {};
}

}  // namespace

void find_taking_turns(Advisor& advisor) {
  if (cus_taking_turns(advisor.graph) == 0 || advisor.graph.run_args.empty()) return;
  Program program = advisor.program;
  Postponer postponer(advisor.graph, program);
  for (std::vector<Index>& thread : program.threads) postponer.reorder(thread);
  if (postponer.culprits.empty()) return;
  const Changes changes = Changes().add({"taking_turns", Stage::order, start_together});
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  std::set<DeviceId> devices;
  std::set<TextId> kernels;
  for (const Index lane : postponer.lanes) {
    devices.insert(program.lanes[lane].device);
    kernels.insert(program.lanes[lane].kernel);
  }
  const Index culprit = postponer.culprits[postponer.culprits.size() / 2];
  const char* code = devices.size() > 1   ? "taking_turns.cards"
                     : kernels.size() > 1 ? "taking_turns.kernels"
                                          : "taking_turns.cus";
  const size_t count = devices.size() > 1   ? devices.size()
                       : kernels.size() > 1 ? kernels.size()
                                            : postponer.lanes.size();
  advisor.add({"taking_turns",
               {code,
                {{"count", count},
                 {"kernel", advisor.model.catalog.text(*kernels.begin())},
                 {"wait", advisor.model.place(advisor.piece, culprit)}}},
               changes,
               saving_ns,
               postponer.through_host ? Effort::uncertain : Effort::reorder_calls},
              culprit);
}

}  // namespace xferprof
