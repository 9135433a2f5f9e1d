// Ends the command on Ctrl-C, SIGTERM or SIGHUP with a message, and without half-written files.
#pragma once

#include <atomic>
#include <csignal>
#include <string>

namespace xferprof {

// For a program's main(); a library leaves its user's signals alone. It also makes a file that outgrows
// `ulimit -f` fail as on a full disk. A program started later inherits what it would have without this: exec
// resets a handler, and a signal that is ignored stays so.
void handle_interruptions();

// Something for that handler to do, for as long as this lives. The latest is done first.
class OnInterruption {
 public:
  // A file or an empty folder; a folder with the files in it; a line on stderr.
  enum class Action { remove, remove_with_files, say };

  OnInterruption(Action action, std::string text);
  OnInterruption(const OnInterruption&) = delete;
  OnInterruption& operator=(const OnInterruption&) = delete;
  ~OnInterruption();

  // Safe in a signal handler.
  void act() const;

 private:
  Action action_;
  std::string text_;
  std::atomic<const OnInterruption*>* slot_ = nullptr;
};

// A thread that is made while this lives gets no signals. They are for the main thread, which passes them on
// or ends.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace xferprof
