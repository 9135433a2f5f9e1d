#include "opencl_hooks/enqueueing.h"

#include "opencl_hooks/completion.h"

namespace xferprof::opencl_hooks {

Enqueueing::Enqueueing(const Scope& scope, Function& function, cl_command_queue queue, WaitList wait_list,
                       cl_event* hosts_event, bool blocking, uint8_t command_flags)
    : scope_(scope),
      queue_(scope ? queue_of(queue) : nullptr),
      call_(scope, function),
      hosts_event_(hosts_event),
      blocking_(blocking) {
  constexpr size_t kMostEvents = (kMaxRecordBytes - sizeof(Command)) / sizeof(Key);
  if (queue_ == nullptr) return;
  Writer& writer = scope.writer();
  describe(writer, *queue_, call_.time_ns());
  this_thread.command = op_ = new_op();
  const size_t count = wait_list.events != nullptr ? std::min<size_t>(wait_list.count, kMostEvents) : 0;
  auto& command = writer.begin<Command>(call_.time_ns(), static_cast<uint32_t>(op_), count * sizeof(Key));
  command.head.flags = command_flags;
  command.queue = key_of(queue);
  std::transform(wait_list.events, wait_list.events + count, reinterpret_cast<Key*>(&command + 1),
                 key_of<_cl_event>);
  writer.commit();
}

void Enqueueing::transfer(Direction direction, BufferInfo* buffer, size_t bytes, uint64_t offset_bytes,
                          BufferInfo* source) {
  if (op_ == Op::none) return;
  Writer& writer = scope_.writer();
  capture::describe(writer, buffer);
  capture::describe(writer, source);
  const auto key = [](const BufferInfo* info) { return info != nullptr ? info->key() : Key::none; };
  writer.write(Transfer{at(call_.time_ns(), op_), Key::none, key(buffer), key(source), bytes, offset_bytes,
                        direction});
}

void Enqueueing::hash(Direction direction, const void* data, size_t bytes) {
  if (op_ == Op::none || !is_hashing() || queue_->over_xrt || (direction != Direction::h2d && !blocking_))
    return;
  hashed_data_ = data;
  hashed_bytes_ = bytes;
}

void Enqueueing::run(KernelInfo* kernel) {
  if (op_ == Op::none || kernel == nullptr) return;
  describe(scope_.writer(), *kernel, call_.time_ns());
  kernel->arguments.write_run(scope_.writer(),
                              Run{at(call_.time_ns(), op_), Key::none, {}, kNoAddress, kernel->name});
}

cl_int Enqueueing::enqueued(cl_int result) {
  call_.returned(result, result != CL_SUCCESS);
  if (op_ == Op::none) return result;
  Writer& writer = scope_.writer();
  cl_event event = result == CL_SUCCESS ? *this->event() : nullptr;
  if (event != nullptr && hashed_data_ != nullptr)
    record_hash(writer, hashed_data_, hashed_bytes_, call_.time_ns());
  const bool owned = hosts_event_ == nullptr;
  const uint8_t flags = (result != CL_SUCCESS ? Enqueued::kRefused : 0) | (owned ? Enqueued::kOwnEvent : 0);
  writer.write(Enqueued{at(call_.time_ns(), op_, flags), key_of(event)});
  if (event != nullptr && collect_in_time(writer, op_, event, owned, queue_, blocking_) && blocking_)
    writer.write(Awaited{at(call_.time_ns()), key_of(event)});
  return result;
}

}  // namespace xferprof::opencl_hooks
