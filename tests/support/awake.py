"""Keeps the processors out of idle while the software card is timed.

The card is threads that sleep. In a virtual machine, waking an idle processor takes from tens of us to several ms,
which would be added to each of the card's delays.
"""

import os
import subprocess
import sys
from contextlib import contextmanager

SPIN = """
import os, sys
os.sched_setaffinity(0, {int(sys.argv[1])})
os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
while os.getppid() == int(sys.argv[2]):
    os.sched_yield()
"""


@contextmanager
def cpus_awake():
    """A process on each, which gives way to any other. Yields their ids."""
    spinners = [
        subprocess.Popen([sys.executable, "-c", SPIN, str(cpu), str(os.getpid())])
        for cpu in os.sched_getaffinity(0)
    ]
    try:
        yield [spinner.pid for spinner in spinners]
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
