// One process's live buffers, by key and by address. A row is written when its buffer is released.
#pragma once

#include <unordered_map>

#include "core/ingest/access.h"
#include "core/ingest/devices.h"

namespace xferprof::ingest {

struct BufferState;
using BufferPointer = std::shared_ptr<BufferState>;

struct BufferState {
  Buffer row;
  Key key{};
  DeviceState* device = nullptr;
  BufferPointer parent;
  uint64_t address = journal::kNoAddress;
  Access declared = Access::unknown;
  bool backed = false;  // a cl_mem for which XRT has made its own buffer
  BufferUse use;        // of an allocation only

  BufferState& root() { return parent != nullptr ? *parent : *this; }
  // Where it lies in root().
  int64_t root_offset_bytes = 0;
};

class Buffers {
 public:
  Buffers(Context& context, Devices& devices, Parameters& parameters)
      : context_(context), devices_(devices), parameters_(parameters) {}

  // Null if it is already known. `call` is the one that allocated it.
  BufferPointer add(const journal::Buffer& record, DeviceState* device, EventId call);
  // XRT has made `record` to hold the bytes of `owner`, and the two are one buffer.
  void back(const BufferPointer& owner, const journal::Buffer& record, DeviceState* device);
  void name(Key key, TextId name);
  void release(Key key, Ns time_ns);
  void finish();

  const BufferPointer& find(Key key) const;
  // The allocation that holds an address on a device; null if none does, or several.
  BufferPointer holding(const DeviceState* device, uint64_t address) const;

 private:
  void place(BufferState& buffer, const journal::Buffer& record, DeviceState* device);
  void write(BufferState& buffer);

  Context& context_;
  Devices& devices_;
  Parameters& parameters_;
  std::unordered_map<Key, BufferPointer> by_key_;
  // With the id, because any number may have one address: on several devices, or under a shim that gives
  // none.
  std::map<std::pair<uint64_t, BufferId>, BufferPointer> by_address_;
  std::unordered_map<Key, TextId> early_names_;  // given before the recording met the buffer
};

}  // namespace xferprof::ingest
