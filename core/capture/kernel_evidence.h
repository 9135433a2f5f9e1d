// Decides whether a block that nothing describes is an HLS kernel, from what passes through its first
// register. A memory gives back what was written. A kernel takes only its control bits, and answers ap_start
// with ap_done.
#pragma once

#include <cstdint>

namespace xferprof::capture {

class KernelEvidence {
 public:
  enum class Says : uint8_t { nothing, perhaps_started, still_busy, kernel, no_kernel };

  // `has_buffer`: one of the registers in which HLS puts arguments holds a buffer's address.
  Says wrote(uint32_t value, bool has_buffer) {
    constexpr uint32_t kStart = 0x1, kContinue = 0x10, kAutoRestart = 0x80;
    // A block that is set to 1 again and again without an answer is a switch.
    constexpr int kMostUnansweredStarts = 8;
    if ((value & ~(kStart | kContinue | kAutoRestart)) != 0) return Says::no_kernel;
    seen_busy_ = false;
    if ((value & kStart) == 0) return Says::nothing;
    if (has_buffer) return Says::kernel;
    if ((value & kAutoRestart) != 0) return Says::nothing;
    return ++starts_ > kMostUnansweredStarts ? Says::no_kernel : Says::perhaps_started;
  }

  Says read(uint32_t value) {
    constexpr uint32_t kStart = 0x1, kDone = 0x2, kIdle = 0x4, kReady = 0x8, kInterrupt = 0x200;
    if (starts_ == 0) return Says::nothing;
    value &= ~(kReady | kInterrupt);
    if (value <= kStart) {
      // To read a register back once is no poll.
      const bool polls = seen_busy_;
      seen_busy_ = true;
      return polls ? Says::still_busy : Says::nothing;
    }
    const bool answers = value == (kDone | kIdle) || (seen_busy_ && (value == kDone || value == kIdle));
    return answers ? Says::kernel : Says::no_kernel;
  }

 private:
  int starts_ = 0;
  bool seen_busy_ = false;
};

}  // namespace xferprof::capture
