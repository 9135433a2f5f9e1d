// Tells a signal that was sent to our whole process group from one that was sent to us alone. The two look
// alike to their receiver, so a second process stands in the group and says whether it got the signal too.
#pragma once

#include <csignal>

namespace xferprof {

class SignalWitness {
 public:
  // The signals that it will be asked about must be blocked. If it cannot be started, it has seen nothing.
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  // For a signal that this process has just taken. Ask once for each.
  bool also_got(const siginfo_t& taken) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace xferprof
