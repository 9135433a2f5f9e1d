// The part of ProcessIngest that follows devices, xclbins and buffers.
#include "core/ingest/process.h"
#include "core/store/own_calls.h"

namespace xferprof::ingest {

DeviceState* ProcessIngest::device_of(Key key) const {
  const auto found = devices_.find(key);
  return found == devices_.end() ? nullptr : found->second;
}

DeviceState& ProcessIngest::some_device(DeviceState* known_device) const {
  return known_device != nullptr ? *known_device
         : !devices_.empty()     ? *devices_.begin()->second
                                 : recording_.devices.fallback();
}

void ProcessIngest::on(ThreadState&, const journal::Device& record) {
  DeviceState*& device = devices_[record.key];
  if (device != nullptr) claimed_devices_.erase(claimed_devices_.find(device->id));
  device = &recording_.devices.identify(record, names_.text(record.name), names_.text(record.pci_address),
                                        claimed_devices_);
  claimed_devices_.insert(device->id);
}

void ProcessIngest::on(ThreadState& thread, const journal::Xclbin& record) {
  const OpenCall* call =
      (record.head.flags & journal::Xclbin::kEarlier) == 0 ? present_call(thread) : nullptr;
  const Interval during =
      call != nullptr
          ? Interval{call->row.start_ns, std::max(call->row.start_ns, context_.time_of(record.head.time_ns))}
          : Interval{kUnknown, kUnknown};
  recording_.devices.load(some_device(device_of(record.device)), record.uuid, names_.text(record.path),
                          during);
}

void ProcessIngest::on(ThreadState&, const journal::KernelCus& record) {
  recording_.devices.learn_bits(some_device(device_of(record.device)),
                                names_.text(journal::Text{record.head.id}),
                                {record.cu_mask[0], record.cu_mask[1]});
}

void ProcessIngest::on(ThreadState&, const journal::HardwareContext& record) {
  recording_.devices.add_context(some_device(device_of(record.device)), id_, record);
}

void ProcessIngest::on(ThreadState&, const journal::KernelArgument& record) {
  recording_.operations.declare(names_.text(record.kernel), record.head.id,
                                (record.head.flags & journal::KernelArgument::kAtOffset) != 0,
                                names_.text(record.name),
                                (record.head.flags & journal::KernelArgument::kConst) != 0);
}

void ProcessIngest::on(ThreadState& thread, const journal::Buffer& record) {
  DeviceState* device = device_of(record.device);
  // The innermost call that is the program's own.
  OpenCall* call = nullptr;
  for (size_t i = 0; i < thread.depth; ++i)
    if (thread.calls[i].row.id != EventId::none && !thread.calls[i].is_burst) call = &thread.calls[i];
  const bool earlier = (record.head.flags & journal::Buffer::kEarlier) != 0;

  if ((record.head.flags & journal::Buffer::kForOpencl) != 0 &&
      !(earlier && buffers_.find(record.key) != nullptr)) {
    const int64_t bytes = amount_of(record.bytes);
    const BufferState* parent = buffers_.find(record.parent).get();
    BufferPointer owner = buffers_.find(record.owner);
    if (owner != nullptr && parent == nullptr && owner->parent != nullptr) owner = owner->parent;
    if (!earlier && call != nullptr && !call->backing &&
        context_.catalog.functions[call->row.function].role == CallRole::alloc) {
      call->backing = record;  // its cl_mem does not exist yet
      return;
    }
    if (owner == nullptr || owner->row.bytes != bytes)
      owner = commands_.owner_for(bytes, parent, amount_of(record.parent_offset_bytes));
    if (owner != nullptr) return buffers_.back(owner, record, device);
  }
  const BufferPointer buffer = buffers_.add(record, device, call != nullptr ? call->row.id : EventId::none);
  if (buffer == nullptr || call == nullptr || earlier) return;
  call->row.buffer = buffer->row.id;
  call->row.bytes = buffer->row.bytes;
  if (const auto backing = std::exchange(call->backing, std::nullopt))
    buffers_.back(buffer, *backing, device_of(backing->device));
}

void ProcessIngest::on(ThreadState&, const journal::BufferName& record) {
  buffers_.name(record.key, context_.catalog.intern(journal::text_of(record)));
}

void ProcessIngest::on(ThreadState&, const journal::Free& record) {
  buffers_.release(record.key, context_.time_of(record.head.time_ns));
}

void ProcessIngest::on(ThreadState& thread, const journal::SimulatedTime& record) {
  // A runtime's own thread has no time in a projection.
  if (thread.is_programs)
    add_own_call(thread, kSimulatorClockCall, record.asked_ns, record.head.time_ns, record.simulated_ns);
  if (const DeviceState* device = device_of(record.device))
    recording_.operations.simulated.sample(
        id_, device->id, {context_.time_of(record.asked_ns), context_.time_of(record.head.time_ns)},
        record.simulated_ns);
}

void ProcessIngest::on(ThreadState&, const journal::Queue& record) {
  commands_.add_queue(record, some_device(device_of(record.device)));
}

}  // namespace xferprof::ingest
