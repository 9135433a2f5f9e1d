#include "core/capture/register_core.h"

#include <optional>

#include "core/capture/guarded.h"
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

// The caller holds objects_lock.
void RegisterCore::remember(uint64_t offset_bytes, const void* values, size_t bytes) {
  constexpr size_t kShadowedBytes = kShadowedRegisters * sizeof(uint32_t);
  if (offset_bytes >= kShadowedBytes) return;
  bytes = std::min<size_t>(bytes, kShadowedBytes - offset_bytes);
  const size_t end = (offset_bytes + bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t);
  if (registers_.size() < end && !guarded([&] { registers_.resize(end); })) return;
  std::memcpy(reinterpret_cast<char*>(registers_.data()) + offset_bytes, values, bytes);
}

void RegisterCore::wrote(const Scope& scope, RegisterFunctions& functions, int64_t start_ns,
                         const Elements& elements) {
  std::optional<uint32_t> control_value;
  {
    const Locked locked(objects_lock);
    for (size_t i = 0; i < elements.known_count; ++i) {
      const uint64_t offset_bytes = elements.offset_bytes + i * static_cast<uint64_t>(elements.stride_bytes);
      remember(offset_bytes, elements.known_values + i * elements.element_bytes, elements.element_bytes);
      if (offset_bytes == 0 && has_control && !registers_.empty()) control_value = registers_[0];
    }
  }
  if (!scope) return;
  const uint64_t words =
      elements.count * ((elements.element_bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t));
  const auto others = static_cast<uint32_t>(std::min<uint64_t>(words - (control_value ? 1 : 0), UINT32_MAX));
  if (others != 0) start_ns = record_burst(scope, functions.access, start_ns, others);
  if (control_value) control(scope, functions, start_ns, *control_value);
}

void RegisterCore::wrote(const Scope& scope, RegisterFunctions& functions, int64_t start_ns,
                         uint64_t offset_bytes, const uint32_t* values, size_t count) {
  {
    const Locked locked(objects_lock);
    remember(offset_bytes, values, count * sizeof(uint32_t));
  }
  if (!scope) return;
  if (has_control && offset_bytes == 0 && count != 0) return control(scope, functions, start_ns, values[0]);
  record_burst(scope, functions.access, start_ns);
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
  {
    const Locked locked(objects_lock);
    op_ = new_op();
    generation_ = generation();
    last_busy_ns_ = start_ns;
    seen_busy_ = false;
    continuous_ = (value & kAutoRestart) != 0;
    const uint8_t flags = Run::kByRegister | (continuous_ ? Run::kContinuous : 0);
    const Run run{at(start_ns, op_, flags),
                  device != nullptr ? device->key() : Key::none,
                  {mask[0], mask[1]},
                  address,
                  name};
    Arguments().write_run(writer, run, registers_.data(), registers_.size());
  }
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
  const int64_t end_ns = record_burst(scope, running ? functions.poll : functions.access, start_ns);
  if (!running) return;
  const bool done = offset_bytes != 0 ? (value & 1) != 0
                                      : (value & kApDone) != 0 || (value & (kApIdle | kApStart)) == kApIdle;
  {
    const Locked locked(objects_lock);
    if (!is_running()) return;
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
  if (end_ns - start_ns > kWakeNs) {
    last_busy_ns_ = end_ns - kWakeNs;
    seen_busy_ = true;
  }
  end_run(scope.writer(), end_ns, true);
}

void RegisterCore::end_run(Writer& writer, int64_t seen_ns, bool acknowledged) {
  const bool observed = continuous_ || (seen_busy_ && acknowledged);
  writer.write(
      Done{at(seen_ns, op_, observed ? 0 : Done::kUnobserved), continuous_ ? seen_ns : last_busy_ns_});
  if (acknowledged) writer.write(Waited{at(seen_ns, op_)});
  op_ = Op::none;
}

}  // namespace xferprof::capture
