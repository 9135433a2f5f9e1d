#include <algorithm>
#include <thread>
#include <utility>

#include "tests/card/card.h"
#include "tests/card/timing.h"

namespace card {
namespace {

constexpr uint32_t kStart = 1, kDone = 2, kIdle = 4, kRestart = 0x80;
constexpr uint32_t kFirstArgument = 4, kRestartCounter = 4;

void load_arguments(const ert_start_kernel_cmd& packet, std::vector<uint32_t>& registers) {
  const uint32_t* values = packet.data + packet.extra_cu_masks;
  const uint32_t count = packet.count - 1 - packet.extra_cu_masks;
  if (packet.opcode == ERT_START_CU) {
    for (uint32_t i = kFirstArgument; i < count; ++i) registers[i] = values[i];
  } else if (packet.opcode == ERT_START_FA) {
    // As in XRT's ert_fa.h: five words, two of which count the entries; each has an offset, a size and a
    // value.
    const uint32_t* entry = values + 5;
    for (uint32_t i = 0; i < values[1] + values[3]; ++i, entry += 2 + entry[1] / 4)
      std::copy_n(entry + 2, entry[1] / 4, &registers.at(entry[0] / 4));
  } else {
    constexpr uint32_t kReservedWords = 6;
    for (uint32_t i = packet.opcode == ERT_EXEC_WRITE ? kReservedWords : 0; i + 1 < count; i += 2)
      registers.at(values[i] / 4) = values[i + 1];
  }
}

}  // namespace

ComputeUnit::ComputeUnit(Card& card, Design::Instance description)
    : instance(std::move(description)),
      card_(card),
      registers_(0x4000),
      ns_per_element_(Rules::ns_per_element(instance.kernel.name)) {
  registers_[0] = kIdle;
  uses =
      static_cast<uint64_t>(setting("EARLIER_USES_" + instance.name.substr(instance.name.find(':') + 1), 0));
  if (instance.kernel.protocol != "ap_ctrl_none") std::thread([this] { serve(); }).detach();
}

void ComputeUnit::submit(const Command& command) {
  queue_.push_back(command);
  work_.notify_one();
}

void ComputeUnit::abort(uint32_t handle) {
  aborted_ = aborted_ || running_handle_ == handle;
  work_.notify_one();
}

void ComputeUnit::write_register(uint32_t index, uint32_t value) {
  registers_.at(index) =
      index == 0 ? (registers_[0] & (kStart | kDone | kIdle)) | (value & (kStart | kRestart)) : value;
  if (index == 0 && (value & kStart) != 0) {
    registers_[0] &= ~kIdle;
    work_.notify_one();
  }
}

uint32_t ComputeUnit::read_register(uint32_t index) {
  const uint32_t value = registers_.at(index);
  if (index == 0) registers_[0] &= ~kDone;
  return value;
}

void ComputeUnit::serve() {
  outrank_host();
  for (Lock lock(card_.mutex);;) {
    work_.wait(lock, [&] { return !queue_.empty() || (registers_[0] & kStart) != 0; });
    std::optional<Command> command;
    if ((registers_[0] & kStart) == 0) {
      command = queue_.front();
      queue_.pop_front();
      if (!command->after.empty())
        card_.ended.wait(lock, [&, &after = command->after] {
          return std::none_of(card_.in_flight.begin(), card_.in_flight.end(), [&](const auto& run) {
            return std::count(after.begin(), after.end(), run.second) != 0;
          });
        });
    }
    execute(lock, command);
  }
}

void ComputeUnit::execute(Lock& lock, const std::optional<Command>& command) {
  static const double failing = setting("FAIL_RUN", -1);
  static const double hanging = setting("HANG_RUN", -1);
  static const double overlap = setting("CHAIN_OVERLAP", 0);
  const Kernel& kernel = instance.kernel;
  if (command) load_arguments(*command->packet, registers_);
  registers_[0] &= kRestart | kDone;
  running_handle_ = command ? command->handle : 0;
  aborted_ = false;
  const double number = command ? static_cast<double>(command->number) : 0;
  lock.unlock();
  const SharedUse shared(card_.index, instance.name);
  lock.lock();

  // Hardware takes a command at once, however long this thread had to wait for a processor.
  const bool held_back = !command || !command->after.empty() || shared.is_shared();
  int64_t start_ns = held_back ? now_ns() : std::max(command->submit_ns, last_end_ns_);
  // A pipelined kernel takes a queued run before it has finished the last.
  if (command && kernel.protocol == "ap_ctrl_chain" && overlap != 0)
    start_ns = std::max(
        command->submit_ns,
        last_end_ns_ - static_cast<int64_t>(overlap * static_cast<double>(last_end_ns_ - last_start_ns_)));
  if (number == hanging) work_.wait(lock, [&] { return aborted_; });
  const uint64_t run_number = command ? command->number : 0;
  const int64_t queued_ns = command ? start_ns - command->submit_ns : 0;
  bool worked = !aborted_ && pass(lock, run_number, start_ns, queued_ns) && number != failing;
  const auto restarts = [&] {
    return kernel.counts_restarts && registers_[kRestartCounter] != 0 ? --registers_[kRestartCounter] != 0
                                                                      : (registers_[0] & kRestart) != 0;
  };
  while (worked && !aborted_ && restarts()) worked = pass(lock, run_number, now_ns(), 0);

  last_start_ns_ = start_ns;
  last_end_ns_ = now_ns();
  running_handle_ = 0;
  if (worked)
    log_truth("run", card_.index, instance.name.substr(instance.name.find(':') + 1), start_ns, last_end_ns_,
              0);
  if ((registers_[0] & kStart) == 0) registers_[0] |= kIdle;
  if (command) {
    card_.interrupt(*command,
                    aborted_ ? ERT_CMD_STATE_ABORT
                    : worked ? ERT_CMD_STATE_COMPLETED
                             : ERT_CMD_STATE_ERROR,
                    start_ns, last_end_ns_);
  } else {
    registers_[0] |= kDone;
  }
  card_.assign_runs();
}

bool ComputeUnit::pass(Lock& lock, uint64_t number, int64_t start_ns, int64_t queued_ns) {
  const Kernel& kernel = instance.kernel;
  size_t elements = kernel.size != 0 ? registers_[kernel.size] : SIZE_MAX;
  std::vector<std::shared_ptr<uint32_t>> inputs;
  std::vector<std::shared_ptr<uint32_t>> outputs;
  for (const auto& [indices, memories] :
       {std::pair(&kernel.inputs, &inputs), std::pair(&kernel.outputs, &outputs)})
    for (const uint32_t index : *indices)
      if (memories->emplace_back(card_.memory_at(registers_[index] | uint64_t{registers_[index + 1]} << 32,
                                                 elements)) == nullptr)
        return false;
  if (elements == SIZE_MAX) elements = 0;
  const uint32_t increment = kernel.increment != 0 ? registers_[kernel.increment] : 0;

  thread_local std::vector<uint32_t> sums;
  sums.clear();
  if (kernel.reads_stream) {
    card_.stream_changed.wait(lock, [&] { return card_.stream.has_value(); });
    sums = std::exchange(card_.stream, std::nullopt).value_or(std::vector<uint32_t>());
    card_.stream_changed.notify_all();
    start_ns = now_ns();
  }
  lock.unlock();
  sums.resize(elements, increment);
  for (const auto& input : inputs)
    std::transform(sums.begin(), sums.end(), input.get(), sums.begin(), std::plus<>());
  for (const auto& output : outputs) std::copy(sums.begin(), sums.end(), output.get());
  if (kernel.writes_stream) {
    lock.lock();
    card_.stream = sums;
    card_.stream_changed.notify_all();
    card_.stream_changed.wait(lock, [&] { return !card_.stream.has_value(); });
    start_ns = now_ns();
    lock.unlock();
  }
  lock.lock();
  card_.rules.begin_run(instance.address, number, start_ns, queued_ns,
                        ns_per_element_ * static_cast<double>(elements));
  Card::wait_for_end(lock, card_.rules.units(), instance.address);
  return true;
}

}  // namespace card
