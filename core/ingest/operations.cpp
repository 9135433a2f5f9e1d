#include "core/ingest/operations.h"

#include <fmt/core.h>

namespace xferprof::ingest {

// The tail of a run's record.
struct Operations::Given {
  const DeviceState* device;
  const Buffers& buffers;
  const journal::RunArgument* arguments;
  size_t argument_count;
  const uint32_t* registers;
  size_t register_count;

  // kNoAddress if the record does not hold it.
  uint64_t value_at(uint64_t offset_bytes, uint64_t bytes) const {
    const uint64_t word = offset_bytes / 4 - journal::Run::kFirstRegister;
    if (word >= register_count) return journal::kNoAddress;
    return registers[word] |
           (bytes >= 8 && word + 1 < register_count ? uint64_t{registers[word + 1]} << 32 : 0);
  }
};

void Operations::describe(Transfer& transfer, BufferState* buffer, int64_t offset_bytes, int64_t bytes,
                          BufferState* source) {
  transfer.bytes = bytes;
  if (buffer != nullptr) {
    transfer.buffer = buffer->row.id;
    transfer.bank = buffer->row.bank != TextId::none ? buffer->row.bank : buffer->root().row.bank;
    transfer.offset_bytes = offset_bytes;
    const int64_t whole_bytes = std::max<int64_t>(buffer->row.bytes, 0);
    buffer->root().use.moved(transfer.direction,
                             buffer->root_offset_bytes + std::max<int64_t>(offset_bytes, 0),
                             known(offset_bytes) && known(bytes) ? bytes : whole_bytes);
  }
  if (source != nullptr) {
    transfer.src_buffer = source->row.id;
    transfer.src_bank = source->row.bank;
    transfer.src_device = source->device != nullptr ? source->device->id : transfer.device;
  }
  // Host and device see the same bytes, in the memory of one or the other.
  const MemoryKind memory = buffer != nullptr ? buffer->row.memory_kind : MemoryKind::unknown;
  const bool has_one_copy = context_.catalog.devices[transfer.device].shared_memory ||
                            memory == MemoryKind::host_only || memory == MemoryKind::p2p;
  if (transfer.kind == TransferKind::dma && transfer.direction != Direction::d2d && has_one_copy)
    transfer.kind = TransferKind::cache;
}

void Operations::declare(TextId kernel, uint32_t at, bool by_offset, TextId name, bool is_const) {
  declared_[{kernel, at, by_offset}] = {name, is_const};
}

void Operations::pass(const Run& run, int64_t index, TextId name, bool is_const, BufferState& buffer,
                      uint64_t offset_bytes) {
  const ParameterId parameter =
      parameters_.intern(run.kernel, index, name, is_const ? Access::read : buffer.declared);
  const int64_t offset = std::max<int64_t>(amount_of(offset_bytes), 0);
  const int64_t bytes = buffer.row.bytes >= offset ? buffer.row.bytes - offset : kUnknown;
  buffer.root().use.passed(parameter, buffer.root_offset_bytes + offset, std::max<int64_t>(bytes, 1));
  context_.writer.add(RunArg{run.id, parameter, buffer.row.id, offset, bytes});
}

void Operations::pass_described(const Run& run, const Given& given,
                                const std::vector<XclbinMetadata::Argument>& arguments) {
  for (const XclbinMetadata::Argument& argument : arguments) {
    const uint64_t address = given.value_at(argument.offset_bytes, argument.bytes);
    BufferState* buffer = nullptr;
    for (size_t i = 0; i < given.argument_count && buffer == nullptr; ++i) {
      const journal::RunArgument& set = given.arguments[i];
      if (set.index != static_cast<uint32_t>(argument.index) && set.index != journal::RunArgument::kAnyIndex)
        continue;
      buffer = given.buffers.find(set.buffer).get();
      if (buffer != nullptr && set.index == journal::RunArgument::kAnyIndex && buffer->address != address)
        buffer = nullptr;
    }
    const bool by_address = buffer == nullptr && address != journal::kNoAddress;
    if (by_address) buffer = given.buffers.holding(given.device, address).get();
    if (buffer == nullptr) continue;
    TextId& name = argument_names_[&argument.name];
    if (name == TextId::none) name = context_.catalog.intern(argument.name);
    pass(run, argument.index, name, argument.is_const, *buffer, by_address ? address - buffer->address : 0);
  }
}

void Operations::pass_undescribed(const Run& run, const Given& given) {
  const auto declared = [&](uint32_t at, bool by_offset) {
    const auto found = declared_.find({run.kernel, at, by_offset});
    return found != declared_.end() ? found->second : Declared{};
  };
  for (size_t i = 0; i < given.argument_count; ++i) {
    const journal::RunArgument& set = given.arguments[i];
    const auto address = static_cast<uint64_t>(set.buffer);
    const BufferPointer buffer =
        set.is_address != 0 ? given.buffers.holding(nullptr, address) : given.buffers.find(set.buffer);
    if (buffer == nullptr || set.index == journal::RunArgument::kAnyIndex) continue;
    const Declared parameter = declared(set.index, false);
    pass(run, set.index, parameter.name, parameter.is_const, *buffer,
         set.is_address != 0 ? address - buffer->address : 0);
  }
  if (given.argument_count != 0) return;
  // Any register that points into a buffer is taken for an argument.
  for (size_t word = 0; word < given.register_count; ++word) {
    const uint32_t offset_bytes = (word + journal::Run::kFirstRegister) * 4;
    for (const uint64_t bytes : {8, 4}) {
      const uint64_t address = given.value_at(offset_bytes, bytes);
      const BufferPointer buffer = address != 0 ? given.buffers.holding(given.device, address) : nullptr;
      if (buffer == nullptr) continue;
      TextId name = declared(offset_bytes, true).name;
      if (name == TextId::none) name = context_.catalog.intern(fmt::format("0x{:x}", offset_bytes));
      pass(run, kUnknown, name, false, *buffer, address - buffer->address);
      break;
    }
  }
}

void Operations::pass_arguments(const Run& run, const journal::Run& record,
                                const XclbinMetadata::Arguments* described, const DeviceState* device,
                                const Buffers& buffers) {
  if (journal::tail_of(record).size() <
      record.arguments * sizeof(journal::RunArgument) + record.registers * sizeof(uint32_t))
    return;
  const auto* arguments = reinterpret_cast<const journal::RunArgument*>(&record + 1);
  const Given given{device,
                    buffers,
                    arguments,
                    record.arguments,
                    reinterpret_cast<const uint32_t*>(arguments + record.arguments),
                    record.registers};
  described != nullptr ? pass_described(run, given, *described) : pass_undescribed(run, given);
}

template <class Row>
void Operations::write_or_hold(const Row& row) {
  ++written_;
  failed_ += row.status == Status::error;
  bounded_ += row.end_timing == Timing::bound;
  if constexpr (std::is_same_v<Row, Run>) {
    inferred_cus_ += row.cu_source == CuSource::inferred;
    unfinished_ += row.status == Status::unfinished && row.kind != RunKind::continuous;
  } else {
    unfinished_ += row.status == Status::unfinished;
  }
  context_.catalog.devices[row.device].is_simulated() ? simulated.hold(row) : context_.writer.add(row);
}
template void Operations::write_or_hold(const Transfer&);
template void Operations::write_or_hold(const Run&);

void Operations::finish() {
  const auto diagnose = [&](int64_t count, Severity severity, const char* kind, const char* message) {
    if (count != 0) context_.catalog.diagnose(severity, kind, message, count);
  };
  diagnose(failed_, Severity::warning, "failed", "transfers or runs failed, and are left out of the figures");
  diagnose(unfinished_, Severity::warning, "unfinished",
           "transfers or runs had not finished when the recording ended, and are left out of the figures");
  diagnose(bounded_, Severity::info, "bound", "ends were noticed late, so only a bound is known");
  diagnose(
      inferred_cus_, Severity::info, "inferred_cu",
      "runs could use several CUs and the driver does not say which it chose; that is inferred by its rule");
}

}  // namespace xferprof::ingest
