#include "tests/oracle/simulation.h"

#include <algorithm>
#include <functional>
#include <random>
#include <stdexcept>
#include <utility>

#include "tests/card/rules.h"
#include "tests/card/timing.h"

namespace oracle {
namespace {

// What XRT and the system cost a host of the software card, roughly. No experiment speeds these up.
constexpr int64_t kOpenNs = 2'800'000;  // with the load
constexpr int64_t kKernelNs = 300'000;
constexpr int64_t kBufferNs = 40'000;
constexpr int64_t kSyncNs = 1'500;  // before the link is asked, and again after it is done
constexpr int64_t kStartNs = 6'000;
constexpr int64_t kSubmitNs = 1'500;  // the part of a start before the card has the run
constexpr int64_t kLookNs = 1'000;    // a wait for what has ended
constexpr int64_t kWakeNs = 12'000;
constexpr int64_t kSpawnNs = 40'000;
constexpr int64_t kStepNs = 300;

using Action = std::function<void()>;

class Clock {
 public:
  int64_t now_ns() const { return now_ns_; }
  void at(int64_t time_ns, Action action) { due_.emplace(time_ns, std::move(action)); }
  // At that user's end, which others may put off meanwhile.
  void at_end(const card::Sharing& sharing, uint64_t user, const Action& action) {
    at(sharing.end_ns(user), [this, &sharing, user, action] {
      sharing.end_ns(user) > now_ns_ ? at_end(sharing, user, action) : action();
    });
  }
  void run() {
    while (!due_.empty()) {
      const auto next = due_.extract(due_.begin());
      now_ns_ = next.key();
      next.mapped()();
    }
  }

 private:
  int64_t now_ns_ = 0;
  std::multimap<int64_t, Action> due_;  // equal times keep their order
};

class SimulatedCard {
 public:
  SimulatedCard(Clock& clock, unsigned index, const Script& script)
      : clock_(clock), index_(index), rules_(index) {
    for (size_t kernel = 0; kernel < script.kernels.size(); ++kernel)
      for (size_t cu = 1; cu <= script.kernels[kernel].cus; ++cu)
        units_.push_back({kernel, cu, script.kernels[kernel].name + "_" + std::to_string(cu),
                          card::Rules::ns_per_element(script.kernels[kernel].name)});
  }

  void transfer(Happening& sync, Action done) {
    const bool to_device = sync.step->verb == Verb::upload;
    links_[to_device].push_back({&sync, std::move(done)});
    if (links_[to_device].size() == 1) begin_transfer(to_device);
  }

  // `kernel` is the step that opened the run's kernel.
  void submit(Happening& start, const Step& kernel, Action told) {
    unassigned_.push_back({&start, std::move(told), &kernel, ++runs_, clock_.now_ns()});
    assign_runs();
  }

  int64_t ceiling_ns() const { return rules_.link().lost_ns(); }
  size_t most_busy_cus() const { return most_busy_cus_; }

 private:
  struct Request {
    Happening* happening;
    Action done;
    const Step* kernel = nullptr;
    uint64_t number = 0;
    int64_t submit_ns = 0;
  };
  struct Unit {
    size_t kernel;
    size_t cu;
    std::string name;
    double ns_per_element;
    uint64_t uses = 0;
    std::deque<Request> queue;  // the first is under way
  };

  Request finish(std::deque<Request>& queue, const char* what, const std::string& where) {
    Request ended = std::move(queue.front());
    queue.pop_front();
    Times& times = ended.happening->operation;
    times.end_ns = clock_.now_ns();
    card::log_truth(what, index_, where, times.start_ns, times.end_ns,
                    ended.kernel == nullptr ? ended.happening->step->amount : 0);
    return ended;
  }

  void begin_transfer(bool to_device) {
    Happening& sync = *links_[to_device].front().happening;
    sync.operation.start_ns = clock_.now_ns();
    rules_.begin_transfer(to_device, clock_.now_ns(), sync.step->amount);
    clock_.at_end(rules_.link(), to_device, [this, to_device] {
      finish(links_[to_device], to_device ? "h2d" : "d2h", "DDR[0]").done();
      if (!links_[to_device].empty()) begin_transfer(to_device);
    });
  }

  void assign_runs() {
    for (auto run = unassigned_.begin(); run != unassigned_.end();) {
      std::vector<card::Candidate> candidates;
      for (size_t i = 0; i < units_.size(); ++i)
        if (units_[i].kernel == run->kernel->kernel &&
            (run->kernel->cu == 0 || run->kernel->cu == units_[i].cu))
          candidates.push_back({i, units_[i].uses, units_[i].queue.empty()});
      const std::optional<size_t> chosen = rules_.choose_unit(candidates);
      if (!chosen) {
        ++run;
        continue;
      }
      ++units_[*chosen].uses;
      units_[*chosen].queue.push_back(std::move(*run));
      run = unassigned_.erase(run);
      if (units_[*chosen].queue.size() == 1) begin_run(*chosen);
    }
  }

  void begin_run(size_t index) {
    const Request& run = units_[index].queue.front();
    const int64_t start_ns = run.happening->operation.start_ns = clock_.now_ns();
    rules_.begin_run(index, run.number, start_ns, start_ns - run.submit_ns,
                     units_[index].ns_per_element * static_cast<double>(run.happening->step->amount));
    most_busy_cus_ = std::max(most_busy_cus_, ++busy_cus_);
    clock_.at_end(rules_.units(), index, [this, index] {
      --busy_cus_;
      const Request ended = finish(units_[index].queue, "run", units_[index].name);
      clock_.at(rules_.interrupt_ns(ended.number, clock_.now_ns()), ended.done);
      if (!units_[index].queue.empty()) begin_run(index);
      assign_runs();
    });
  }

  Clock& clock_;
  unsigned index_;
  card::Rules rules_;
  std::deque<Request> links_[2];
  std::vector<Unit> units_;
  std::deque<Request> unassigned_;
  uint64_t runs_ = 0;
  size_t busy_cus_ = 0;
  size_t most_busy_cus_ = 0;
};

// Each thread has a processor to itself.
class SimulatedHost {
 public:
  explicit SimulatedHost(const Script& script)
      : script_(script), objects_(script.objects), threads_(script.threads.size()) {
    for (unsigned index = 0; index < script.devices; ++index) cards_.emplace_back(clock_, index, script);
  }

  Outcome run() && {
    resume(0, kOpenNs);
    clock_.run();
    if (threads_[0].ended.count == 0) throw std::runtime_error("the script's threads wait for each other");
    outcome_.end_ns = clock_.now_ns();
    for (const SimulatedCard& card : cards_) {
      outcome_.ceiling_ns += card.ceiling_ns();
      outcome_.most_busy_cus = std::max(outcome_.most_busy_cus, card.most_busy_cus());
    }
    return std::move(outcome_);
  }

 private:
  struct Semaphore {
    int64_t count = 0;
    std::deque<size_t> waiting;
  };
  struct Object {
    const Step* made_by = nullptr;
    Happening* last_start = nullptr;
    Semaphore semaphore;
  };
  struct Thread {
    size_t next = 0;
    Semaphore ended;
  };

  // From three quarters of it to five.
  int64_t about(int64_t cost_ns) { return cost_ns * 3 / 4 + static_cast<int64_t>(random_() % (cost_ns / 2)); }

  void resume(size_t thread, int64_t after_ns) {
    clock_.at(clock_.now_ns() + after_ns + about(kStepNs), [this, thread] {
      const std::vector<Step>& steps = script_.threads[thread];
      size_t& next = threads_[thread].next;
      next < steps.size() ? execute(thread, steps[next++]) : post(threads_[thread].ended);
    });
  }

  Happening& enter(size_t thread, const Step& step) {
    return outcome_.calls.emplace_back(Happening{&step, thread, {clock_.now_ns()}});
  }

  void leave(Happening& call, int64_t cost_ns) {
    const int64_t after_ns = about(cost_ns);
    call.call.end_ns = clock_.now_ns() + after_ns;
    resume(call.thread, after_ns);
  }

  void post(Semaphore& semaphore) {
    if (semaphore.waiting.empty()) {
      ++semaphore.count;
    } else {
      resume(semaphore.waiting.front(), about(kWakeNs));
      semaphore.waiting.pop_front();
    }
  }

  void take(size_t thread, Semaphore& semaphore) {
    if (semaphore.count == 0) return semaphore.waiting.push_back(thread);
    --semaphore.count;
    resume(thread, 0);
  }

  void sync(Happening& call) {
    clock_.at(clock_.now_ns() + about(kSyncNs), [this, &call] {
      cards_[objects_[call.step->object].made_by->device].transfer(call,
                                                                   [this, &call] { leave(call, kSyncNs); });
    });
  }

  void start(Happening& call) {
    Object& run = objects_[call.step->object];
    run.last_start = &call;
    const Step& kernel = *objects_[run.made_by->kernel].made_by;
    clock_.at(clock_.now_ns() + kSubmitNs, [this, &call, &kernel] {
      cards_[kernel.device].submit(call, kernel, [this, &call] {
        call.told_ns = clock_.now_ns();
        if (call.wait != nullptr) leave(*call.wait, kWakeNs);
      });
    });
    leave(call, kStartNs);
  }

  void wait(Happening& call) {
    Happening& run = *objects_[call.step->object].last_start;
    run.wait = &call;
    if (run.told_ns >= 0) leave(call, kLookNs);
  }

  void execute(size_t thread, const Step& step) {
    Object& object = objects_[step.object];
    if (step.verb == Verb::kernel || step.verb == Verb::alloc || step.verb == Verb::bind)
      object.made_by = &step;
    switch (step.verb) {
      case Verb::open:
        return leave(enter(thread, step), kOpenNs);
      case Verb::kernel:
        return leave(enter(thread, step), kKernelNs);
      case Verb::alloc:
      case Verb::free:
        return leave(enter(thread, step), kBufferNs);
      case Verb::upload:
      case Verb::download:
        return sync(enter(thread, step));
      case Verb::start:
        return start(enter(thread, step));
      case Verb::wait:
        return wait(enter(thread, step));
      case Verb::bind:
        return resume(thread, about(kBufferNs));
      case Verb::work:
        return resume(thread, step.amount);
      case Verb::sleep:
        return resume(thread, step.amount + about(kWakeNs));
      case Verb::spawn:
        resume(step.object, about(kSpawnNs + kWakeNs));
        return resume(thread, about(kSpawnNs));
      case Verb::join:
        return take(thread, threads_[step.object].ended);
      case Verb::post:
        post(object.semaphore);
        return resume(thread, 0);
      case Verb::take:
        return take(thread, object.semaphore);
    }
  }

  const Script& script_;
  Clock clock_;
  std::deque<SimulatedCard> cards_;
  std::vector<Object> objects_;
  std::vector<Thread> threads_;
  std::mt19937_64 random_{static_cast<uint64_t>(card::setting("SEED", 0))};
  Outcome outcome_;
};

}  // namespace

Outcome simulate(const Script& script) { return SimulatedHost(script).run(); }

}  // namespace oracle
