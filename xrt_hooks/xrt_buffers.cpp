#include "xrt_hooks/xrt_buffers.h"

#include <typeinfo>

#include "core/capture/handle_map.h"
#include "xrt_hooks/attached.h"

namespace xferprof::xrt_hooks {
namespace {

constexpr uint32_t kBankBits = 0xffff, kDeviceOnly = 1U << 28, kHostOnly = 1U << 29, kP2p = 1U << 30;

struct BoState {
  BufferPointer info;

  template <class Release>
  [[gnu::always_inline]] void released(Release release) {
    static Function function("xrt::bo::~bo", Api::xrt, Role::free);
    const Scope scope(Api::xrt);
    Call call(scope, function);
    if (info->described == generation()) call.detail(info->key(), static_cast<int64_t>(info->record.bytes));
    buffer_freed(*info);
    release();
    call.returned();
  }
};

HandleMap<BufferInfo> c_buffers;

// On a card without DMA, a buffer has a half in host memory, but the flags of its half on the device. Only
// its class tells it from one that is on the device alone.
void correct_for_card_without_dma(BufferInfo& buffer, const Object& bo) {
  static Import<void()> since_2_16("_ZN3xrt3ext2boC1ERKNS_6deviceE" XRT_SIZE "NS1_11access_modeE");
  const std::string_view name = (*static_cast<const std::type_info* const* const*>(bo.get()))[-1]->name();
  const bool is_whole = name == "N3xrt12buffer_nodmaE";
  if (is_whole || name == "N3xrt10buffer_subE") buffer.record.memory = Memory::device;
  buffer.uploads_whole = is_whole && since_2_16.get() != nullptr;
}

void ask_xrt_about(BufferInfo& buffer, const Object& bo, Source source) {
  static Import<size_t(const Object*)> size("_ZNK3xrt2bo4sizeEv");
  static Import<uint64_t(const Object*)> address("_ZNK3xrt2bo7addressEv");
  static Import<uint32_t(const Object*)> group("_ZNK3xrt2bo16get_memory_groupEv");
  static Import<uint32_t(const Object*)> flags("_ZNK3xrt2bo9get_flagsEv");
  static Import<void*(const Object&)> device("_ZN8xrt_core2bo13device_handleERKN3xrt2boE");
  Buffer& record = buffer.record;
  record.key = key_of(bo.get());
  record.owner = this_thread.subject;
  if (source == Source::opaque) return;  // XRT would throw
  guarded([&] {
    if (device.get() != nullptr) buffer.device = device_for(key_of(device.get()(bo)), Api::xrt);
    if (size.get() != nullptr) record.bytes = size.get()(&bo);
    if (flags.get() != nullptr) apply_flags(record, flags.get()(&bo), source);
    if (record.memory == Memory::device_only) correct_for_card_without_dma(buffer, bo);
    record.head.id = group.get() != nullptr ? group.get()(&bo) & kBankBits : Buffer::kNoBank;
    if (address.get() != nullptr) record.address = address.get()(&bo);
  });
}

void announce(const Scope& scope, const Call& call, BufferInfo* buffer) {
  if (buffer == nullptr || !scope) return;
  describe_again(scope.writer(), *buffer, call.time_ns(), true);
}

}  // namespace

void apply_flags(Buffer& record, uint32_t flags, Source source) {
  record.head.id = flags & kBankBits;
  record.memory = source == Source::import         ? Memory::imported
                  : (flags & kP2p) != 0            ? Memory::p2p
                  : (flags & kHostOnly) != 0       ? Memory::host_only
                  : (flags & kDeviceOnly) != 0     ? Memory::device_only
                  : source == Source::user_pointer ? Memory::user_pointer
                                                   : Memory::device;
}

void bo_made(const Scope& scope, const Call& call, const Object& bo, Source source, const Object* parent,
             size_t offset_bytes) {
  const BoState* state = Attached<BoState>::find_or_make(bo, [&](BoState& made) {
    made.info = std::make_shared<BufferInfo>();
    ask_xrt_about(*made.info, bo, source);
    if (parent != nullptr) made.info->parent = buffer_of(*parent);
    made.info->record.parent_offset_bytes = offset_bytes;
    if (scope.caller().is_opencl_on_xrt) made.info->record.head.flags |= Buffer::kForOpencl;
  });
  if (state != nullptr) announce(scope, call, state->info.get());
}

void c_buffer_made(const Scope& scope, const Call& call, void* handle, Source source, void* parent,
                   size_t offset_bytes) {
  if (handle == nullptr) return;
  const BufferPointer buffer = c_buffers.make(handle, [&](BufferInfo& made) {
    ask_xrt_about(made, borrow(handle), source);
    made.parent = c_buffers.find(parent);
    made.record.parent_offset_bytes = offset_bytes;
  });
  announce(scope, call, buffer.get());
}

const BufferPointer& buffer_of(const Object& bo) {
  const BoState* state = Attached<BoState>::find_or_make(bo, [&](BoState& made) {
    if ((made.info = c_buffers.find(bo.get())) != nullptr) return;
    made.info = std::make_shared<BufferInfo>();
    ask_xrt_about(*made.info, bo, Source::unknown);
  });
  return state != nullptr ? state->info : immortal<BufferPointer>();
}

BufferPointer buffer_of_c_handle(const void* handle) { return c_buffers.find(handle); }
BufferPointer take_c_buffer(const void* handle) { return c_buffers.take(handle); }

const char* host_memory_of(BufferInfo& buffer) {
  static Import<void*(const Object*)> map("_ZN3xrt2bo3mapEv");
  // Those of the xcl interface are their own keys, and are known only if the host has mapped them.
  const bool is_bo = buffer.key() != key_of(&buffer);
  const Memory memory = buffer.record.memory;
  if (buffer.host_memory == nullptr && is_bo && map.get() != nullptr &&
      (memory == Memory::device || memory == Memory::user_pointer)) {
    const Object bo = borrow(reinterpret_cast<void*>(buffer.key()));
    guarded([&] { buffer.host_memory = map.get()(&bo); });
  }
  return static_cast<const char*>(buffer.host_memory.load());
}

void SyncCall::hash() {
  const char* memory = host_memory_of(*buffer_);
  if (memory != nullptr && offset_bytes_ <= buffer_->record.bytes &&
      bytes_ <= buffer_->record.bytes - offset_bytes_)
    record_hash(scope_.writer(), memory + offset_bytes_, bytes_, call_.time_ns());
}

void record_copy(const Scope& scope, const Call& call, BufferInfo* to, BufferInfo* from, size_t bytes,
                 size_t offset_bytes) {
  if (!scope) return;
  describe(scope.writer(), to);
  describe(scope.writer(), from);
  scope.writer().write(Transfer{at(call.time_ns()), Key::none, key_or_none(to), key_or_none(from), bytes,
                                offset_bytes, Direction::d2d});
}

void record_subject(const Scope& scope, Call& call, BufferInfo* buffer, int64_t bytes) {
  if (!scope) return;
  describe(scope.writer(), buffer);
  call.detail(key_or_none(buffer), bytes);
}

}  // namespace xferprof::xrt_hooks
