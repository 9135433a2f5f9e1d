// A block of registers that PYNQ has mapped. The common accesses are recorded here, at once. The hooks in
// Python know the DMA engines, and name the few accesses that they must be told of. Python's lock guards all
// of it.
#pragma once

#include <optional>

#include "core/capture/kernel_evidence.h"
#include "core/capture/register_core.h"

namespace xferprof::capture {

// A buffer begins at this address on the device.
void note_buffer_address(uint64_t address);

class MappedBlock {
 public:
  // `driven`: its accesses are a driver's bookkeeping, which the user can do nothing about.
  enum class Kind : uint8_t { plain, kernel, unknown, driven };

  // A status register, while something is in flight.
  struct Status {
    uint32_t end_bits = 0;  // a read that has none of them is a poll that found it busy
    int64_t last_busy_ns = 0;
    int64_t interrupted_ns = 0;
    int64_t ended_by_ns = 0;
  };
  struct Register {
    bool tells_writes = false;
    bool tells_reads = false;
    Status status;
  };

  // Forgets what was at its address before.
  void become(DeviceInfo* device, uint64_t address, Text name, Kind kind);
  // False if it has shown itself to be one.
  bool rule_out_kernel();
  RegisterCore& core() { return core_; }
  // Null beyond the registers that an engine has.
  Register* register_at(uint64_t offset_bytes) {
    return offset_bytes / 4 < registers_.size() ? &registers_[offset_bytes / 4] : nullptr;
  }

  // Each follows the real access, and returns whether Python must be told. Such a write is left to it to
  // record.
  bool wrote(const Scope& scope, int64_t start_ns, uint64_t offset_bytes, uint32_t value);
  bool read(const Scope& scope, int64_t start_ns, uint64_t offset_bytes, uint32_t value);
  void accessed(const Scope& scope, int64_t start_ns, uint32_t count);
  // Follows a write by which the host acknowledged this status's interrupt.
  static void acknowledged(const Scope& scope, int64_t start_ns, Status& status);

 private:
  RegisterFunctions& functions() const;
  bool has_buffer_argument() const;
  void decide(KernelEvidence::Says says);

  RegisterCore core_;
  bool driven_ = false;
  std::optional<KernelEvidence> evidence_;  // until it has decided
  std::array<Register, 32> registers_;
};

}  // namespace xferprof::capture
