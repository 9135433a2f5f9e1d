"""The Python package: what it says of a trace, its notebook form, and its installation."""

import json
import os
import re
import sys
from unittest.mock import ANY

import duckdb
import nbformat
import pytest
from support.browser import Browser
from support.card import (
    BUILD,
    PYTHON,
    ROOT,
    Trace,
    card_environment,
    execute,
    host,
    profile,
    xclbin,
)
from support.card import xferprof as command
from support.emulation import emulation
from support.notebooks import cells, outputs, run_notebook

sys.path.insert(0, str(BUILD / "python"))
import xferprof  # noqa: E402


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    return profile(tmp_path_factory.mktemp("serial"), [host("serial"), xclbin("vadd_x1")])


@pytest.fixture(scope="module")
def pipelined(tmp_path_factory):
    return profile(tmp_path_factory.mktemp("pipelined"), [host("double_buffered"), xclbin("vadd_x1")])


def test_a_part_of_a_trace_has_its_own_overlap(serial, tmp_path):
    first = serial.rows("select start_ns, end_ns from transfers order by id")[0]
    part = xferprof.open(serial.path, start=first.start_ns, end=first.end_ns)
    assert list(part.overlap.transfer_ns) == [first.end_ns - first.start_ns]
    part.export(tmp_path / "part", "parquet")
    assert duckdb.sql(f"select compute_ns from '{tmp_path}/part/overlap.parquet'").fetchall() == [(0,)]
    with pytest.raises(xferprof.Error, match="in one that exists"):
        part.export(tmp_path / "no/part", "parquet")


def test_its_advice_names_arguments_and_no_flags(serial):
    trace = xferprof.open(serial.path)
    said = trace.report("markdown") + repr(trace.whatif(pipeline=2))
    assert "trace.whatif(pipeline=" in said and "async_transfers=True" in said
    assert re.findall(r"--[a-z]+", said) == []


def test_it_gives_the_command_lines_answers(serial, pipelined):
    trace = xferprof.open(serial.path)
    assert repr(trace) == trace.report()
    assert (
        trace.report().partition("Findings")[0]
        == command("report", serial.path).stdout.partition("Findings")[0]
    )
    summary = json.loads(command("report", serial.path, "--format", "json").stdout)
    assert trace.summary() == {**summary, "hints": ANY}
    prediction = trace.whatif(pipeline=2, cus={"vadd": 2})
    printed = command("whatif", serial.path, "--pipeline", 2, "--cus", "vadd=2", "--format", "json").stdout
    assert prediction == {**json.loads(printed), "assumptions": ANY}
    assert prediction.predicted_ns < prediction.measured_ns
    assert trace.buffer(1) == command("buffer", serial.path, 1).stdout
    assert "hidden" in trace.diff(xferprof.open(pipelined.path))
    assert not trace.check("hidden_fraction>=0.5") and trace.check("hidden_fraction<0.5")


def test_views_and_queries_are_frames_or_rows(serial, monkeypatch):
    trace = xferprof.open(serial.path)
    assert trace.transfers.groupby("direction").bytes.sum().to_dict() == {"h2d": 48 << 20, "d2h": 24 << 20}
    assert str(trace.calls.result.dtype) == "Int64"
    assert trace.query("select count(*) as n from runs where kernel = :k", {"k": "vadd"}).n[0] == 24
    first_end = int(trace.runs.end_ns[0])
    assert len(xferprof.open(serial.path, end=first_end).runs) == 1
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert trace.query("select ? + 1 as n, x'00', null", [2]) == [(3, b"\0", None)]


@pytest.mark.parametrize(
    "misuse, words",
    [
        (lambda trace: trace.query("delete from _runs"), "read"),
        (lambda trace: trace.query("selec"), "syntax"),
        (lambda trace: trace.whatif(cus={"nothing": 2}), "nothing"),
        (lambda trace: trace.whatif(pipeline=0), "pipeline"),
        (lambda trace: trace.export(trace.path, "html"), "exists"),
        (lambda trace: xferprof.open(__file__), "not an xferprof trace"),
        (lambda trace: xferprof.record().trace, "no trace yet"),
    ],
)
def test_misuse_is_an_error_that_names_its_cause(serial, misuse, words):
    with pytest.raises(xferprof.Error, match=words):
        misuse(xferprof.open(serial.path))


def test_the_plot_has_a_bar_for_each_operation(serial):
    from matplotlib.figure import Figure

    axes = xferprof.open(serial.path).plot(Figure().subplots())
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        "host to device",
        "vadd_1",
        "device to host",
    ]
    lanes = [round(bar.vertices[:, 1].mean()) for bars in axes.collections for bar in bars.get_paths()]
    assert [lanes.count(lane) for lane in range(3)] == [48, 24, 24]


def test_duckdb_reads_the_parquet_of_many_traces(serial, pipelined, tmp_path):
    for name, run in [("serial", serial), ("pipelined", pipelined)]:
        xferprof.open(run.path).export(tmp_path / name, "parquet")
    moved = duckdb.sql(
        f"select sum(bytes) from read_parquet('{tmp_path}/*/transfers.parquet', filename = true) group by filename"
    )
    assert moved.fetchall() == [(72 << 20,)] * 2
    assert duckdb.sql(f"select count(*), count(name) from '{tmp_path}/*/buffers.parquet'").fetchall() == [
        (9, 2)
    ]


def test_the_example_notebook_in_a_real_kernel_and_a_browser(tmp_path, monkeypatch):
    notebook = run_notebook(nbformat.read(ROOT / "examples/pynq_overlap.ipynb", 4), tmp_path, monkeypatch)
    assert outputs(notebook, "error") == []
    serial, pipelined = Trace(tmp_path / "serial.db"), Trace(tmp_path / "pipelined.db")
    assert (
        serial.value("select overlap_ns from overlap")
        == 0
        < pipelined.value("select overlap_ns from overlap")
    )
    cell = next(cell for cell in notebook.cells if cell.source.startswith("%%xferprof serial"))
    expected = [
        (f"In[{cell.execution_count}]", number)
        for number, line in enumerate(cell.source.splitlines(), 1)
        if ".sync_" in line
    ]
    assert (
        serial.rows("select distinct file, line from calls where role = 'transfer' order by line") == expected
    )

    shown = cell.outputs[0].data
    assert "hidden" in shown["text/plain"]
    (tmp_path / "cell.html").write_text("<meta charset=utf-8>" + shown["text/html"])
    with Browser() as browser:
        page = browser.open(tmp_path / "cell.html")
        page.wait_for("document.body && document.body.dataset.state == 'ready'", in_frame=True)
        assert page.evaluate("document.querySelector('canvas').width", in_frame=True) > 300
        assert page.errors == []


def test_a_cell_that_fails_still_shows_its_trace_and_a_value_is_passed_on(tmp_path, monkeypatch):
    setup = "import os, pynq\noverlay = pynq.Overlay(os.environ['XCLBIN'])\na = pynq.allocate(8)\n%load_ext xferprof"
    notebook = cells(
        setup,
        "%%xferprof\na.sync_to_device()\n1 / 0",
        "%%xferprof --quiet\nfailed = _xferprof\ncount = len(failed.transfers)\ncount",
        "int(_xferprof.processes.exit_status.count()), int(failed.processes.exit_status[0])",
    )
    run_notebook(notebook, tmp_path, monkeypatch)
    assert [output.output_type for output in notebook.cells[1].outputs] == ["display_data", "error"]
    assert notebook.cells[1].outputs[1].ename == "ZeroDivisionError"
    assert notebook.cells[2].outputs[0].data["text/plain"] == "1"
    assert notebook.cells[3].outputs[0].data["text/plain"] == "(0, 1)"


def test_emulation_chosen_in_a_running_kernel_and_stacked_over_timeit(tmp_path, monkeypatch):
    notebook = cells(
        "%load_ext xferprof\n%env XCL_EMULATION_MODE=hw_emu",
        f"import pynq, pynq_alveo\noverlay = pynq.Overlay('{xclbin('emulated')}')\nbuffers = [pynq.allocate(4096) for _ in range(3)]",
        "%%xferprof -o t.db\n%%timeit -n 2 -r 1\npynq_alveo.one_pass(overlay.vadd_1, *buffers, 1)",
        "overlay.device.close()",
    )
    with emulation(tmp_path) as env:
        del env["XCL_EMULATION_MODE"]
        run_notebook(notebook, tmp_path, monkeypatch, env)
    assert outputs(notebook, "error") == []
    trace = Trace(tmp_path / "t.db")
    assert (
        trace.rows("select mode, cu, sim_end_ns > sim_start_ns from runs join devices d on d.id = device_id")
        == [("hw_emu", "vadd_1", 1)] * 2
    )


@pytest.mark.timeout(1800)
def test_a_wheel_built_from_a_git_url_gives_the_module_and_the_command(tmp_path):
    quickly = "--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0"
    execute([PYTHON, "-m", "venv", tmp_path / "venv"])
    pip = [tmp_path / "venv/bin/pip", "--disable-pip-version-check"]
    # With more, the compilers would starve the tests that run beside this one.
    one_job = {**os.environ, "CMAKE_BUILD_PARALLEL_LEVEL": "1"}
    execute([*pip, "wheel", quickly, "-w", tmp_path, f"git+file://{ROOT}"], env=one_job)
    execute([*pip, "install", *tmp_path.glob("xferprof-*.whl")])
    result = execute(
        [tmp_path / "venv/bin/xferprof", "run", "-o", "t.db", "--", host("serial"), xclbin("basic")],
        cwd=tmp_path,
        env=card_environment(),
    )
    assert "hidden" in result.stderr
    script = f"""
import subprocess, xferprof
with xferprof.record() as recording:
    subprocess.run(["{host("serial")}", "{xclbin("basic")}"], check=True)
print(len(recording.trace.runs), len(xferprof.open("t.db").transfers))"""
    assert execute(
        [tmp_path / "venv/bin/python", "-c", script], cwd=tmp_path, env=card_environment()
    ).stdout.split()[-2:] == ["24", "72"]
