// xferprof watch
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "cli/verb.h"
#include "core/common/error.h"
#include "core/common/progress.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/open_trace/last_moments.h"
#include "viewer_export/live_view.h"

namespace xferprof {
namespace {

class WatchVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "", trace_, "The trace that is being recorded");
    options.optional("--last", "TIME", last_, "Judge this much of the end each time; 2s by default");
    options.optional("--every", "TIME", every_, "Look this often; 1s by default");
    options.flag("--once", once_, "Look once, and end");
  }

  int run() override {
    const Ns last_ns = parse_duration_ns(last_);
    const Ns every_ns = parse_duration_ns(every_);
    if (last_ns <= 0 || every_ns <= 0) fail("--last and --every must be more than 0");
    Progress::enable(false);
    const bool redraws = !once_ && isatty(STDOUT_FILENO) != 0;
    LastMoments recording(trace_, last_ns);
    for (bool goes_on = true; goes_on;) {
      const auto due = std::chrono::steady_clock::now() + std::chrono::nanoseconds(every_ns);
      const LastMoments::Look look = recording.look();
      const std::string view = live_view(summarise(look.trace, look.selection));
      constexpr char kClearScreen[] = "\033[H\033[J";
      fmt::print("{}{}, from {} to {}{}\n\n{}\n", redraws ? kClearScreen : "", printable(trace_),
                 format_duration(static_cast<double>(look.time.start_ns)),
                 format_duration(static_cast<double>(look.time.end_ns)),
                 look.goes_on ? "" : "; the recording has ended", view);
      std::fflush(stdout);
      goes_on = look.goes_on && !once_;
      if (goes_on) std::this_thread::sleep_until(due);
    }
    return 0;
  }

 private:
  std::string trace_;
  std::string last_ = "2s";
  std::string every_ = "1s";
  bool once_ = false;
};

const bool watch_registered = register_verb<WatchVerb>(
    104, "watch", "Show a running recording's rates, overlap and limit", "xferprof watch trace.db");

}  // namespace
}  // namespace xferprof
