#include "core/common/interruption.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string_view>

namespace xferprof {
namespace {

// A handler can take no lock. The command needs most for a CSV export, one for each view.
std::array<std::atomic<const OnInterruption*>, 128> pending_actions;
pid_t handling_pid = 0;

void say_in_handler(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void end_interrupted(int number) {
  // A child that has forked, and not yet run its program, does not own its parent's files.
  if (getpid() == handling_pid) {
    signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends whatever reads stderr
    say_in_handler("xferprof: interrupted; no partial file is left\n");
    for (auto slot = pending_actions.rbegin(); slot != pending_actions.rend(); ++slot) {
      if (const OnInterruption* action = slot->load()) action->act();
    }
  }
  // Only an end by the signal itself makes a shell stop the loop or script that it is in.
  signal(number, SIG_DFL);
  raise(number);
}

// readdir would allocate.
void remove_files_in(const char* folder) {
  const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  alignas(dirent64) char entries[4096];
  for (long bytes; (bytes = syscall(SYS_getdents64, descriptor, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < bytes; at += reinterpret_cast<const dirent64*>(entries + at)->d_reclen)
      unlinkat(descriptor, reinterpret_cast<const dirent64*>(entries + at)->d_name, 0);
  }
  close(descriptor);
}

void handle_unless_ignored(int number, void (*handler)(int)) {
  struct sigaction action {};
  if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(number, &action, nullptr);
}

}  // namespace

void handle_interruptions() {
  handling_pid = getpid();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) handle_unless_ignored(number, end_interrupted);
  handle_unless_ignored(SIGXFSZ, [](int) {});
}

OnInterruption::OnInterruption(Action action, std::string text) : action_(action), text_(std::move(text)) {
  for (auto& slot : pending_actions) {
    const OnInterruption* vacant = nullptr;
    if (!slot.compare_exchange_strong(vacant, this)) continue;
    slot_ = &slot;
    break;
  }
}

OnInterruption::~OnInterruption() {
  if (slot_ != nullptr) slot_->store(nullptr);
}

void OnInterruption::act() const {
  if (action_ == Action::say) {
    say_in_handler(text_);
  } else if (unlink(text_.c_str()) != 0) {
    if (action_ == Action::remove_with_files) remove_files_in(text_.c_str());
    rmdir(text_.c_str());
  }
}

}  // namespace xferprof
