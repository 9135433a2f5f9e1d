#include "core/ingest/buffers.h"

namespace xferprof::ingest {

const BufferPointer& Buffers::find(Key key) const {
  static const BufferPointer none;
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? none : found->second;
}

void Buffers::place(BufferState& buffer, const journal::Buffer& record, DeviceState* device) {
  if (device != nullptr) buffer.device = device;
  if (device != nullptr && record.head.id != journal::Buffer::kNoBank)
    buffer.row.bank = devices_.bank_name(*device, record.head.id);
  by_address_.erase({buffer.address, buffer.row.id});
  buffer.address = record.address;
  if (buffer.parent == nullptr && record.address != journal::kNoAddress)
    by_address_.emplace(std::pair(record.address, buffer.row.id), find(buffer.key));
}

BufferPointer Buffers::add(const journal::Buffer& record, DeviceState* device, EventId call) {
  const bool earlier = (record.head.flags & journal::Buffer::kEarlier) != 0;
  if (earlier && find(record.key) != nullptr) return nullptr;
  release(record.key, kUnknown);  // its end was missed, in a pause
  auto buffer = std::make_shared<BufferState>();
  Buffer& row = buffer->row;
  row.id = context_.writer.new_buffer_id();
  row.bytes = record.bytes != 0 ? amount_of(record.bytes) : kUnknown;
  row.memory_kind = code_of(record.memory);
  row.unaligned = (record.head.flags & journal::Buffer::kUnaligned) != 0;
  if (!earlier) {
    row.call = call;
    row.alloc_ns = context_.time_of(record.head.time_ns);
  }
  if (const auto named = early_names_.extract(record.key); !named.empty() && earlier)
    row.name = named.mapped();
  if (const BufferPointer& parent = find(record.parent)) {
    row.parent = parent->row.id;
    row.parent_offset_bytes = std::max<int64_t>(0, amount_of(record.parent_offset_bytes));
    row.bank = parent->row.bank;
    row.memory_kind = parent->row.memory_kind;
    buffer->device = parent->device;
    buffer->parent = parent->parent != nullptr ? parent->parent : parent;
    buffer->root_offset_bytes =
        std::max<int64_t>(0, amount_of(parent->root_offset_bytes + row.parent_offset_bytes));
  }
  buffer->declared = (record.head.flags & journal::Buffer::kOnlyRead) != 0      ? Access::read
                     : (record.head.flags & journal::Buffer::kOnlyWritten) != 0 ? Access::write
                                                                                : Access::unknown;
  buffer->key = record.key;
  by_key_[record.key] = buffer;
  place(*buffer, record, device);
  return buffer;
}

void Buffers::back(const BufferPointer& owner, const journal::Buffer& record, DeviceState* device) {
  if (find(owner->key) != owner || record.key == owner->key) return;
  release(record.key, kUnknown);
  by_key_[record.key] = owner;
  if (std::exchange(owner->backed, true)) return;  // on a second device
  if (record.memory != journal::Memory::device && record.memory != journal::Memory::user_pointer)
    owner->row.memory_kind = code_of(record.memory);
  place(*owner, record, device);
}

void Buffers::name(Key key, TextId name) {
  if (const BufferPointer& buffer = find(key)) {
    buffer->row.name = name;
  } else {
    early_names_[key] = name;
  }
}

BufferPointer Buffers::holding(const DeviceState* device, uint64_t address) const {
  constexpr int kMostCandidates = 8;  // devices may use the same addresses
  BufferPointer found;
  auto entry = by_address_.lower_bound({address + 1, BufferId::none});
  for (int tried = 0; entry != by_address_.begin() && tried < kMostCandidates; ++tried) {
    const BufferPointer& buffer = (--entry)->second;
    if (buffer->device != device && buffer->device != nullptr && device != nullptr) continue;
    if (address - buffer->address >= static_cast<uint64_t>(std::max<int64_t>(buffer->row.bytes, 0))) break;
    if (found != nullptr) return nullptr;
    found = buffer;
  }
  return found;
}

void Buffers::write(BufferState& buffer) {
  Buffer& row = buffer.row;
  if (buffer.device != nullptr) {
    row.device = buffer.device->id;
    // Without a link, a buffer in the host's memory is like any other.
    if (context_.catalog.devices[row.device].shared_memory &&
        (row.memory_kind == MemoryKind::device || row.memory_kind == MemoryKind::host_only))
      row.memory_kind = MemoryKind::shared;
  }
  if (row.bank == TextId::none && buffer.parent != nullptr) row.bank = buffer.parent->row.bank;
  parameters_.learn_from(buffer.use);
  context_.writer.add(row);
}

void Buffers::release(Key key, Ns time_ns) {
  const auto entry = by_key_.extract(key);
  if (entry.empty()) return;
  BufferState& buffer = *entry.mapped();
  if (buffer.key != key) {  // XRT's buffer goes only with the cl_mem that it backs
    if (find(buffer.key) == entry.mapped()) release(buffer.key, time_ns);
    return;
  }
  by_address_.erase({buffer.address, buffer.row.id});
  buffer.row.free_ns = time_ns;
  write(buffer);
}

void Buffers::finish() {
  for (const auto& [key, buffer] : by_key_)
    if (buffer->key == key) write(*buffer);
}

}  // namespace xferprof::ingest
