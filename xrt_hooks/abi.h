// As much of XRT's binary interface as the hooks need. No XRT header is used, so one build serves every
// version.
#pragma once

#include <memory>

#include "core/capture/scope.h"
#include "core/interpose/hook.h"

// Parts of mangled names.
#define XRT_STRING "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#if __SIZEOF_POINTER__ == 8
#define XRT_SIZE "m"
#define XRT_I64 "l"
#define XRT_U64 "m"
#else
#define XRT_SIZE "j"
#define XRT_I64 "x"
#define XRT_U64 "y"
#endif
#define XRT_DURATION(denominator) \
  "NSt6chrono8durationI" XRT_I64 "St5ratioIL" XRT_I64 "1EL" XRT_I64 denominator "EEEE"
#define XRT_MILLISECONDS XRT_DURATION("1000")

namespace xferprof::xrt_hooks {

using namespace capture;
using interpose::Import;
using interpose::real;

// xrt::bo, run, kernel, device, graph and hw_context are each one shared_ptr. A C handle is what it points
// to.
using Object = std::shared_ptr<void>;

// An argument that a hook only passes on. A hook may take more of them than the function has.
using Word = uintptr_t;

// An object that a function returns through a hidden pointer. It must be built in place, so the move is
// declared but not defined.
struct Returned {
  Returned(Returned&&) noexcept;
  ~Returned() {}  // NOLINT(modernize-use-equals-default): not being trivial is what hides the pointer
  alignas(void*) unsigned char bytes[16];  // an xrt::uuid, which on 32 bits is larger than an Object
};

inline Object borrow(void* handle) { return {Object(), handle}; }

// Ask only once XRT is loaded.
inline bool is_since_2_14() {
  static Import<void()> register_xclbin("_ZN3xrt6device15register_xclbinERKNS_6xclbinE");
  return register_xclbin.get() != nullptr;
}

// In 2.13 alone, xrt::ip and its like have a virtual destructor, and so their pointer comes second.
inline const Object& object_in_pimpl(const void* pimpl) {
  return *reinterpret_cast<const Object*>(static_cast<const char*>(pimpl) +
                                          (is_since_2_14() ? 0 : sizeof(void*)));
}

// For memory that XRT took from the host's operator new.
inline void host_delete(void* memory) {
  static Import<void(void*)> operator_delete("_ZdlPv");
  if (operator_delete.get() != nullptr) operator_delete.get()(memory);
}

// Of xclBOSyncDirection: to the device, from it, and the same two through an AI engine's port.
inline constexpr int kToDevice = 0, kFromDevice = 1;
inline Direction direction_of(int sync_direction) {
  return sync_direction % 2 == 0 ? Direction::h2d : Direction::d2h;
}

// The head of a command packet.
namespace ert {
inline constexpr uint32_t kWantsStamps = 1U << 4;
inline constexpr uint32_t kStartCu = 0, kExecWrite = 5, kStartSoftKernel = 9, kStartFastAdapter = 12,
                          kStartKeyValue = 15;
inline constexpr size_t kPacketBytes = 4096;
constexpr uint32_t extra_masks(uint32_t header) { return header >> 10 & 3; }
constexpr uint32_t payload_words(uint32_t header) { return header >> 12 & 0x7ff; }
constexpr uint32_t opcode(uint32_t header) { return header >> 23 & 0x1f; }
}  // namespace ert

}  // namespace xferprof::xrt_hooks
