#include "core/capture/mapped_block.h"

#include <unordered_set>

#include "core/capture/guarded.h"
#include "core/capture/interrupt_waits.h"

namespace xferprof::capture {
namespace {

using Says = KernelEvidence::Says;

RegisterFunctions mmio_functions{{"MMIO access", Api::pynq, Role::registers},
                                 {"MMIO start", Api::pynq, Role::start},
                                 {"MMIO poll", Api::pynq, Role::poll}};
RegisterFunctions driver_functions{{"MMIO access by a driver", Api::pynq, Role::other},
                                   {"MMIO start", Api::pynq, Role::start},
                                   {"MMIO poll", Api::pynq, Role::poll}};
Function status_poll("DMA channel poll", Api::pynq, Role::poll);

// Only their low words, which is all that many hosts write.
struct BufferAddresses : std::unordered_set<uint32_t> {};

}  // namespace

void note_buffer_address(uint64_t address) {
  guarded([&] { immortal<BufferAddresses>().insert(static_cast<uint32_t>(address)); });
}

void MappedBlock::become(DeviceInfo* device, uint64_t address, Text name, Kind kind) {
  core_.reset();
  core_.device = device;
  core_.address = address;
  core_.name = name;
  core_.has_control = kind == Kind::kernel;
  driven_ = kind == Kind::driven;
  evidence_ = kind == Kind::unknown ? std::optional(KernelEvidence()) : std::nullopt;
  registers_ = {};
}

RegisterFunctions& MappedBlock::functions() const { return driven_ ? driver_functions : mmio_functions; }

bool MappedBlock::has_buffer_argument() const {
  constexpr uint64_t kFirstArgumentBytes = 0x10, kLastArgumentBytes = 0x7c;
  for (uint64_t offset_bytes = kFirstArgumentBytes; offset_bytes <= kLastArgumentBytes; offset_bytes += 4)
    if (const uint32_t value = core_.last_written(offset_bytes);
        value != 0 && immortal<BufferAddresses>().count(value) != 0)
      return true;
  return false;
}

void MappedBlock::decide(Says says) {
  if (says != Says::kernel && says != Says::no_kernel) return;
  evidence_.reset();
  core_.has_control = says == Says::kernel;
  if (says == Says::no_kernel) core_.drop_run();
}

bool MappedBlock::rule_out_kernel() {
  if (!core_.has_control) decide(Says::no_kernel);
  return !core_.has_control;
}

void MappedBlock::accessed(const Scope& scope, int64_t start_ns, uint32_t count) {
  if (scope) record_burst(scope, functions().access, start_ns, count);
}

bool MappedBlock::wrote(const Scope& scope, int64_t start_ns, uint64_t offset_bytes, uint32_t value) {
  if (const Register* known = register_at(offset_bytes); known != nullptr && known->tells_writes) {
    core_.remember(offset_bytes, &value, sizeof value);
    return true;
  }
  Says says = Says::nothing;
  if (evidence_ && offset_bytes == 0) {
    says = evidence_->wrote(value, (value & 1) != 0 && has_buffer_argument());
    if (says == Says::kernel) core_.drop_run();
    decide(says);
  }
  core_.wrote(scope, functions(), start_ns, offset_bytes, &value, 1);
  if (says == Says::perhaps_started && scope) core_.suspect_run(scope, start_ns);
  return false;
}

bool MappedBlock::read(const Scope& scope, int64_t start_ns, uint64_t offset_bytes, uint32_t value) {
  Register* known = register_at(offset_bytes);
  if (known != nullptr && known->status.end_bits != 0) {
    Status& status = known->status;
    const int64_t interrupted_ns = std::exchange(status.interrupted_ns, 0);
    if ((value & status.end_bits) != 0) {
      status.end_bits = 0;
      status.ended_by_ns = scope ? record_last_look(scope, status_poll, start_ns, interrupted_ns) : now_ns();
      return true;
    }
    if (scope) record_burst(scope, status_poll, start_ns);
    status.last_busy_ns = start_ns;
    return false;
  }
  const Says says = evidence_ && offset_bytes == 0 ? evidence_->read(value) : Says::nothing;
  decide(says);
  if (core_.has_control || says == Says::still_busy) {
    core_.read(scope, functions(), start_ns, offset_bytes, value);
  } else {
    accessed(scope, start_ns, 1);
  }
  return known != nullptr && known->tells_reads;
}

void MappedBlock::acknowledged(const Scope& scope, int64_t start_ns, Status& status) {
  status.end_bits = 0;
  const int64_t interrupted_ns = std::exchange(status.interrupted_ns, 0);
  status.ended_by_ns = scope ? record_last_look(scope, status_poll, start_ns, interrupted_ns) : now_ns();
}

}  // namespace xferprof::capture
