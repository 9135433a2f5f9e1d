"""Records four threads of passes until it kills the host: soak.py [SECONDS]"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import BUILD, XFERPROF, Trace, card_environment, host, xclbin  # noqa: E402

THREADS = 4


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def main(seconds=600):
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        trace, log = Trace(Path(folder) / "t.db"), Path(folder) / "log"
        command = [
            host("xrt_loops"),
            "threads",
            xclbin("vadd_x2"),
            f"threads={THREADS}",
            f"iterations={2**30}",
        ]
        words = [
            XFERPROF,
            "run",
            "-q",
            "-o",
            trace.path,
            "--",
            "sh",
            "-c",
            'echo $$; exec "$@"',
            "sh",
            *command,
        ]
        with subprocess.Popen(
            words, env=card_environment(log, NS_PER_ELEMENT=100, MBPS=200), stdout=subprocess.PIPE
        ) as recorder:
            pid = int(recorder.stdout.readline())
            time.sleep(seconds / 10)
            early_mb = resident_mb(pid)
            time.sleep(seconds * 0.9)
            late_mb = resident_mb(pid)
            os.kill(pid, signal.SIGKILL)
        true_count = len(log.read_bytes().splitlines())
        count = trace.value(
            "select (select count(*) from runs where status = 'ok') + count(*) from transfers where status = 'ok'"
        )
    print(
        f"{count:,} operations of the card's {true_count:,}; the host grew from {early_mb:.1f} MB to {late_mb:.1f} MB"
    )
    assert true_count - THREADS <= count <= true_count and late_mb < early_mb + 1


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
