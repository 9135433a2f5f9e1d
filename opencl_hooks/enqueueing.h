// The records of one clEnqueue call.
#pragma once

#include "opencl_hooks/objects.h"

namespace xferprof::opencl_hooks {

struct WaitList {
  cl_uint count;
  const cl_event* events;
};

// Make it, tell it what the command does, pass event() to the real function and its result to enqueued().
class Enqueueing {
 public:
  Enqueueing(const Scope& scope, Function& function, cl_command_queue queue, WaitList wait_list,
             cl_event* hosts_event, bool blocking = false, uint8_t command_flags = 0);
  Enqueueing(const Enqueueing&) = delete;
  Enqueueing& operator=(const Enqueueing&) = delete;
  ~Enqueueing() {
    this_thread.command = Op::none;
    this_thread.subject = Key::none;
  }

  explicit operator bool() const { return op_ != Op::none; }

  void transfer(Direction direction, BufferInfo* buffer, size_t bytes, uint64_t offset_bytes,
                BufferInfo* source = nullptr);
  // Only hashed if the recording asks for it. What a read brings is hashed if the call blocks.
  void hash(Direction direction, const void* data, size_t bytes);
  void run(KernelInfo* kernel);

  cl_event* event() { return op_ != Op::none && hosts_event_ == nullptr ? &own_event_ : hosts_event_; }
  cl_int enqueued(cl_int result);

 private:
  const Scope& scope_;
  QueuePointer queue_;
  Call call_;
  cl_event* hosts_event_;
  cl_event own_event_ = nullptr;
  Op op_ = Op::none;
  bool blocking_;
  const void* hashed_data_ = nullptr;
  size_t hashed_bytes_ = 0;
};

// A function's name, under its two roles.
struct TransferFunction {
  constexpr explicit TransferFunction(const char* name)
      : blocking(name, Api::opencl, Role::transfer), queued(name, Api::opencl, Role::enqueue) {}
  Function& operator()(cl_bool blocks) { return blocks != CL_FALSE ? blocking : queued; }
  Function blocking;
  Function queued;
};

// Runs a function that reports through an errcode_ret, which the host may not have given.
template <class Real>
auto with_error(cl_int* hosts_error, cl_int& error, Real real) {
  auto result = real(&error);
  if (hosts_error != nullptr) *hosts_error = error;
  return result;
}

}  // namespace xferprof::opencl_hooks
