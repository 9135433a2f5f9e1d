#include "core/recording/signal_witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>

namespace xferprof {
namespace {

// The kernel signals a group's youngest member first, so the witness has its signal before we have ours. But
// systemd and Slurm signal one process after another, and `timeout` signals its child and then the group.
constexpr timespec kPatience{0, 20'000'000};
constexpr timespec kAtOnce{};

enum class Testimony : char { no, yes, soon_after };

bool take_signal(const siginfo_t& wanted, const timespec& patience) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, wanted.si_signo);
  siginfo_t got{};
  return sigtimedwait(&only, &got, &patience) > 0 && got.si_pid == wanted.si_pid;
}

// `pkill xferprof` means the recorder, and must not pass for a signal to the group.
void take_another_name() {
  constexpr std::string_view kName = "signal-witness";
  prctl(PR_SET_NAME, kName.data());
  std::ifstream command("/proc/self/cmdline");
  const auto bytes = static_cast<size_t>(std::distance(std::istreambuf_iterator<char>(command), {}));
  if (bytes == 0) return;
  std::memset(program_invocation_name, 0, bytes);
  kName.copy(program_invocation_name, bytes - 1);
}

[[noreturn]] void testify(int socket) {
  take_another_name();
  Testimony answer = Testimony::no;
  // The first answer says that it is ready. It ends with the recorder, whose end of the socket then closes.
  for (siginfo_t asked{};
       send(socket, &answer, 1, MSG_NOSIGNAL) == 1 && recv(socket, &asked, sizeof asked, 0) > 0;) {
    answer = take_signal(asked, kAtOnce)     ? Testimony::yes
             : take_signal(asked, kPatience) ? Testimony::soon_after
                                             : Testimony::no;
  }
  _exit(0);
}

Testimony hear(int socket) {
  Testimony answer = Testimony::no;
  while (recv(socket, &answer, 1, 0) < 0 && errno == EINTR) continue;
  return answer;
}

}  // namespace

SignalWitness::SignalWitness() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return;
  pid_ = fork();
  close(ends[pid_ == 0 ? 0 : 1]);
  if (pid_ == 0) testify(ends[1]);
  socket_ = ends[0];
  hear(socket_);
}

SignalWitness::~SignalWitness() {
  if (socket_ >= 0) close(socket_);
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalWitness::also_got(const siginfo_t& taken) const {
  if (pid_ <= 0) return false;
  kill(pid_, SIGCONT);  // the group may have been stopped, and only we continued
  if (send(socket_, &taken, sizeof taken, MSG_NOSIGNAL) < 0) return false;
  const Testimony answer = hear(socket_);
  // Ours came alone and the group's after it, so we have a second copy, which the program has too.
  if (answer == Testimony::soon_after) take_signal(taken, kAtOnce);
  return answer != Testimony::no;
}

}  // namespace xferprof
