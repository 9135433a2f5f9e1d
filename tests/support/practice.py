"""The environments in which the tutorials run with no hardware. scripts/practice starts this."""

import argparse
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import ROOT, card_environment, xclbin
from support.emulation import emulation

HARDWARE = ["zynq", "card", "emulation"]


@contextmanager
def practice(hardware, folder):
    """`folder` takes the files that the stand-in needs."""
    if hardware == "zynq":
        hosts = ROOT / "tests/hosts"
        path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(hosts)]))
        yield {**os.environ, "PYTHONPATH": path, "PYTHONSTARTUP": str(hosts / "zynq_startup.py")}
    elif hardware == "card":
        yield card_environment(env={"XCLBIN": xclbin("vadd_x1")})
    else:
        with emulation(folder, exact_times=True) as variables:
            yield card_environment(env={**variables, "XCLBIN": xclbin("emulated")})


def main():
    parser = argparse.ArgumentParser(prog="scripts/practice")
    parser.add_argument("hardware", choices=HARDWARE)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a shell, if there is none")
    options = parser.parse_args()
    if not options.command:
        print(f"This shell has a stand-in for the {options.hardware}. Leave it with `exit`.", file=sys.stderr)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command
    with TemporaryDirectory() as folder, practice(options.hardware, Path(folder)) as environment:
        return subprocess.call(options.command or [os.environ.get("SHELL", "bash")], env=environment)


if __name__ == "__main__":
    sys.exit(main())
