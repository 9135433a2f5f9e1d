"""The `xferprof` command of a pip installation."""

import os
import signal
import sys

from ._installation import COMMAND


def main() -> None:
    # Python ignores these, and the profiled program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(COMMAND, ["xferprof", *sys.argv[1:]])


if __name__ == "__main__":
    main()
