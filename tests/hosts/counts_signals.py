"""Prints each signal that it gets, and ends at SIGUSR2. With `alone`, it first leaves its process group."""

import os
import signal
import sys

WATCHED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED)
if "alone" in sys.argv:
    os.setpgid(0, 0)
print("ready", flush=True)
while (number := signal.sigwait(WATCHED)) != signal.SIGUSR2:
    print(signal.Signals(number).name, flush=True)
