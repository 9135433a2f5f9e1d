#include "core/capture/buffers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace xferprof::capture {

void describe_again(Writer& writer, BufferInfo& buffer, int64_t time_ns, bool allocated_now) {
  if (buffer.freed) return;
  describe(writer, buffer.device, time_ns);
  Buffer record = buffer.record;
  if (buffer.parent != nullptr) {
    if (buffer.parent->described != generation()) describe_again(writer, *buffer.parent, time_ns, false);
    record.parent = buffer.parent->key();
  }
  if (buffer.device != nullptr) record.device = buffer.device->key();
  record.head.time_ns = time_ns;
  if (!allocated_now) record.head.flags |= Buffer::kEarlier;
  writer.write(record);
  buffer.described.store(generation(), std::memory_order_release);
}

void buffer_freed(BufferInfo& buffer) {
  if (buffer.freed.exchange(true) || buffer.described != generation()) return;
  if (Writer* writer = thread_writer()) writer->write(Free{at(now_ns()), buffer.key()});
}

void record_hash(Writer& writer, const void* data, size_t bytes, int64_t time_ns) {
  if (data == nullptr) return;
  const int64_t start_ns = now_ns();
  const uint64_t hash = XXH3_64bits(data, bytes);
  const int64_t end_ns = now_ns();
  writer.write(Hash{at(time_ns), hash});
  writer.write(Hashing{at(std::max(start_ns, time_ns)), end_ns});
}

}  // namespace xferprof::capture
