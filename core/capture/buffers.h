// What is known of a buffer, so that any recording that meets it can be told.
#pragma once

#include "core/capture/devices.h"

namespace xferprof::capture {

struct BufferInfo {
  Buffer record{at(0, Buffer::kNoBank), {}, {}, {}, {}, 0, 0, kNoAddress};
  DeviceInfo* device = nullptr;
  std::shared_ptr<BufferInfo> parent;
  std::atomic<const void*> host_memory{nullptr};
  std::atomic<uint32_t> described{0};  // in this generation
  std::atomic<bool> freed{false};
  bool uploads_whole = false;  // however little is asked for

  Key key() const { return record.key; }
};

// `allocated_now`: by the present call.
void describe_again(Writer& writer, BufferInfo& buffer, int64_t time_ns, bool allocated_now);
// Writes its record, unless this recording has it.
[[gnu::always_inline]] inline void describe(Writer& writer, BufferInfo* buffer) {
  if (buffer != nullptr && buffer->described.load(std::memory_order_acquire) != generation())
    describe_again(writer, *buffer, now_ns(), false);
}

void buffer_freed(BufferInfo& buffer);

inline bool is_hashing() {
  const Session* session = recorder.session.load(std::memory_order_acquire);
  return session != nullptr && session->hash_transfers != 0;
}
// Records a hash of what the present call's last transfer moved. The call returned at `time_ns`.
void record_hash(Writer& writer, const void* data, size_t bytes, int64_t time_ns);

}  // namespace xferprof::capture
