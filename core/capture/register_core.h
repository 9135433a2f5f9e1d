// Follows a core that the host starts and polls through its registers. It only watches the host's own
// accesses: reading the control register clears ap_done.
#pragma once

#include <vector>

#include "core/capture/devices.h"
#include "core/capture/scope.h"

namespace xferprof::capture {

// The names under which one API's accesses are recorded.
struct RegisterFunctions {
  Function access;
  Function start;
  Function poll;
};

class RegisterCore {
 public:
  DeviceInfo* device = nullptr;
  Text name = Text::none;
  uint64_t address = kNoAddress;
  std::array<uint64_t, 2> mask{};  // if the core is known by the driver's number
  // False for a block whose first register is known not to be an HLS kernel's control.
  bool has_control = true;

  // Each follows the real access, which began at start_ns.
  void wrote(const Scope& scope, RegisterFunctions& functions, int64_t start_ns, uint64_t offset_bytes,
             const uint32_t* values, size_t count);
  void read(const Scope& scope, RegisterFunctions& functions, int64_t start_ns, uint64_t offset_bytes,
            uint32_t value);
  // The present call waited for its interrupt from start_ns on.
  void interrupted(const Scope& scope, int64_t start_ns, int64_t end_ns);

  // A coroutine has heard its interrupt, which had not come by busy_ns. The host's next access ends the run.
  void heard_interrupt(int64_t busy_ns);

  // The access just recorded would have started a kernel. The run counts only if a read finds it done.
  void suspect_run(const Scope& scope, int64_t start_ns);
  void drop_run() { op_ = Op::none; }
  // Another design has taken its place.
  void reset();

  void remember(uint64_t offset_bytes, const void* values, size_t bytes);
  // 0 if it was not seen being written.
  uint32_t last_written(uint64_t offset_bytes) const;

 private:
  void control(const Scope& scope, RegisterFunctions& functions, int64_t start_ns, uint32_t value);
  void begin_run(Writer& writer, int64_t start_ns, uint8_t flags);
  void end_run(Writer& writer, int64_t seen_ns, bool acknowledged, bool woken = false);
  bool is_running() const { return op_ != Op::none && generation_ == generation(); }

  std::vector<uint32_t> registers_;  // as last written
  Op op_ = Op::none;
  uint32_t generation_ = 0;
  int64_t last_busy_ns_ = 0;
  int64_t interrupted_ns_ = 0;
  bool seen_busy_ = false;
  bool continuous_ = false;
};

}  // namespace xferprof::capture
