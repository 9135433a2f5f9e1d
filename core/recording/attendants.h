// The recorder's threads that attend to a program while it runs.
#pragma once

#include <functional>

#include "core/observe/observer.h"
#include "core/recording/background_thread.h"

namespace xferprof {

// Their end takes in the last observations.
class Attendants {
 public:
  // For a program that is yet to be started, this comes before its fork and start() after.
  Attendants(std::string journal, journal::Session& session, observe::Subject subject, bool samples);

  // Observes, and keeps the journal to its last part if the session asks for that. With `stuck_after_ns`, it
  // tells of what takes longer.
  void start(Ns stuck_after_ns, std::function<void(const std::string&)> tell);

 private:
  void observe();
  void follow_journal(Ns stuck_after_ns, const std::function<void(const std::string&)>& tell);

  std::string journal_;
  journal::Session& session_;
  std::unique_ptr<observe::Observer> observer_;
  BackgroundThread observing_;
  BackgroundThread following_;
};

}  // namespace xferprof
