// What is known of XRT's buffers, and the records of what is done with them.
#pragma once

#include "core/capture/buffers.h"
#include "core/capture/simulator_clock.h"
#include "core/capture/watcher.h"
#include "xrt_hooks/abi.h"

namespace xferprof::xrt_hooks {

using BufferPointer = std::shared_ptr<BufferInfo>;

// How a buffer was made.
enum class Source { allocation, user_pointer, import, part, unknown, opaque };

// Takes the kind of memory from XRT's flags, unless the way it was made says more.
void apply_flags(Buffer& record, uint32_t flags, Source source);

// The state of an xrt::bo or a C handle that has just been made. The second argument of a part is its parent.
void bo_made(const Scope& scope, const Call& call, const Object& bo, Source source,
             const Object* parent = nullptr, size_t offset_bytes = 0);
void c_buffer_made(const Scope& scope, const Call& call, void* handle, Source source, void* parent = nullptr,
                   size_t offset_bytes = 0);

// These are null for an empty object or an unknown handle.
const BufferPointer& buffer_of(const Object& bo);
BufferPointer buffer_of_c_handle(const void* handle);
BufferPointer take_c_buffer(const void* handle);

inline Key key_or_none(const BufferInfo* buffer) { return buffer != nullptr ? buffer->key() : Key::none; }
// Where the host sees its bytes; null if nowhere.
const char* host_memory_of(BufferInfo& buffer);

// From 2.14, reading or writing a buffer that has no host memory is a transfer.
inline bool is_accessed_by_dma(const BufferInfo* buffer) {
  return buffer != nullptr && buffer->record.memory == Memory::device_only && is_since_2_14();
}

// A call that is one blocking transfer. Runs in flight are looked at on both sides of it.
class SyncCall {
 public:
  SyncCall(const Scope& scope, Function& function, BufferInfo* buffer, int direction, size_t bytes,
           size_t offset_bytes)
      : scope_(prepare(scope, buffer)),
        bytes_(buffer != nullptr && buffer->uploads_whole && direction == kToDevice ? buffer->record.bytes
                                                                                    : bytes),
        call_(scope, function, direction_of(direction), key_or_none(buffer), bytes_, offset_bytes),
        buffer_(buffer),
        offset_bytes_(offset_bytes) {
    if (scope) watcher::sample(call_.time_ns());
  }

  void returned() {
    call_.returned();
    conclude();
  }
  int returned(int result) {
    if (call_.returned(result, result != 0) == 0) conclude();
    return result;
  }

 private:
  static const Scope& prepare(const Scope& scope, BufferInfo* buffer) {
    if (scope && buffer != nullptr) {
      describe(scope.writer(), buffer);
      sample_simulator_clock(buffer->device);
    }
    return scope;
  }

  void conclude() {
    if (!scope_) return;
    watcher::sample(call_.time_ns());
    if (buffer_ == nullptr) return;
    sample_simulator_clock(buffer_->device);
    if (is_hashing()) hash();
  }
  void hash();

  const Scope& scope_;
  size_t bytes_;
  Call call_;
  BufferInfo* buffer_;
  size_t offset_bytes_;
};

// A copy between buffers, as part of the present call.
void record_copy(const Scope& scope, const Call& call, BufferInfo* to, BufferInfo* from, size_t bytes,
                 size_t offset_bytes);
// Names the buffer that the present call reads, writes or maps.
void record_subject(const Scope& scope, Call& call, BufferInfo* buffer, int64_t bytes);

}  // namespace xferprof::xrt_hooks
