"""%xferprof and %%xferprof, as a notebook's user meets them, in a real kernel."""

import json

import nbformat
import pytest
from support.card import ROOT, Trace, xferprof
from support.notebooks import ON_MODELLED_ZYNQ, cells, outputs, run_notebook

SETUP = """\
import pynq, xferprof
%load_ext xferprof
dma = pynq.Overlay("axi_dma_0.bit").axi_dma_0
data = {"in": pynq.allocate(64)}
def send(count=1):
    for _ in range(count):
        dma.sendchannel.transfer(data["in"])
        dma.sendchannel.wait()
    return count"""
SENT = "select count(*) from transfers where kind = 'stream'"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run_cells(*sources):
        return run_notebook(cells(SETUP, *sources), tmp_path, monkeypatch, ON_MODELLED_ZYNQ).cells[1:]

    return run_cells


def kinds(cell):
    return [output.output_type for output in cell.outputs]


def test_the_line_magic_records_a_statement(run, tmp_path):
    shown, assigned, in_function = run(
        "pass\n%xferprof -o 'a b.db' data['in'].flush(); send(len({1, 2}))",
        "result = %xferprof --quiet send(3)\nresult, len(_xferprof.query('select 1 from transfers'))",
        "def local(count):\n    %xferprof --quiet -o local.db send(count)\nlocal(4)",
    )
    assert kinds(shown) == ["display_data", "execute_result"] and shown.outputs[1].data["text/plain"] == "2"
    trace = Trace(tmp_path / "a b.db")
    assert trace.value(SENT) == 2 and trace.column("select name from buffers") == ["data['in']"]
    assert trace.rows("select file, line from calls order by id limit 1") == [("In[2]", 2)]
    assert assigned.outputs[0].data["text/plain"] == "(3, 6)"
    assert kinds(in_function) == [] and Trace(tmp_path / "local.db").value(SENT) == 4


def test_a_cell_replaces_its_own_trace_and_no_other(run, tmp_path):
    *_, other = run(
        "%%xferprof -o own.db --quiet\nsend(1);",
        "%%xferprof -o own.db --quiet\nsend(2);",
        "with xferprof.record('other.db'):\n    send(3)",
        "%%xferprof -o other.db --quiet\nsend(4);",
    )
    assert Trace(tmp_path / "own.db").value(SENT) == 2 and Trace(tmp_path / "other.db").value(SENT) == 3
    (message,) = other.outputs[0].traceback
    assert "other.db" in message and "--force" in message


def test_a_mistake_is_answered_without_our_code(run):
    *usage, query, folder, own = run(
        "%xferprof",
        "%%xferprof\nsend(",
        "%xferprof --quite send()",
        "%%xferprof -o 'open\nsend()",
        "%%xferprof trace.db\nsend()",
        "%%xferprof --quiet\nsend()\nfirst = 1",
        "_xferprof.query('selct 1')",
        "%%xferprof -o nowhere/t.db\nsend()",
        "%%xferprof --quiet\nsend('many')",
    )
    for cell in usage[:-1]:
        assert kinds(cell) == ["stream"] and cell.outputs[0].text.startswith("UsageError: ")
    assert [len(cell.outputs[0].traceback) for cell in (query, folder)] == [1, 1]
    assert own.outputs[0].ename == "TypeError" and "_magic.py" not in "".join(own.outputs[0].traceback)


def test_the_zynq_example_can_be_run_twice(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "examples/zynq_dma.ipynb", 4)
    notebook.cells += cells(*(cell.source for cell in notebook.cells if cell.source.startswith("%%"))).cells
    run_notebook(notebook, tmp_path, monkeypatch, ON_MODELLED_ZYNQ)
    assert outputs(notebook, "error") == []
    assert [Trace(tmp_path / f"dma_{name}.db").value(SENT) for name in ("serial", "doubled")] == [80, 80]


def test_a_cells_own_function_is_its_hot_spot(run, tmp_path):
    run(
        "import time\ndef pack():\n    end = time.thread_time() + 0.1\n    while time.thread_time() < end: pass",
        "%%xferprof --quiet -o cell.db\nfor _ in range(5):\n    send()\n    pack()",
    )
    spots = json.loads(xferprof("report", tmp_path / "cell.db", "--format", "json").stdout)["hot_spots"]
    assert (spots[0]["function"], spots[0]["file"]) == ("pack", "In[2]")
