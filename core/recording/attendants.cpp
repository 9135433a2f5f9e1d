#include "core/recording/attendants.h"

#include <sys/prctl.h>

#include "core/recording/stuck_watch.h"

namespace xferprof {
namespace {

constexpr Ns kBetweenFollowsNs = 100'000'000;
// A thread notes the time a moment before it writes the record.
constexpr Ns kWritingLagNs = 50'000'000;

// In a process that records itself, the name keeps the thread out of the trace.
void name_own_thread(const char* name) {
  prctl(PR_SET_NAME, (std::string(observe::kOwnThreadPrefix) + name).c_str());
}

}  // namespace

Attendants::Attendants(std::string journal, journal::Session& session, observe::Subject subject, bool samples)
    : journal_(std::move(journal)),
      session_(session),
      observer_(std::make_unique<observe::Observer>(journal_, session, subject, samples)) {}

void Attendants::start(Ns stuck_after_ns, std::function<void(const std::string&)> tell) {
  observing_.start([this] { observe(); });
  if (stuck_after_ns != 0 || session_.keep_last_ns != 0)
    following_.start(
        [this, stuck_after_ns, tell = std::move(tell)] { follow_journal(stuck_after_ns, tell); });
}

void Attendants::observe() {
  name_own_thread("states");
  try {
    for (bool last = false;;) {
      const Ns rest_ns = observer_->look();
      if (rest_ns == 0 || last) break;
      last = !observing_.sleep(rest_ns);
    }
  } catch (const std::exception&) {
    ++session_.observations_lost;
  }
  observer_.reset();
}

void Attendants::follow_journal(Ns stuck_after_ns, const std::function<void(const std::string&)>& tell) {
  name_own_thread("follow");
  std::optional<StuckWatch> watch;
  std::optional<JournalTail> tail;
  bool has_complained = false;
  while (following_.sleep(kBetweenFollowsNs)) {
    const int64_t now_ns = journal::now_ns() - kWritingLagNs;
    try {
      if (stuck_after_ns != 0 && now_ns < session_.end_ns) {
        if (!watch) watch.emplace(journal_, stuck_after_ns);
        for (const std::string& sentence : watch->look(now_ns)) tell(sentence);
      }
      if (session_.keep_last_ns == 0) continue;
      if (!tail) tail.emplace(journal_);
      tail->advance(std::min<int64_t>(now_ns, session_.end_ns) - session_.keep_last_ns);
      tail->drop_passed(session_);
    } catch (const std::exception& error) {
      watch.reset();
      tail.reset();
      if (!std::exchange(has_complained, true))
        tell(std::string("cannot follow the journal: ") + error.what());
    }
  }
}

}  // namespace xferprof
