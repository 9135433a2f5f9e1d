#include "opencl_hooks/completion.h"

#include <unistd.h>

#include "core/capture/lifecycle.h"
#include "core/capture/own_thread.h"
#include "opencl_hooks/event_times.h"
#include "opencl_hooks/pending.h"

namespace xferprof::opencl_hooks {
namespace {

// Under objects_lock.
PendingList pending_commands;
bool has_collector = false;
bool exiting = false;
// The thread may be inside the driver.
std::atomic<bool> collector_at_work{false};

// A command that one thread is asking about. It stays listed until it is recorded: a wait that finds it gone
// may return, and the host be killed. If two threads record it, ingest takes the first.
struct Asked {
  Pending* pending;
  bool ended;
};

void put_down(const Asked* asked, size_t count, cl_event* to_release) {
  {
    const Locked locked(objects_lock);
    for (size_t i = 0; i < count; ++i)
      to_release[i] = pending_commands.put_down(*asked[i].pending, asked[i].ended);
  }
  for (size_t i = 0; i < count; ++i)
    if (to_release[i] != nullptr) driver_of(to_release[i]).clReleaseEvent(to_release[i]);
}

bool record_if_ended(const Pending& pending, Knowledge knowledge, bool prompt) {
  return opencl_hooks::record_if_ended(pending.began_in == generation() ? thread_writer() : nullptr,
                                       pending.op, pending.event, *pending.queue, knowledge, prompt);
}

void on_complete(cl_event, cl_int status, void* data) {
  auto* pending = static_cast<Pending*>(data);
  const Knowledge knowledge = knowledge_from(status);
  const Asked asked{pending, knowledge != Knowledge::none && record_if_ended(*pending, knowledge, true)};
  cl_event to_release = nullptr;
  put_down(&asked, 1, &to_release);
}

void note_collecting_since(int64_t start_ns) {
  if (Writer* writer = this_thread.inside != kOwnThread ? thread_writer() : nullptr)
    writer->write(Collecting{at(start_ns), now_ns()});
}

// How much work one collection may be.
struct Patience {
  int busy;         // commands that are found unfinished
  int passed_over;  // commands that are not asked about
};
// A wait must not cost more for a long backlog. What lies beyond this is left to the thread.
constexpr Patience kOfAWait{32, 256};
constexpr Patience kOfTheThread{256, 1 << 16};
constexpr Patience kEndless{INT32_MAX, INT32_MAX};

// The queues that work in order and were found busy: what lies behind on them has not ended either.
class BusyQueues {
 public:
  bool has(const QueueInfo* queue) const {
    return std::find(queues_, queues_ + count_, queue) != queues_ + count_;
  }
  void add(const QueueInfo* queue) {
    if (queue->in_order && count_ < std::size(queues_)) queues_[count_++] = queue;
  }

 private:
  const QueueInfo* queues_[16];
  size_t count_ = 0;
};

// Asks about the commands that `wanted` picks, of those that are listed now. Up to the number `waited_for`, a
// wait has seen them end.
template <class Wanted>
void collect_ended(Wanted wanted, Patience patience, uint64_t waited_for = 0) {
  constexpr size_t kBatch = 64;
  BusyQueues busy_queues;
  uint64_t after = 0;
  uint64_t until = UINT64_MAX;
  for (size_t count = kBatch; count == kBatch && patience.busy > 0;) {
    Asked batch[kBatch];
    count = 0;
    {
      const Locked locked(objects_lock);
      until = std::min(until, pending_commands.last_number());
      for (Pending* next = pending_commands.first();
           next != nullptr && next->number <= until && count < kBatch && patience.passed_over > 0;
           next = next->later) {
        if (next->number <= after) continue;
        after = next->number;
        if (wanted(*next) && !busy_queues.has(next->queue.get())) {
          ++next->users;
          batch[count++] = {next, false};
        } else {
          --patience.passed_over;
        }
      }
    }
    if (count == 0) return;
    const int64_t start_ns = now_ns();
    for (size_t i = 0; i < count && patience.busy > 0; ++i) {
      const Pending& pending = *batch[i].pending;
      if (busy_queues.has(pending.queue.get())) continue;
      batch[i].ended = record_if_ended(
          pending, pending.number <= waited_for ? Knowledge::waited_for : Knowledge::none, false);
      if (batch[i].ended) continue;
      --patience.busy;
      busy_queues.add(pending.queue.get());
    }
    cl_event to_release[kBatch];
    put_down(batch, count, to_release);
    note_collecting_since(start_ns);
  }
}

// A command is left to the host for one tick, so the thread keeps out of a driver whose host waits promptly.
void* collect_until_idle(void*) {
  constexpr useconds_t kTickUs = 5'000;
  // A thread that outlived its use would keep alive a process whose other threads have all ended.
  constexpr int kIdleTicks = 200;
  become_own_thread("xferprof-events");
  uint64_t last_at_tick = 0;
  for (int idle_ticks = 0;; usleep(kTickUs)) {
    uint64_t overdue = 0;
    {
      const Locked locked(objects_lock);
      const Pending* first = pending_commands.first();
      overdue = std::exchange(last_at_tick, pending_commands.last_number());
      idle_ticks = first == nullptr && overdue == last_at_tick ? idle_ticks + 1 : 0;
      if (exiting || idle_ticks == kIdleTicks) {
        has_collector = false;
        return nullptr;
      }
      if (first == nullptr || first->number > overdue) continue;
      collector_at_work = true;
    }
    collect_ended([&](const Pending& pending) { return pending.number <= overdue; }, kOfTheThread);
    collector_at_work = false;
  }
}

void collect_all_ended() {
  collect_ended([](const Pending&) { return true; }, kEndless);
}

// The driver's own destructors come next, and must find the thread gone from it.
void stop_collector_at_exit() {
  constexpr int kLongestWaitMs = 1000;
  {
    const Locked locked(objects_lock);
    exiting = true;
  }
  const Unnoticed unnoticed;
  for (int waited_ms = 0; collector_at_work && waited_ms < kLongestWaitMs; ++waited_ms) usleep(1000);
}

void forget_parents_commands() {
  pending_commands.drop_all();
  has_collector = collector_at_work = false;
}

void take_part_in_lifecycle() {
  static Participant participant{collect_all_ended, forget_parents_commands};
  static std::atomic<bool> added{false};
  if (added.load(std::memory_order_relaxed) || added.exchange(true)) return;
  participant.add();
  guarded([] { atexit(stop_collector_at_exit); });
}

// Takes over a reference to the event.
void collect_later(Op op, cl_event event, const QueuePointer& queue) {
  take_part_in_lifecycle();
  const cl_icd_dispatch& driver = driver_of(event);
  // Where the event will hold no times, the moment of a callback is all that tells of its end. On XRT that
  // moment also shows which commands its next syncs can belong to.
  const bool calls_back =
      driver.clSetEventCallback != nullptr &&
      (queue->over_xrt || !queue->profiled || queue->gave_no_times.load(std::memory_order_relaxed));
  Pending* pending = nullptr;
  bool needs_collector = false;
  {
    const Locked locked(objects_lock);
    pending = pending_commands.add(op, event, queue);
    if (pending != nullptr && calls_back) ++pending->users;
    needs_collector = !calls_back && !exiting && !std::exchange(has_collector, true);
  }
  if (pending == nullptr) {
    driver.clReleaseEvent(event);
  } else if (calls_back &&
             driver.clSetEventCallback(event, CL_COMPLETE, on_complete, pending) != CL_SUCCESS) {
    on_complete(event, CL_QUEUED, pending);  // only a wait will collect it
  }
  if (needs_collector && !start_own_thread(collect_until_idle)) {
    const Locked locked(objects_lock);
    has_collector = false;
  }
}

}  // namespace

bool collect_in_time(Writer& writer, Op op, cl_event event, bool owned, const QueuePointer& queue,
                     bool blocking) {
  // Those before it are recorded first, since ingest lets no command start before them.
  if (blocking) collect_ended_of_queue(queue->queue, 0);
  const int64_t start_ns = blocking ? now_ns() : 0;
  // A blocking write may return once the data has been copied, and before the command has ended.
  const bool may_have_ended = blocking || queue->works_within_calls.load(std::memory_order_relaxed);
  const bool ended = may_have_ended && ask_status(event) == Knowledge::completed;
  if (ended) {
    record_if_ended(&writer, op, event, *queue, Knowledge::completed, true);
    if (owned) driver_of(event).clReleaseEvent(event);
  } else {
    queue->works_within_calls.store(false, std::memory_order_relaxed);
    if (!owned) driver_of(event).clRetainEvent(event);
    collect_later(op, event, queue);
  }
  if (blocking) note_collecting_since(start_ns);
  return ended;
}

uint64_t commands_so_far() { return pending_commands.last_number(); }

void collect_ended_of_queue(cl_command_queue queue, uint64_t waited_for) {
  collect_ended([&](const Pending& pending) { return pending.queue->queue == queue; }, kOfAWait, waited_for);
}

void collect_event(cl_event event, cl_int status) {
  Pending* pending = nullptr;
  {
    const Locked locked(objects_lock);
    pending = pending_commands.first();
    for (int left = kOfAWait.passed_over; pending != nullptr && pending->event != event;)
      pending = --left > 0 ? pending->later : nullptr;
    if (pending == nullptr) return;
    ++pending->users;
  }
  on_complete(event, status, pending);
}

// What it waited for in turn may lie on any queue, but is older.
void collect_ended_up_to(cl_event event) {
  bool passed = false;
  collect_ended([&](const Pending& pending) { return !(passed = passed || pending.event == event); },
                kOfAWait);
  collect_ended([&](const Pending& pending) { return pending.event == event; }, kOfAWait, UINT64_MAX);
}

}  // namespace xferprof::opencl_hooks
