// Watches a program from outside, and writes its threads' states and samples of their stacks to the journal.
#pragma once

#include <random>

#include "core/observe/kernel_events.h"
#include "core/observe/stack_names.h"
#include "core/observe/thread_polls.h"

namespace xferprof::observe {

enum class Subject : uint8_t { next_program, this_process };

class Observer {
 public:
  // For `next_program`, make it on the thread that will start that. The session is told what the kernel
  // allows.
  Observer(const std::string& journal, journal::Session& session, Subject subject, bool samples);

  // Takes in what has happened. Returns how long to wait before the next look; 0 once the recording is over.
  int64_t look();

 private:
  struct Thread {
    journal::Schedule state{};
    int64_t since_ns = 0;
    bool is_ours = false;
    bool in_python = false;
    int64_t unsampled_ns = 0;  // of samples that there was no time to unwind
    // Since Python's stacks were last read.
    int64_t running_ns = 0;
    int64_t preempted_ns = 0;

    void count_until(int64_t time_ns);
  };
  struct Process {
    explicit Process(uint32_t pid) : space(pid) {}
    std::map<uint32_t, Thread> threads;
    AddressSpace space;
    bool code_changed = true;
    std::unique_ptr<PythonStacks> python;
  };

  Process& process(uint32_t pid) { return processes_.try_emplace(pid, pid).first->second; }
  void follow_code(uint32_t pid, Process& process);
  journal::Site unwind(uint32_t pid, uint32_t tid, const StackCopy& copy);
  // Both return how long to wait.
  int64_t drain(int64_t now_ns);
  int64_t poll(int64_t now_ns);
  void apply(const ThreadChange& change);
  void set_state(uint32_t pid, uint32_t tid, Thread& thread, journal::Schedule state, int64_t time_ns);
  void begin_by(int64_t time_ns);
  // Returns whether any process has an interpreter.
  bool sample_python(int64_t now_ns);

  std::string journal_;
  journal::Session& session_;
  bool samples_;
  journal::Writer writer_;
  StackNames names_;
  std::optional<KernelEvents> events_;
  ThreadPolls polls_;
  std::vector<uint32_t> polled_pids_;
  int64_t listed_ns_ = 0;
  std::vector<ThreadChange> changes_;
  std::map<uint32_t, Process> processes_;
  bool begun_ = false;
  int64_t unwinding_until_ns_ = 0;  // of this thread's processor time
  int64_t looked_ns_ = 0;
  std::minstd_rand luck_{std::random_device()()};
};

}  // namespace xferprof::observe
