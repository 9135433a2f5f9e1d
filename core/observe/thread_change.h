// What is learnt of a thread, whether the kernel tells it or is asked.
#pragma once

#include "core/journal/records.h"

namespace xferprof::observe {

// The capture library's threads and the observer's have names that begin so. They are not the program's.
inline constexpr char kOwnThreadPrefix[] = "xferprof-";

struct ThreadChange {
  enum class Kind : uint8_t { scheduled, ended, is_ours, sampled };

  int64_t time_ns = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  Kind kind{};
  journal::Schedule state{};
  journal::Site stack{};  // of a sample; none if it was not unwound
};

}  // namespace xferprof::observe
