"""Prints each signal that it gets, and ends at SIGRTMAX. With `alone`, it first leaves its process group."""

import os
import signal
import sys

WATCHED = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED)
if "alone" in sys.argv:
    os.setpgid(0, 0)
print("ready", flush=True)
while (number := signal.sigwait(WATCHED)) != signal.SIGRTMAX:
    print(signal.Signals(number).name, flush=True)
