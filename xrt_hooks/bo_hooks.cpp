// xrt::bo.
#include "xrt_hooks/xrt_buffers.h"

namespace xferprof::xrt_hooks {
namespace {

Function allocate_bo("xrt::bo", Api::xrt, Role::alloc);

template <int kTag, Source kSource>
void* construct_bo(Object* self, Word a, Word b, Word c, Word d, Word e) {
  const Scope scope(Api::xrt);
  Call call(scope, allocate_bo);
  real<construct_bo<kTag, kSource>>()(self, a, b, c, d, e);
  call.returned();
  const bool is_part = kSource == Source::part;
  bo_made(scope, call, *self, kSource, is_part ? reinterpret_cast<const Object*>(a) : nullptr,
          is_part ? c : 0);
  return self;
}
#define BO_CONSTRUCTOR(source, symbol) XFERPROF_HOOK((construct_bo<__LINE__, Source::source>), symbol)
#define BO "_ZN3xrt2boC1E"
#define EXT_BO "_ZN3xrt3ext2boC1E"
#define ON_DEVICE "RKNS_6deviceE"
#define IN_CONTEXT "RKNS_10hw_contextE"
BO_CONSTRUCTOR(allocation, BO "Pv" XRT_SIZE "NS0_5flagsEj");
BO_CONSTRUCTOR(allocation, BO ON_DEVICE XRT_SIZE "j");
BO_CONSTRUCTOR(allocation, BO ON_DEVICE XRT_SIZE "NS0_5flagsEj");
BO_CONSTRUCTOR(allocation, BO IN_CONTEXT XRT_SIZE "j");
BO_CONSTRUCTOR(allocation, BO IN_CONTEXT XRT_SIZE "NS0_5flagsEj");
BO_CONSTRUCTOR(allocation, EXT_BO ON_DEVICE XRT_SIZE);
BO_CONSTRUCTOR(allocation, EXT_BO ON_DEVICE XRT_SIZE "NS1_11access_modeE");
BO_CONSTRUCTOR(allocation, EXT_BO IN_CONTEXT XRT_SIZE);
BO_CONSTRUCTOR(allocation, EXT_BO IN_CONTEXT XRT_SIZE "NS1_11access_modeE");
BO_CONSTRUCTOR(user_pointer, BO "PvS1_" XRT_SIZE "NS0_5flagsEj");
BO_CONSTRUCTOR(user_pointer, BO ON_DEVICE "Pv" XRT_SIZE "j");
BO_CONSTRUCTOR(user_pointer, BO ON_DEVICE "Pv" XRT_SIZE "NS0_5flagsEj");
BO_CONSTRUCTOR(user_pointer, BO IN_CONTEXT "Pv" XRT_SIZE "j");
BO_CONSTRUCTOR(user_pointer, BO IN_CONTEXT "Pv" XRT_SIZE "NS0_5flagsEj");
BO_CONSTRUCTOR(user_pointer, EXT_BO ON_DEVICE "Pv" XRT_SIZE);
BO_CONSTRUCTOR(user_pointer, EXT_BO ON_DEVICE "Pv" XRT_SIZE "NS1_11access_modeE");
BO_CONSTRUCTOR(import, BO "Pvi");
BO_CONSTRUCTOR(import, BO "PvNS_8pid_typeEi");
BO_CONSTRUCTOR(import, BO ON_DEVICE "i");
BO_CONSTRUCTOR(import, BO ON_DEVICE "NS_8pid_typeEi");
BO_CONSTRUCTOR(import, EXT_BO ON_DEVICE "NS_8pid_typeEi");
BO_CONSTRUCTOR(import, EXT_BO IN_CONTEXT "NS_8pid_typeEi");
BO_CONSTRUCTOR(part, BO "RKS0_" XRT_SIZE XRT_SIZE);
BO_CONSTRUCTOR(opaque, BO "Pv17xcl_buffer_handle");

BufferInfo* buffer_if_recording(const Scope& scope, const Object* bo) {
  return scope ? buffer_of(*bo).get() : nullptr;
}

void sync_bo(const Object* bo, int direction, size_t bytes, size_t offset_bytes) {
  static Function function("xrt::bo::sync", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  SyncCall call(scope, function, buffer_if_recording(scope, bo), direction, bytes, offset_bytes);
  real<sync_bo>()(bo, direction, bytes, offset_bytes);
  call.returned();
}
XFERPROF_HOOK(sync_bo, "_ZN3xrt2bo4syncE18xclBOSyncDirection" XRT_SIZE XRT_SIZE);

// It is inline, but 2.25 also exports a copy, whose own call of the one above reaches no hook. A library that
// was built without optimisation may be bound to that copy.
void sync_whole_bo(const Object* bo, int direction) {
  static Function function("xrt::bo::sync", Api::xrt, Role::transfer);
  static Import<size_t(const Object*)> size("_ZNK3xrt2bo4sizeEv");
  const Scope scope(Api::xrt);
  BufferInfo* buffer = buffer_if_recording(scope, bo);
  const size_t bytes = buffer != nullptr && size.get() != nullptr ? size.get()(bo) : 0;
  SyncCall call(scope, function, buffer, direction, bytes, 0);
  real<sync_whole_bo>()(bo, direction);
  call.returned();
}
XFERPROF_HOOK(sync_whole_bo, "_ZN3xrt2bo4syncE18xclBOSyncDirection");

void copy_bo(const Object* to, const Object* from, size_t bytes, size_t from_offset_bytes,
             size_t to_offset_bytes) {
  static Function function("xrt::bo::copy", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  record_copy(scope, call, buffer_if_recording(scope, to), buffer_if_recording(scope, from), bytes,
              to_offset_bytes);
  real<copy_bo>()(to, from, bytes, from_offset_bytes, to_offset_bytes);
  call.returned();
}
XFERPROF_HOOK(copy_bo, "_ZN3xrt2bo4copyERKS0_" XRT_SIZE XRT_SIZE XRT_SIZE);

template <Role kRole>
void access_bo(const Object* bo, void* data, size_t bytes, size_t offset_bytes) {
  constexpr const char* kName = kRole == Role::host_write ? "xrt::bo::write" : "xrt::bo::read";
  static Function function(kName, Api::xrt, kRole);
  static Function by_dma(kName, Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  BufferInfo* buffer = buffer_if_recording(scope, bo);
  if (is_accessed_by_dma(buffer)) {
    SyncCall call(scope, by_dma, buffer, kRole == Role::host_write ? kToDevice : kFromDevice, bytes,
                  offset_bytes);
    real<access_bo<kRole>>()(bo, data, bytes, offset_bytes);
    call.returned();
    return;
  }
  Call call(scope, function);
  record_subject(scope, call, buffer, static_cast<int64_t>(bytes));
  real<access_bo<kRole>>()(bo, data, bytes, offset_bytes);
  call.returned();
}
XFERPROF_HOOK(access_bo<Role::host_write>, "_ZN3xrt2bo5writeEPKv" XRT_SIZE XRT_SIZE);
XFERPROF_HOOK(access_bo<Role::host_read>, "_ZN3xrt2bo4readEPv" XRT_SIZE XRT_SIZE);

template <bool kConst>
void* map_bo(const Object* bo) {
  static Function function("xrt::bo::map", Api::xrt, Role::map);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  record_subject(scope, call, buffer_if_recording(scope, bo), -1);
  void* memory = real<map_bo<kConst>>()(bo);
  call.returned();
  return memory;
}
XFERPROF_HOOK(map_bo<false>, "_ZN3xrt2bo3mapEv");
XFERPROF_HOOK(map_bo<true>, "_ZNK3xrt2bo3mapEv");

}  // namespace
}  // namespace xferprof::xrt_hooks
