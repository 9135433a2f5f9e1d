// One card: its memory, a link each way, and its CUs.
#pragma once

#include <ert.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "tests/card/design.h"
#include "tests/card/rules.h"

namespace card {

using Lock = std::unique_lock<std::mutex>;

struct Buffer {
  char* host;
  std::shared_ptr<char> device;  // the same memory as `host` if there is no link between
  size_t bytes;
  uint32_t flags;
  uint64_t address;
  bool owns_host;
};

struct Command {
  ert_start_kernel_cmd* packet;
  uint32_t handle;
  int64_t submit_ns;
  uint64_t number;              // of all the card's runs, from 1
  std::vector<uint64_t> after;  // the numbers of those that it waits for
};

// First come, first served, as a DMA engine's queue is.
class TurnLock {
 public:
  void lock() {
    Lock held(mutex_);
    turn_changed_.wait(held, [this, ticket = tickets_++] { return served_ == ticket; });
  }
  void unlock() {
    const Lock held(mutex_);
    ++served_;
    turn_changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  uint64_t tickets_ = 0;
  uint64_t served_ = 0;
};

class Card;

// Runs its commands in order, on a thread of its own. Call everything with the card's lock held.
class ComputeUnit {
 public:
  ComputeUnit(Card& card, Design::Instance instance);

  void submit(const Command& command);
  void abort(uint32_t handle);
  bool is_idle() const { return queue_.empty() && running_handle_ == 0; }
  void write_register(uint32_t index, uint32_t value);
  uint32_t read_register(uint32_t index);

  const Design::Instance instance;
  uint64_t uses = 0;

 private:
  void serve();
  void execute(Lock& lock, const std::optional<Command>& command);
  // One pass of the kernel; false if an argument points nowhere.
  bool pass(Lock& lock, uint64_t number, int64_t start_ns, int64_t queued_ns);

  Card& card_;
  std::vector<uint32_t> registers_;
  std::deque<Command> queue_;
  std::condition_variable work_;
  uint32_t running_handle_ = 0;
  bool aborted_ = false;
  int64_t last_start_ns_ = 0;
  int64_t last_end_ns_ = 0;
  double ns_per_element_;
};

class Card {
 public:
  explicit Card(unsigned number) : index(number), rules(number) {}

  void load(const axlf& xclbin);
  uint32_t allocate(void* user_memory, size_t bytes, uint32_t flags);
  uint32_t adopt(Buffer buffer);
  std::optional<Buffer> buffer(uint32_t handle);
  void release(uint32_t handle);
  int sync(uint32_t handle, bool to_device, size_t bytes, size_t offset_bytes);
  // It is held back until the commands `after` have ended.
  int execute(uint32_t handle, const std::vector<uint32_t>& after = {});
  // As poll() on the driver: one wake-up for each command that has ended. `seen` is the caller's count.
  int wait(uint64_t& seen, int timeout_ms);

  // These need the lock.
  std::shared_ptr<uint32_t> memory_at(uint64_t address, size_t& elements);
  ComputeUnit* unit_at(uint64_t address);
  // Gives each waiting run to a CU, as far as the rules allow.
  void assign_runs();
  // Ends the command once its interrupt has come.
  void interrupt(const Command& command, ert_cmd_state state, int64_t start_ns, int64_t end_ns);
  // Lets go of the lock until that user's end, which others may put off meanwhile.
  static void wait_for_end(Lock& lock, const Sharing& sharing, uint64_t user);

  const unsigned index;
  std::mutex mutex;
  Rules rules;
  std::vector<ComputeUnit*> units;  // never freed, as their threads never end
  std::optional<Design> design;
  uint64_t commands_ended = 0;
  std::map<uint32_t, uint64_t> in_flight;  // the runs' numbers, by packet
  std::condition_variable ended;
  // What a kernel has written to the card's one stream. It stalls until another has taken that.
  std::optional<std::vector<uint32_t>> stream;
  std::condition_variable stream_changed;

 private:
  struct Interrupt {
    Command command;
    ert_cmd_state state;
    int64_t start_ns;
    int64_t due_ns;
  };

  std::vector<Candidate> candidates_for(const Command& command) const;
  void deliver_interrupts();
  void end_command(const Command& command, ert_cmd_state state, int64_t start_ns);

  std::deque<Command> unassigned_;
  std::deque<Interrupt> interrupts_;
  std::condition_variable interrupt_raised_;
  bool delivers_interrupts_ = false;
  std::map<uint32_t, Buffer> buffers_;
  std::map<uint64_t, uint32_t> by_address_;
  std::map<uint32_t, uint64_t> used_bytes_;  // of each bank
  uint32_t last_handle_ = 0;
  uint64_t syncs_ = 0;
  uint64_t runs_ = 0;
  TurnLock links_[2];
};

}  // namespace card
