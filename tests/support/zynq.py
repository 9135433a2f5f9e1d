"""Records a few lines of PYNQ on the modelled Zynq of tests/hosts/zynq_board.py."""

import json
import textwrap
from pathlib import Path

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


def assert_is_of_pynq_host(trace, printed):
    """Of tests/platforms/pynq_host.py."""
    # qemu is a child that gets no profiler; its guest does.
    assert (
        trace.column("select message from diagnostics where severity <> 'info' and message not like '%qemu%'")
        == []
    )
    assert trace.column("select shared_memory from devices") == [1]
    assert trace.rows(
        "select kind, direction, name, t.bytes, count(*) from transfers t join buffers b on b.id = buffer_id group by 1, 2"
    ) == [
        ("cache", "d2h", "scores", 8192, 3),
        ("cache", "h2d", "samples", 16384, 3),
        ("stream", "d2h", "scores", 4096, 3),
        ("stream", "h2d", "samples", 16384, 3),
    ]
    arguments = trace.rows("select a.name, b.name from run_args a join buffers b on b.id = buffer_id")
    assert arguments == [("data", "samples")] * 3
    zero_ns = trace.zero_ns()
    runs = [
        (name, start - zero_ns, end - zero_ns) for name, start, end in printed["modelled"] if name == "idma"
    ]
    assert_covers(trace.rows("select * from runs order by id"), runs)
    files = trace.column("select distinct file from calls where role in ('start', 'transfer')")
    assert [Path(file).name for file in files] == ["pynq_host.py"]
