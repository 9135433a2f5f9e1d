// Turns the records of one process into rows. They must come in order of time, whichever thread wrote them.
#pragma once

#include "core/ingest/commands.h"
#include "core/ingest/cu_schedule.h"
#include "core/ingest/names.h"
#include "core/ingest/wake_ups.h"

namespace xferprof::ingest {

// What the processes of a recording share.
struct Recording {
  explicit Recording(Context& shared)
      : context(shared), devices(shared), parameters(shared.catalog), operations(shared, parameters) {}
  Context& context;
  SourceLines lines;
  FileAliases aliases;
  Devices devices;
  Parameters parameters;
  Operations operations;
  int64_t calls = 0;
  Overhead overhead;
  WakeUps wake_ups;
};

struct OpenCall {
  Call row;  // without an id if a runtime made it
  Api api{};
  bool is_burst = false;
  std::vector<Transfer> transfers;  // that end with it
  Op last_transfer = Op::none;
  std::optional<journal::Buffer> backing;  // what XRT made for the cl_mem that this call is creating
};

// The state of one stream of records.
struct ThreadState {
  ThreadId id{};
  std::vector<OpenCall> calls;  // the first `depth` are open; the rest keep their memory
  size_t depth = 0;
  std::vector<Range> ranges;
  std::vector<std::pair<Op, SeenEnd>> ended;  // by one look
  int64_t look_ns = 0;
  bool is_programs = false;  // the program has made a call on it
};

class ProcessIngest {
 public:
  ProcessIngest(Recording& recording, const std::string& names_path);

  ProcessId id() const { return id_; }
  // The time of its last record.
  Ns last_ns() const { return last_ns_; }
  // When Python collected garbage on a thread, in order; null if it never did.
  std::deque<Interval>* collections_of(ThreadId thread);
  bool has_made_calls(ThreadId thread) const { return calling_threads_.count(thread) > 0; }
  bool names_damaged() const { return names_.damaged(); }
  bool read_new_names() { return names_.read_on(); }
  void handle(ThreadState& thread, const journal::Head& head);
  // Between one record and the next of a stream, once no more runs can be found ended by the same look.
  void settle(ThreadState& thread);
  void end_thread(ThreadState& thread);
  void finish();

 private:
  struct OpenRun : ScheduledRun {
    bool by_register = false;
    bool seen_busy = false;
    Ns completed_ns = kUnknown;  // by the driver's stamp
  };
  struct SuspectedRun {
    Operation asked;
    std::vector<uint64_t> record;  // a journal::Run with its tail
  };
  // An operation whose end the host has not heard of yet.
  struct Unacknowledged {
    EventId id;
    Interval ended{kUnknown, kUnknown};  // the two looks between which it ended, unless a waiter saw that
  };
  template <class Record>
  void dispatch(ThreadState& thread, const journal::Head& head);

  // calls.cpp
  OpenCall& open_call(ThreadState& thread, const journal::Head& head, journal::Site site);
  static OpenCall* present_call(ThreadState& thread);
  void close_call(ThreadState& thread, Status status, Ns end_ns);
  void close_burst(ThreadState& thread);
  void add_own_call(const ThreadState& thread, std::string_view name, int64_t start_ns, int64_t end_ns,
                    int64_t result = kUnknown);
  void on(ThreadState& thread, const journal::Thread& record);
  void on(ThreadState& thread, const journal::Exit& record);
  void on(ThreadState& thread, const journal::CallBegin& record);
  void on(ThreadState& thread, const journal::CallEnd& record);
  void on(ThreadState& thread, const journal::CallDetail& record);
  void on(ThreadState& thread, const journal::Burst& record);
  void on(ThreadState& thread, const journal::RangeBegin& record);
  void on(ThreadState& thread, const journal::RangeEnd& record);
  void on(ThreadState& thread, const journal::Mark& record);
  void on(ThreadState& thread, const journal::Pause& record);
  void on(ThreadState& thread, const journal::Note& record);
  void on(ThreadState& thread, const journal::Garbage& record);
  // objects.cpp
  DeviceState* device_of(Key key) const;
  DeviceState& some_device(DeviceState* known_device) const;
  void on(ThreadState& thread, const journal::Device& record);
  void on(ThreadState& thread, const journal::Xclbin& record);
  void on(ThreadState& thread, const journal::KernelCus& record);
  void on(ThreadState& thread, const journal::HardwareContext& record);
  void on(ThreadState& thread, const journal::KernelArgument& record);
  void on(ThreadState& thread, const journal::Buffer& record);
  void on(ThreadState& thread, const journal::BufferName& record);
  void on(ThreadState& thread, const journal::Free& record);
  void on(ThreadState& thread, const journal::SimulatedTime& record);
  void on(ThreadState& thread, const journal::Queue& record);
  // work.cpp
  Operation asked_by(ThreadState& thread, Ns time_ns);
  Transfer new_transfer(ThreadState& thread, const journal::Transfer& record);
  void on(ThreadState& thread, const journal::Sync& record);
  void on(ThreadState& thread, const journal::Transfer& record);
  void on(ThreadState& thread, const journal::Hash& record);
  void on(ThreadState& thread, const journal::Hashing& record);
  void on(ThreadState& thread, const journal::Collecting& record);
  void on(ThreadState& thread, const journal::Moved& record);
  const CuChoice& cus_for(DeviceState& device, const journal::Run& record, TextId kernel);
  void on(ThreadState& thread, const journal::Run& record);
  void open_run(const journal::Run& record, const Operation& asked);
  void on(ThreadState& thread, const journal::After& record);
  void on(ThreadState& thread, const journal::Busy& record);
  void on(ThreadState& thread, const journal::DriverTimes& record);
  void on(ThreadState& thread, const journal::Done& record);
  void on(ThreadState& thread, const journal::Waited& record);
  void on(ThreadState& thread, const journal::Command& record);
  void on(ThreadState& thread, const journal::Enqueued& record);
  void on(ThreadState& thread, const journal::Completed& record);
  void on(ThreadState& thread, const journal::Awaited& record);
  void on(ThreadState& thread, const journal::Signalled& record);
  void finish_work();

  Recording& recording_;
  Context& context_;
  Names names_;
  ProcessId id_;
  Buffers buffers_;
  Commands commands_;
  std::map<Key, DeviceState*> devices_;
  std::multiset<DeviceId> claimed_devices_;  // once for each of those keys
  std::map<Key, Range> keyed_ranges_;
  std::optional<Range> pause_;
  std::map<Op, OpenRun> runs_;
  std::map<Op, SuspectedRun> suspected_runs_;
  std::map<Op, Transfer> transfers_;  // in flight, and streams that have just ended
  std::deque<Op> ended_streams_;
  std::unordered_map<Op, Unacknowledged> unacknowledged_;
  std::multimap<Op, Op> held_back_;  // a run, and one that waits for it
  std::vector<std::pair<ScheduledRun*, SeenEnd>> ending_;
  std::map<ThreadId, std::deque<Interval>> collections_;
  std::set<ThreadId> calling_threads_;
  Ns last_ns_ = 0;
};

}  // namespace xferprof::ingest
