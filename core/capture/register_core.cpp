#include "core/capture/register_core.h"

#include "core/capture/guarded.h"
#include "core/capture/interrupt_waits.h"
#include "core/capture/locks.h"
#include "core/capture/run_record.h"
#include "core/capture/simulator_clock.h"

namespace xferprof::capture {
namespace {

constexpr uint32_t kApStart = 1, kApDone = 2, kApIdle = 4, kAutoRestart = 0x80, kAllControlBits = 0x3ff;
constexpr uint64_t kInterruptStatusOffset = 0xc;
// Arguments lie at the start of a block; what is further on is a memory, and holds no addresses.
constexpr size_t kShadowedRegisters = 128;

}  // namespace

void RegisterCore::remember(uint64_t offset_bytes, const void* values, size_t bytes) {
  constexpr size_t kShadowedBytes = kShadowedRegisters * sizeof(uint32_t);
  if (offset_bytes >= kShadowedBytes) return;
  const Locked locked(objects_lock);
  bytes = std::min<size_t>(bytes, kShadowedBytes - offset_bytes);
  const size_t end = (offset_bytes + bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t);
  if (registers_.size() < end && !guarded([&] { registers_.resize(end); })) return;
  std::memcpy(reinterpret_cast<char*>(registers_.data()) + offset_bytes, values, bytes);
}

uint32_t RegisterCore::last_written(uint64_t offset_bytes) const {
  const Locked locked(objects_lock);
  return offset_bytes / sizeof(uint32_t) < registers_.size() ? registers_[offset_bytes / sizeof(uint32_t)]
                                                             : 0;
}

void RegisterCore::reset() {
  Writer* writer = is_running() && has_control ? thread_writer() : nullptr;
  const Locked locked(objects_lock);
  if (writer != nullptr) end_run(*writer, now_ns(), false);
  drop_run();
  registers_.clear();
}

void RegisterCore::wrote(const Scope& scope, RegisterFunctions& functions, int64_t start_ns,
                         uint64_t offset_bytes, const uint32_t* values, size_t count) {
  remember(offset_bytes, values, count * sizeof(uint32_t));
  if (!scope) return;
  if (has_control && offset_bytes == 0 && count != 0) return control(scope, functions, start_ns, values[0]);
  // To clear the interrupt that it has heard is as good as to read that the run is done.
  if (offset_bytes == kInterruptStatusOffset && interrupted_ns_ != 0 && is_running())
    return read(scope, functions, start_ns, offset_bytes, 1);
  record_burst(scope, functions.access, start_ns);
}

void RegisterCore::begin_run(Writer& writer, int64_t start_ns, uint8_t flags) {
  const Locked locked(objects_lock);
  op_ = new_op();
  generation_ = generation();
  last_busy_ns_ = start_ns;
  interrupted_ns_ = 0;
  seen_busy_ = false;
  continuous_ = (flags & Run::kContinuous) != 0;
  const Run run{at(start_ns, op_, flags | Run::kByRegister),
                device != nullptr ? device->key() : Key::none,
                {mask[0], mask[1]},
                address,
                name};
  Arguments().write_run(writer, run, registers_.data(), registers_.size());
}

void RegisterCore::suspect_run(const Scope& scope, int64_t start_ns) {
  describe(scope.writer(), device, start_ns);
  begin_run(scope.writer(), start_ns, Run::kSuspected);
}

void RegisterCore::control(const Scope& scope, RegisterFunctions& functions, int64_t start_ns,
                           uint32_t value) {
  Writer& writer = scope.writer();
  const bool starts = (value & kApStart) != 0 && value <= kAllControlBits;
  if (starts) describe(writer, device, start_ns);
  {
    const Locked locked(objects_lock);
    // Setting auto_restart apart from ap_start, or ap_start again, changes nothing for a core that restarts
    // itself.
    if (is_running() && (continuous_ ? (value & kAutoRestart) == 0 : starts))
      end_run(writer, start_ns, false);
  }
  const bool new_run = starts && !(is_running() && continuous_);
  record_burst(scope, new_run ? functions.start : functions.access, start_ns);
  if (!new_run) return;
  begin_run(writer, start_ns, (value & kAutoRestart) != 0 ? Run::kContinuous : 0);
  sample_simulator_clock(device);
}

void RegisterCore::read(const Scope& scope, RegisterFunctions& functions, int64_t start_ns,
                        uint64_t offset_bytes, uint32_t value) {
  if (!scope) return;
  const bool polls = offset_bytes == 0 || offset_bytes == kInterruptStatusOffset;
  bool running = false;
  if (polls) {
    const Locked locked(objects_lock);
    running = is_running() && !continuous_;
  }
  if (!running) {
    record_burst(scope, functions.access, start_ns);
    return;
  }
  const bool done = offset_bytes != 0 ? (value & 1) != 0
                                      : (value & kApDone) != 0 || (value & (kApIdle | kApStart)) == kApIdle;
  const int64_t end_ns = record_last_look(scope, functions.poll, start_ns, done ? interrupted_ns_ : 0);
  {
    const Locked locked(objects_lock);
    if (!is_running()) return;
    interrupted_ns_ = 0;
    if (done) {
      end_run(scope.writer(), end_ns, true);
    } else if (offset_bytes == 0) {  // a clear interrupt status may only mean that interrupts are off
      last_busy_ns_ = start_ns;
      if (!std::exchange(seen_busy_, true)) scope.writer().write(Busy{at(end_ns, op_)});
    }
  }
  sample_simulator_clock(device);
}

void RegisterCore::interrupted(const Scope& scope, int64_t start_ns, int64_t end_ns) {
  const Locked locked(objects_lock);
  if (!scope || !is_running() || continuous_) return;
  // A wait that returned at once found an interrupt that had come at some time before.
  const bool woken = end_ns - start_ns > kWakeNs;
  if (woken) {
    last_busy_ns_ = start_ns;
    seen_busy_ = true;
  }
  end_run(scope.writer(), end_ns, true, woken);
}

void RegisterCore::heard_interrupt(int64_t busy_ns) {
  const Locked locked(objects_lock);
  if (!has_control || !is_running() || continuous_ || busy_ns < last_busy_ns_) return;
  last_busy_ns_ = busy_ns;
  interrupted_ns_ = now_ns();
  seen_busy_ = true;
}

void RegisterCore::end_run(Writer& writer, int64_t seen_ns, bool acknowledged, bool woken) {
  const bool observed = continuous_ || (seen_busy_ && acknowledged) || interrupted_ns_ != 0;
  if (interrupted_ns_ != 0) seen_ns = std::exchange(interrupted_ns_, 0);
  const uint8_t flags = (observed ? 0 : Done::kUnobserved) | (woken ? Done::kWoken : 0);
  writer.write(Done{at(seen_ns, op_, flags), continuous_ ? seen_ns : last_busy_ns_});
  if (acknowledged) writer.write(Waited{at(seen_ns, op_)});
  op_ = Op::none;
}

}  // namespace xferprof::capture
