"""Records a few lines of PYNQ on the modelled Zynq of tests/hosts/zynq_board.py."""

import json
import textwrap

from support.card import PYTHON, WITH_PACKAGE, profile, run_python

START = """\
import asyncio, json, time, numpy, pynq, zynq_board
from pynq import MMIO, DefaultIP, allocate
from zynq_board import *
board = open_board({on_xrt})
"""


def on_board(folder, work, earlier="", late=False, on_xrt=False):
    """With `late`, the recording begins after `earlier`. The trace's `modelled` is what the model did, on its clock."""
    start, work = START.format(on_xrt=on_xrt) + textwrap.dedent(earlier), textwrap.dedent(work)
    if late:
        work = 'import xferprof\nwith xferprof.record("trace.db"):\n' + textwrap.indent(work, "    ")
    source = f"{start}\n{work}\nprint(json.dumps(truth))\n"
    (folder / "script.py").write_text(source)
    run = run_python(folder, source) if late else profile(folder, [PYTHON, "script.py"], env=WITH_PACKAGE)
    zero_ns = run.zero_ns()
    run.modelled = [
        (name, start_ns - zero_ns, end_ns - zero_ns)
        for name, start_ns, end_ns in json.loads(run.stdout.splitlines()[-1])
    ]
    run.line_of = lambda text: next(
        number for number, line in enumerate(source.splitlines(), 1) if text in line
    )
    return run


def assert_covers(rows, modelled, lateness_ns=0):
    """Each row began before the model's work, and the range of its end holds the true one."""
    assert len(rows) == len(modelled) > 0
    for row, (_, start_ns, end_ns) in zip(rows, modelled):
        assert row.status == "ok" and row.start_ns <= start_ns
        assert row.end_ns - row.end_error_ns - lateness_ns <= end_ns <= row.end_ns + row.end_error_ns
