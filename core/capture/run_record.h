// Writes the record of a run, with its arguments.
#pragma once

#include <vector>

#include "core/capture/buffers.h"

namespace xferprof::capture {

// The buffers that a kernel's arguments were set to.
class Arguments {
 public:
  // A null buffer clears the argument. `address` is for a pointer into shared virtual memory.
  void set(uint32_t index, std::shared_ptr<BufferInfo> buffer, const void* address = nullptr);
  void describe_buffers(Writer& writer) const {
    for (const Entry& entry : entries_) describe(writer, entry.buffer.get());
  }

  // That of the first buffer; null if there is none.
  DeviceInfo* device() const { return entries_.empty() ? nullptr : entries_.front().buffer->device; }

  // `registers` are the kernel's from its first on.
  void write_run(Writer& writer, Run run, const uint32_t* registers = nullptr,
                 size_t register_count = 0) const;

 private:
  struct Entry {
    RunArgument argument;
    std::shared_ptr<BufferInfo> buffer;
  };
  std::vector<Entry> entries_;
};

}  // namespace xferprof::capture
