"""Long recordings that end in a kill: soak.py [SECONDS [OPERATIONS]]

The first keeps all of four threads' passes for SECONDS. The second keeps the last 10 s of OPERATIONS. 0 skips either.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import BUILD, XFERPROF, Trace, card_environment, host, xclbin, xferprof  # noqa: E402

THREADS = 4


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def keeping_all(seconds):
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


def folder_mb(folder):
    total = 0
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total / 1e6


def keeping_the_last(operations):
    """At 400,000 operations a second, on XRT's `noop` shim. The recorder is killed with its host."""
    lap_operations, lap_s, kept_s = 1000, 0.0025, 10
    seconds = operations / lap_operations * lap_s
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        trace = Trace(Path(folder) / "t.db")
        laps = [f"syncs={lap_operations - 3}", f"period_us={lap_s * 1e6:.0f}", f"ms={2**30}"]
        command = [
            "sh",
            "-c",
            'echo $$; exec "$@"',
            "sh",
            host("host_time"),
            "endless",
            xclbin("vadd_x1"),
            *laps,
        ]
        words = [XFERPROF, "run", "-q", "--keep-last", f"{kept_s}s", "-o", trace.path, "--", *command]
        environment = card_environment(env={"XCL_EMULATION_MODE": "noop"})
        with subprocess.Popen(
            words, env=environment, stdout=subprocess.PIPE, start_new_session=True
        ) as recorder:
            pid = int(recorder.stdout.readline())
            end_s, looks = time.monotonic() + seconds, []
            time.sleep(1.5 * kept_s)
            while time.monotonic() < end_s:
                looks.append(
                    (resident_mb(pid), resident_mb(recorder.pid), folder_mb(Path(f"{trace.path}.journal")))
                )
                time.sleep(0.5)
            os.killpg(recorder.pid, signal.SIGKILL)
        time.sleep(1)
        xferprof("recover", trace.path)
        count, first_ns, last_ns = trace.rows("select count(*), min(start_ns), max(start_ns) from transfers")[
            0
        ]
    third = len(looks) // 3
    early, late = ([max(column) for column in zip(*part)] for part in (looks[:third], looks[-third:]))
    for what, before_mb, after_mb in zip(("The host", "The recorder", "The journal"), early, late):
        print(f"{what}: at most {before_mb:.1f} MB in the first third, and {after_mb:.1f} MB in the last")
        assert after_mb < 1.1 * before_mb + 1
    print(
        f"Of {operations:,} operations, the kill left {count:,} transfers in {(last_ns - first_ns) / 1e9:.2f} s"
    )
    assert abs(last_ns - first_ns - kept_s * 1e9) < 0.02 * kept_s * 1e9


def main(seconds=600, operations=100_000_000):
    if seconds:
        keeping_all(seconds)
    if operations:
        keeping_the_last(operations)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
