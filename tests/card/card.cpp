#include "tests/card/card.h"

#include <sys/mman.h>
#include <xrt_mem.h>

#include <cstring>
#include <thread>
#include <utility>

#include "tests/card/timing.h"

namespace card {
namespace {

char* new_pages(size_t bytes) {
  return static_cast<char*>(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

uint32_t bank_of(uint32_t flags) { return flags & 0xffff; }

}  // namespace

void Card::load(const axlf& xclbin) {
  Design loaded(xclbin);
  const Lock lock(mutex);
  if (design && design->uuid == loaded.uuid) return;
  wait_until(now_ns() + static_cast<int64_t>(setting("LOAD_US", 2000) * 1000));
  design = std::move(loaded);
  units.clear();
  for (const Design::Instance& instance : design->instances)
    units.push_back(new ComputeUnit(*this, instance));
}

uint32_t Card::allocate(void* user_memory, size_t bytes, uint32_t flags) {
  static const auto allocation_ns = static_cast<int64_t>(setting("ALLOC_US", 0) * 1000);
  Buffer buffer{user_memory != nullptr ? static_cast<char*>(user_memory) : new_pages(bytes),
                nullptr,
                bytes,
                flags,
                0,
                user_memory == nullptr};
  if ((flags & XCL_BO_FLAGS_EXECBUF) != 0) return adopt(buffer);
  wait_until(now_ns() + allocation_ns);
  if ((flags & (XCL_BO_FLAGS_HOST_ONLY | XCL_BO_FLAGS_P2P)) != 0 || (design && design->shared_memory)) {
    buffer.device.reset(buffer.host, [](char*) {});
  } else {
    buffer.device.reset(new_pages(bytes), [bytes](char* pages) { munmap(pages, bytes); });
  }
  return adopt(buffer);
}

uint32_t Card::adopt(Buffer buffer) {
  const Lock lock(mutex);
  if (buffer.device != nullptr) {
    const uint32_t bank = bank_of(buffer.flags);
    buffer.address =
        (design && bank < design->banks.size() ? design->banks[bank].address : uint64_t{bank + 1} << 36) +
        used_bytes_[bank];
    used_bytes_[bank] += (buffer.bytes + 4095) / 4096 * 4096;
    by_address_[buffer.address] = last_handle_ + 1;
  }
  buffers_[++last_handle_] = std::move(buffer);
  return last_handle_;
}

std::optional<Buffer> Card::buffer(uint32_t handle) {
  const Lock lock(mutex);
  const auto found = buffers_.find(handle);
  return found != buffers_.end() ? std::optional(found->second) : std::nullopt;
}

void Card::release(uint32_t handle) {
  const Lock lock(mutex);
  const auto entry = buffers_.extract(handle);
  if (!entry.empty() && entry.mapped().device != nullptr) by_address_.erase(entry.mapped().address);
}

int Card::sync(uint32_t handle, bool to_device, size_t bytes, size_t offset_bytes) {
  static const double failing = setting("FAIL_SYNC", 0);
  const std::optional<Buffer> moved = buffer(handle);
  if (!moved || moved->device == nullptr || offset_bytes + bytes > moved->bytes) return -EINVAL;
  std::string bank = "none";
  {
    const Lock lock(mutex);
    if (static_cast<double>(++syncs_) == failing) return -EIO;
    if (design && bank_of(moved->flags) < design->banks.size())
      bank = design->banks[bank_of(moved->flags)].name;
  }
  char* host = moved->host + offset_bytes;
  char* device = moved->device.get() + offset_bytes;
  if (host == device) {
    constexpr size_t kCacheBytesPerNs = 8;
    const int64_t start_ns = now_ns();
    wait_until(start_ns + static_cast<int64_t>(bytes / kCacheBytesPerNs));
    log_truth("cache", index, bank, start_ns, now_ns(), bytes);
    return 0;
  }
  const char* direction = to_device ? "h2d" : "d2h";
  const std::lock_guard link(links_[to_device ? 1 : 0]);
  const SharedUse shared(index, direction);
  const int64_t start_ns = now_ns();
  if (rules.link_takes_time()) {
    const Lock lock(mutex);
    rules.begin_transfer(to_device, start_ns, bytes);
  }
  std::memcpy(to_device ? device : host, to_device ? host : device, bytes);
  if (rules.link_takes_time()) {
    Lock lock(mutex);
    wait_for_end(lock, rules.link(), to_device);
  }
  log_truth(direction, index, bank, start_ns, now_ns(), bytes);
  return 0;
}

int Card::execute(uint32_t handle, const std::vector<uint32_t>& after) {
  const std::optional<Buffer> packet = buffer(handle);
  if (!packet) return -EINVAL;
  const Lock lock(mutex);
  Command command{reinterpret_cast<ert_start_kernel_cmd*>(packet->host), handle, now_ns(), 0};
  if (command.packet->opcode == ERT_ABORT)
    for (ComputeUnit* unit : units)
      unit->abort(reinterpret_cast<ert_abort_cmd*>(packet->host)->exec_bo_handle);
  if (command.packet->opcode == ERT_START_COPYBO) {
    auto* copy = reinterpret_cast<ert_start_copybo_cmd*>(packet->host);
    const size_t bytes = ert_copybo_size(copy);
    std::memcpy(buffers_.at(copy->dst_bo_hdl).device.get() + ert_copybo_dst_offset(copy),
                buffers_.at(copy->src_bo_hdl).device.get() + ert_copybo_src_offset(copy), bytes);
    log_truth("d2d", index, "none", command.submit_ns, now_ns(), bytes);
  }
  const uint32_t opcode = command.packet->opcode;
  if (opcode != ERT_START_CU && opcode != ERT_START_FA && opcode != ERT_START_KEY_VAL &&
      opcode != ERT_EXEC_WRITE) {
    end_command(command, ERT_CMD_STATE_COMPLETED, command.submit_ns);
    return 0;
  }
  if (candidates_for(command).empty()) return -EINVAL;
  for (const uint32_t earlier : after)
    if (in_flight.count(earlier) != 0) command.after.push_back(in_flight[earlier]);
  command.number = in_flight[handle] = ++runs_;
  unassigned_.push_back(command);
  assign_runs();
  return 0;
}

std::vector<Candidate> Card::candidates_for(const Command& command) const {
  std::vector<Candidate> candidates;
  for (size_t i = 0; i < std::min<size_t>(units.size(), 32); ++i)
    if ((command.packet->cu_mask >> i & 1) != 0)
      candidates.push_back({i, units[i]->uses, units[i]->is_idle()});
  return candidates;
}

void Card::assign_runs() {
  for (auto run = unassigned_.begin(); run != unassigned_.end();) {
    if (const std::optional<size_t> chosen = rules.choose_unit(candidates_for(*run))) {
      ++units[*chosen]->uses;
      units[*chosen]->submit(*run);
      run = unassigned_.erase(run);
    } else {
      ++run;
    }
  }
}

void Card::wait_for_end(Lock& lock, const Sharing& sharing, uint64_t user) {
  for (int64_t end_ns = 0; end_ns != sharing.end_ns(user);) {
    end_ns = sharing.end_ns(user);
    lock.unlock();
    wait_until(end_ns);
    lock.lock();
  }
}

void Card::interrupt(const Command& command, ert_cmd_state state, int64_t start_ns, int64_t end_ns) {
  const int64_t due_ns = rules.interrupt_ns(command.number, end_ns);
  if (interrupts_.empty() && due_ns <= now_ns()) return end_command(command, state, start_ns);
  // On a thread of their own, as the CU does not wait for the driver before it takes its next run.
  if (!std::exchange(delivers_interrupts_, true)) std::thread([this] { deliver_interrupts(); }).detach();
  interrupts_.push_back({command, state, start_ns, due_ns});
  interrupt_raised_.notify_one();
}

void Card::deliver_interrupts() {
  outrank_host();
  for (Lock lock(mutex);; interrupts_.pop_front()) {
    interrupt_raised_.wait(lock, [&] { return !interrupts_.empty(); });
    const Interrupt next = interrupts_.front();
    lock.unlock();
    wait_until(next.due_ns);
    lock.lock();
    end_command(next.command, next.state, next.start_ns);
  }
}

void Card::end_command(const Command& command, ert_cmd_state state, int64_t start_ns) {
  ert_start_kernel_cmd header = *command.packet;
  cu_cmd_state_timestamps* stamps = header.opcode == ERT_START_CU && header.stat_enabled
                                        ? ert_start_kernel_timestamps(command.packet)
                                        : nullptr;
  const int64_t end_ns = now_ns();
  header.state = state;
  __atomic_store_n(&command.packet->header, header.header, __ATOMIC_RELEASE);
  // As the driver does, after the state.
  if (stamps != nullptr) {
    stamps->skc_timestamps[ERT_CMD_STATE_NEW] = stamps->skc_timestamps[ERT_CMD_STATE_QUEUED] =
        command.submit_ns;
    stamps->skc_timestamps[ERT_CMD_STATE_RUNNING] = start_ns;
    __atomic_store_n(&stamps->skc_timestamps[state], end_ns, __ATOMIC_RELEASE);
  }
  in_flight.erase(command.handle);
  ++commands_ended;
  ended.notify_all();
}

int Card::wait(uint64_t& seen, int timeout_ms) {
  Lock lock(mutex);
  if (!ended.wait_for(lock, std::chrono::milliseconds(timeout_ms), [&] { return commands_ended > seen; }))
    return 0;
  ++seen;
  return 1;
}

std::shared_ptr<uint32_t> Card::memory_at(uint64_t address, size_t& elements) {
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  const Buffer& holder = buffers_.at(std::prev(after)->second);
  const uint64_t offset_bytes = address - holder.address;
  if (offset_bytes >= holder.bytes) return nullptr;
  elements = std::min(elements, (holder.bytes - offset_bytes) / sizeof(uint32_t));
  return {holder.device, reinterpret_cast<uint32_t*>(holder.device.get() + offset_bytes)};
}

ComputeUnit* Card::unit_at(uint64_t address) {
  for (ComputeUnit* unit : units)
    if (address - unit->instance.address < 0x10000) return unit;
  return nullptr;
}

}  // namespace card
