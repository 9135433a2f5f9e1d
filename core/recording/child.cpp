#include "core/recording/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "core/common/error.h"
#include "core/journal/files.h"
#include "core/recording/signal_witness.h"

namespace xferprof {
namespace {

// With the real-time signals, all that would end us and that tell of no fault of our own.
constexpr int kForwarded[] = {SIGINT,  SIGTERM, SIGHUP,    SIGQUIT, SIGUSR1, SIGUSR2,
                              SIGALRM, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR};
// What a host in emulation sends its group as it crashes. It may have chosen emulation after it was started.
constexpr int kIgnored[] = {SIGSEGV, SIGFPE, SIGABRT, SIGTTOU};

bool is_forwarded(int signal) {
  return (signal >= SIGRTMIN && signal <= SIGRTMAX) ||
         std::find(std::begin(kForwarded), std::end(kForwarded), signal) != std::end(kForwarded);
}

void forward(const siginfo_t& info, pid_t child, bool own_group) {
  // Such a signal carries a value, and can only be meant for one process.
  if (info.si_code == SI_QUEUE) {
    sigqueue(child, info.si_signo, info.si_value);
  } else {
    kill(own_group ? -child : child, info.si_signo);
  }
}

// Holds the signals back for sigwaitinfo, and drops those still pending at its end.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    for (int signal = 1; signal <= SIGRTMAX; ++signal) {
      if (is_forwarded(signal)) sigaddset(&held, signal);
    }
    for (const int signal : kIgnored) sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &mask_before_);
    on_child_before_ = signal(SIGCHLD, SIG_DFL);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    for (const timespec at_once{}; sigtimedwait(&held, nullptr, &at_once) > 0;) continue;
    restore();
  }

  void restore() const {
    signal(SIGCHLD, on_child_before_);
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
  }

  sigset_t held;

 private:
  sigset_t mask_before_;
  sighandler_t on_child_before_;
};

// Lends the terminal to another process group, if it is ours to lend.
class Terminal {
 public:
  void give_to(pid_t group) const {
    if (file_ && tcgetpgrp(file_.descriptor()) == own_group_) tcsetpgrp(file_.descriptor(), group);
  }
  void take_from(pid_t group) const {
    if (file_ && tcgetpgrp(file_.descriptor()) == group) tcsetpgrp(file_.descriptor(), own_group_);
  }

 private:
  journal::File file_{"/dev/tty", O_RDWR};
  pid_t own_group_ = getpgrp();
};

[[noreturn]] void become_program(const ChildOptions& options, const HeldSignals& signals,
                                 const Terminal& terminal, int error_pipe) {
  if (options.own_process_group) {
    setpgid(0, 0);
    terminal.give_to(getpid());
  }
  signals.restore();
  for (const auto& [name, value] : options.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments(options.arguments.size() + 1);
  for (size_t i = 0; i < options.arguments.size(); ++i)
    arguments[i] = const_cast<char*>(options.arguments[i].c_str());
  execv(options.path.c_str(), arguments.data());
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) > 0 ? 127 : 126);
}

int wait_for_child(pid_t child, bool own_group, const HeldSignals& signals, const Terminal& terminal,
                   const SignalWitness& witness) {
  for (;;) {
    int status = 0;
    if (waitpid(child, &status, WNOHANG | (own_group ? WUNTRACED : 0)) == child) {
      if (own_group) terminal.take_from(child);
      if (!WIFSTOPPED(status)) return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
      if (WSTOPSIG(status) == SIGSTOP) continue;
      // Ctrl-Z: the shell knows only of us.
      raise(SIGTSTP);
      terminal.give_to(child);
      kill(-child, SIGCONT);
      continue;
    }
    siginfo_t info{};
    const int signal = sigwaitinfo(&signals.held, &info);
    if (!is_forwarded(signal)) continue;
    // What is sent to our group has reached the program already, unless that has left the group.
    const bool has_reached_it = witness.also_got(info) && getpgid(child) == getpgrp();
    if (!has_reached_it && info.si_pid != child) forward(info, child, own_group);
  }
}

void wait_for_what_is_left(const ChildOptions& options, const HeldSignals& signals) {
  constexpr timespec kBetweenLooks{0, 10'000'000};
  while (options.has_left_work_behind() &&
         !is_forwarded(sigtimedwait(&signals.held, nullptr, &kBetweenLooks)))
    continue;
}

}  // namespace

int run_child(const ChildOptions& options, const std::function<void(int)>& started) {
  const HeldSignals signals;
  const SignalWitness witness;
  const Terminal terminal;
  int error_pipe[2];
  const pid_t child = pipe2(error_pipe, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) fail("cannot start {}: {}", options.path, std::strerror(errno));
  if (child == 0) become_program(options, signals, terminal, error_pipe[1]);
  close(error_pipe[1]);
  int error = 0;
  const bool failed = read(error_pipe[0], &error, sizeof error) > 0;
  close(error_pipe[0]);
  if (!failed) started(child);
  const int status = wait_for_child(child, options.own_process_group, signals, terminal, witness);
  if (failed)
    fail("cannot run {}: {}", options.path,
         error == ENOENT ? "its interpreter does not exist" : std::strerror(error));
  wait_for_what_is_left(options, signals);
  return status;
}

}  // namespace xferprof
