"""Runs xferprof and host programs on the software card, and reads the card's log of true times.

run = profile(tmp_path, [host("xrt_loops"), "serial", xclbin("basic")], MBPS=500)
run.rows("select count(*) as n from runs"); run.truth.hidden_fraction()
"""

import os
import sqlite3
import subprocess
import sys
import textwrap
from collections import Counter, namedtuple
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).parents[2]
REAL_DATA = Path(os.environ.get("XFERPROF_SHARED", ROOT.parent / "shared")) / "data"
BUILD = Path(os.environ.get("XFERPROF_BUILD", ROOT / "build"))
XFERPROF = BUILD / "bin/xferprof"
CARD = BUILD / "card"
PYTHON = sys.executable
WITH_PACKAGE = {"PYTHONPATH": f"{BUILD}/python:{ROOT}/tests/hosts"}

TrueInterval = namedtuple("TrueInterval", "what pid card where start_ns end_ns bytes")


def host(name):
    return BUILD / "hosts" / name


def python_host(name):
    return [PYTHON, ROOT / "tests/hosts" / name]


def xclbin(name):
    return CARD / f"{name}.xclbin"


def card_environment(log=None, env=None, **settings):
    """Settings are the card's, without their CARD_ prefix. OpenCL finds XRT unless `env` says otherwise."""
    variables = {**os.environ, "XILINX_XRT": CARD, "OCL_ICD_VENDORS": CARD / "icd", **(env or {})}
    variables.update({f"CARD_{name}": value for name, value in settings.items()})
    if "LD_PRELOAD" in os.environ and "LD_PRELOAD" in (env or {}):
        variables["LD_PRELOAD"] = f"{os.environ['LD_PRELOAD']}:{env['LD_PRELOAD']}"
    if log:
        variables["CARD_LOG"] = log
    return {name: str(value) for name, value in variables.items()}


def pocl(device="pthread"):
    """For `env`: OpenCL finds PoCL."""
    return {
        "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd",
        "POCL_DEVICES": device,
        "POCL_CACHE_DIR": BUILD / "pocl_cache",
    }


def execute(command, status=0, **options):
    """Runs a command in a session of its own, and checks its exit status unless that is None."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
        check=False,
        **options,
    )
    assert status is None or result.returncode == status, (
        f"status {result.returncode}\n{result.stdout}\n{result.stderr}"
    )
    return result


def xferprof(*arguments, status=0, **options):
    return execute([XFERPROF, *arguments], status, **options)


def union(intervals):
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged


def length(intervals):
    return sum(end - start for start, end in union(intervals))


class Truth:
    """The card's own log, on CLOCK_MONOTONIC."""

    def __init__(self, path):
        lines = Path(path).read_text().splitlines() if Path(path).exists() else []
        self.intervals = [
            TrueInterval(what, int(pid), int(card), where, *map(int, rest))
            for what, pid, card, where, *rest in map(str.split, lines)
        ]

    def of(self, *whats):
        return [interval for interval in self.intervals if interval.what in whats]

    def moved(self):
        return Counter((entry.what, entry.where, entry.bytes) for entry in self.of("h2d", "d2h"))

    def span_ns(self):
        return max(entry.end_ns for entry in self.intervals) - min(entry.start_ns for entry in self.intervals)

    def hidden_fraction(self):
        transfers = [(entry.start_ns, entry.end_ns) for entry in self.of("h2d", "d2h")]
        runs = [(entry.start_ns, entry.end_ns) for entry in self.of("run")]
        return (length(transfers) + length(runs) - length(transfers + runs)) / length(transfers)


class Trace:
    """A trace, read with Python's own SQLite."""

    def __init__(self, path):
        self.path = Path(path)

    def rows(self, sql, *parameters):
        with closing(sqlite3.connect(f"file:{self.path}?mode=ro", uri=True)) as database:
            cursor = database.execute(sql, parameters)
            row_type = namedtuple("Row", [column[0] for column in cursor.description], rename=True)
            return [row_type(*row) for row in cursor]

    def column(self, sql, *parameters):
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql, *parameters):
        (only,) = self.column(sql, *parameters)
        return only

    def zero_ns(self):
        return int(self.value("select value from trace_info where key = 'clock_zero_ns'"))

    def diagnostics(self):
        return {row.kind: row for row in self.rows("select * from diagnostics")}

    def moved(self):
        return Counter(
            map(
                tuple,
                self.rows(
                    "select direction, bank, bytes from transfers where status = 'ok' and kind = 'dma'"
                ),
            )
        )


class Profiled(Trace):
    def __init__(self, path, result, truth):
        super().__init__(path)
        self.stdout, self.stderr, self.status, self.truth = (
            result.stdout,
            result.stderr,
            result.returncode,
            truth,
        )


def profile(folder, command, options=("--quiet",), status=0, env=None, name="trace", **settings):
    """Records a command with `xferprof run`, in `folder`."""
    trace, log = Path(folder) / f"{name}.db", Path(folder) / f"{name}.log"
    result = xferprof(
        "run",
        *options,
        "-o",
        trace,
        "--",
        *command,
        status=status,
        cwd=folder,
        env=card_environment(log, env, **settings),
    )
    return Profiled(trace, result, Truth(log))


def with_xbutil(folder, answer):
    """For `env`: PYNQ asks xbutil for XRT's version, and Debian's xbutil is broken. This one prints `answer`."""
    program = Path(folder) / "xbutil"
    program.write_text(f"#!/bin/sh\necho '{answer}'")
    program.chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def run_python(folder, script, status=0, env=None, **settings):
    """Runs Python source in which `import xferprof` finds the build's package. Its trace is folder/trace.db."""
    path, log = Path(folder) / "script.py", Path(folder) / "trace.log"
    path.write_text(textwrap.dedent(script))
    result = execute(
        [PYTHON, path],
        status,
        cwd=folder,
        env=card_environment(log, {**WITH_PACKAGE, **(env or {})}, **settings),
    )
    return Profiled(Path(folder) / "trace.db", result, Truth(log))
