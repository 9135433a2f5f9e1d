// The registers that a sample holds on this architecture, and how an unwinder numbers them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace xferprof::observe {

// kRegisterMask selects them by the kernel's numbers. The rest are positions among the selected.
#if defined(__x86_64__)
inline constexpr uint64_t kRegisterMask = 0xff01ff;
inline constexpr size_t kStackPointer = 7, kProgramCounter = 8;
inline constexpr uint8_t kInDwarfOrder[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
#elif defined(__aarch64__)
inline constexpr uint64_t kRegisterMask = 0x1'ffff'ffff;
inline constexpr size_t kStackPointer = 31, kProgramCounter = 32;
inline constexpr uint8_t kInDwarfOrder[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
#elif defined(__arm__)
inline constexpr uint64_t kRegisterMask = 0xffff;
inline constexpr size_t kStackPointer = 13, kProgramCounter = 15;
inline constexpr uint8_t kInDwarfOrder[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#else
// The kernel refuses this mask, so there are no samples.
inline constexpr uint64_t kRegisterMask = 0;
inline constexpr size_t kStackPointer = 0, kProgramCounter = 0;
inline constexpr uint8_t kInDwarfOrder[] = {0};
#endif
inline constexpr size_t kRegisters = __builtin_popcountll(kRegisterMask);

// A thread's registers at one instant, and its stack from the stack pointer up.
struct StackCopy {
  const uint64_t* registers;
  std::string_view stack;
};

}  // namespace xferprof::observe
