// Gives every transfer, run and call of a loop its iteration, in one pass.
//
// Each thread's runs are counted off by the loop's pattern. An upload goes with the next run that uses its
// bytes, a download with the last one, and a call with what it asks or waits for. Any other call clears up
// after the iteration before it, or prepares the next. Events are held back until no later one can change
// that.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "core/analysis/derive/iteration_rows.h"
#include "core/analysis/derive/loop_patterns.h"
#include "core/analysis/model/byte_map.h"

namespace xferprof {

class IterationMarker {
 public:
  // Its iterations get the ids after `last_id`. The references must outlive it.
  IterationMarker(const TraceReader& trace, const LoopPattern& pattern, uint32_t last_id, IterationRows& rows,
                  MarkedColumn& column);

  // The events of the pattern's phase, in order of id.
  void add(const Transfer& transfer);
  void add(const Run& run);
  void add(const Call& call);
  // Returns the last id that it gave.
  uint32_t finish();

 private:
  // Iterations are named by their ids here, and 0 is none.
  struct Thread;
  struct Event {
    uint32_t id = 0;
    uint32_t call = 0;  // of an operation
    uint32_t iteration = 0;
    bool is_call = false;
    bool prepares = false;        // it cannot be clearing up
    bool serves_several = false;  // an upload whose bytes several iterations use
    Thread* thread = nullptr;
    Contribution part;
  };
  struct Thread {
    std::map<Anchor, uint64_t> seen;  // operations, or bursts
    bool in_burst = false;
    std::deque<uint32_t> iterations;  // its latest
    uint64_t forgotten = 0;           // and how many came before those
    std::vector<uint32_t> uploads;    // since its last run, if runs name no buffers
    uint32_t previous = 0;            // the iteration of its last settled call
    std::vector<Event> between;       // what came after that call
    Ns free_ns = kUnknown;            // the end of that call
  };
  struct Open {
    DeviceId device{};
    uint32_t last_event = 0;
    std::vector<Contribution> parts;
  };
  struct Bytes {
    uint32_t upload = 0;
    uint32_t iteration = 0;  // that used them last
    bool shared = false;     // several have, since they were last moved
  };

  Event& hold(uint32_t id, ProcessId process, ThreadId thread, const Contribution& part);
  Event& hold(const Operation& operation, Share share);
  Event* held(uint32_t id);
  const Buffer& buffer_of(BufferId id);
  Use use_of(BufferId buffer, int64_t offset_bytes, int64_t bytes);
  uint32_t count_off(Thread& thread, const Anchor& anchor);
  void assign(Event& operation, uint32_t iteration);
  void use_bytes(const Use& use, uint32_t iteration);
  void attach_download(Event& download, const Use& use);
  void settle_oldest();
  void settle_between(Thread& thread, uint32_t next);
  void place(const Event& event, uint32_t iteration);
  void close_oldest();
  uint32_t* mark_of(uint32_t id);
  void write_oldest_mark();

  const TraceReader& trace_;
  const LoopPattern& pattern_;
  IterationRows& rows_;
  MarkedColumn& column_;
  Cursor<RunArg> arguments_;
  const RunArg* argument_;
  Cursor<Dependency> dependencies_;
  const Dependency* dependency_;
  IntervalSet unrecorded_;
  Statement find_buffer_;
  std::unordered_map<BufferId, Buffer> buffers_;  // those met lately
  ByteMap<Bytes> bytes_;
  std::set<BufferId> downloaded_;
  std::map<std::pair<ProcessId, ThreadId>, Thread> threads_;
  std::deque<Event> held_;
  std::deque<Open> open_;  // the iterations after `closed_`
  uint32_t closed_;
  std::deque<std::pair<uint32_t, uint32_t>> marks_;  // the latest settled events' ids and iterations
};

}  // namespace xferprof
