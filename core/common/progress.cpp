#include "core/common/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/common/units.h"

namespace xferprof {
namespace {

using namespace std::chrono_literals;

bool showing = false;

std::string bar_of(uint64_t percent) {
  constexpr size_t kCells = 20;
  const size_t full = kCells * percent / 100;
  return std::to_string(percent) + "% [" + std::string(full, '#') + std::string(kCells - full, ' ') + "]";
}

}  // namespace

void Progress::enable(bool enabled) { showing = enabled && isatty(STDERR_FILENO) != 0; }

Progress::Progress(std::string activity, uint64_t total)
    : activity_(std::move(activity)), total_(total), next_show_(std::chrono::steady_clock::now() + 1s) {}

Progress::~Progress() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

void Progress::show() {
  const auto now = std::chrono::steady_clock::now();
  if (!showing || now < next_show_) return;
  next_show_ = now + 200ms;
  shown_ = true;
  const std::string amount = total_ == 0 ? format_count(static_cast<int64_t>(done_))
                                         : bar_of(std::min<uint64_t>(100, 100 * done_ / total_));
  std::fprintf(stderr, "\r\033[K%s: %s", activity_.c_str(), amount.c_str());
}

}  // namespace xferprof
