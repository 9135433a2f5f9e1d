"""No work is lost: what --force may replace, writes that are cut off, and traces as other tools leave them."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.card import BUILD, XFERPROF, card_environment, execute, host, profile, xclbin
from support.card import xferprof as command
from support.samples import rows, sample, synthetic

sys.path.insert(0, str(BUILD / "python"))
import xferprof  # noqa: E402

VENDOR_FILE = (
    "HEADER\nVTF File Version,1.1\nPID,7\nSTRUCTURE\nMAPPING\nEVENTS\n"
    "1,0,0.100001,4,WRITE_BUFFER,64,0x0,1,0x7f\n2,1,0.200001,4,WRITE_BUFFER\nDEPENDENCIES\n"
)
WRITERS = {
    "run": ["run", "-o", "out", "--force", "true"],
    "whatif": ["whatif", "a.db", "--pipeline", "2", "-o", "out", "--force"],
    "merge": ["merge", "a.db", "b.db", "-o", "out", "--force"],
    "import": ["import", "opencl_trace.csv", "-o", "out", "--force"],
    "view": ["view", "a.db", "-o", "out", "--force"],
    **{
        kind: ["export", "a.db", "--format", kind, "-o", "out", "--force"]
        for kind in ("perfetto", "chrome", "vcd", "csv")
    },
}
# Each is the start of a file that has one of our formats, but is someone's work.
OTHER_FILES = [
    b"int main() {}\n",
    b"\n// begins as a protobuf does\n",
    b"<!DOCTYPE html>\n<title>Thesis</title>",
    b"$version\n xsim $end\n",
    b'{\n "schemaVersion": 1, "traceEvents": []}',
    b"id,price\n1,2\n",
    b"SQLite format 3\0" + bytes(200),
]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    return [profile(folder, [host("serial"), xclbin("vadd_x1")], name=name).path for name in "ab"]


@pytest.fixture
def inputs(recorded, tmp_path):
    for path in recorded:
        shutil.copy(path, tmp_path)
    (tmp_path / "opencl_trace.csv").write_text(VENDOR_FILE)


def files_here():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def count_runs(trace):
    return json.loads(command("query", trace, "select count(*) n from runs", "--format", "json").stdout)[0][
        "n"
    ]


@pytest.mark.parametrize("writer", WRITERS)
def test_force_replaces_only_its_own_kind_or_nothing(writer, inputs):
    command(*WRITERS[writer])
    command(*WRITERS[writer])
    target = Path("out/runs.csv" if writer == "csv" else "out")
    target.write_bytes(b"")
    command(*WRITERS[writer])
    assert target.stat().st_size > 0
    a_trace = [Path("b.db").read_bytes()] if WRITERS[writer][0] in ("view", "export") else []
    for contents in OTHER_FILES + a_trace:
        target.write_bytes(contents)
        before = files_here()
        assert "not even --force" in command(*WRITERS[writer], status=2).stderr
        assert files_here() == before


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("writer", ["whatif", "merge", "view", "chrome"])
def test_force_never_replaces_an_input(writer, link, inputs):
    link("a.db", "out")
    before = files_here()
    assert "is an input" in command(*WRITERS[writer], status=2).stderr
    assert files_here() == before and os.path.samefile("a.db", "out")


def test_python_keeps_the_same_rules(inputs):
    trace = xferprof.open("a.db")
    os.mkdir("folder")
    for name in ("notes", "folder/runs.parquet"):
        Path(name).write_text("precious")
    before = files_here()
    for write in (
        lambda: trace.whatif(pipeline=2, output="a.db", force=True),
        lambda: trace.whatif(pipeline=2, output="notes", force=True),
        lambda: trace.export("a.db", "html", force=True),
        lambda: trace.export("notes", "html", force=True),
        lambda: trace.export("folder", "parquet", force=True),
        lambda: xferprof.record("notes", force=True).start(),
    ):
        with pytest.raises(xferprof.Error, match="is an input|not even --force"):
            write()
    assert files_here() == before
    for kind in ("html", "parquet", "html", "parquet"):
        trace.export(kind, kind, force=True)


@pytest.mark.parametrize("writer", [name for name in WRITERS if name != "run"])
def test_a_file_size_limit_is_named_and_leaves_nothing(writer, inputs):
    before = files_here()
    limit = resource.RLIMIT_FSIZE, (500, 500)
    result = command(*WRITERS[writer], status=2, preexec_fn=lambda: resource.setrlimit(*limit))
    assert "File too large" in result.stderr
    assert files_here() == before


@pytest.mark.parametrize(("writer", "number"), [("view", signal.SIGINT), ("csv", signal.SIGTERM)])
def test_an_interrupted_writer_says_so_and_leaves_nothing(writer, number, tmp_path):
    synthetic(100_000, tmp_path).rename("a.db")
    process = subprocess.Popen(
        [XFERPROF, *WRITERS[writer]],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    # It moves on only in short steps, so that it cannot finish while this process is kept waiting.
    while not list(tmp_path.rglob("*.partial-*")):
        assert process.poll() is None
        process.send_signal(signal.SIGCONT)
        time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    assert "interrupted" in process.communicate()[1]
    assert process.returncode == -number
    assert os.listdir() == ["a.db"]


@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_the_host_inherits_the_signals_that_it_would_have(disposition):
    def dispose():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXFSZ):
            signal.signal(number, disposition)

    show = ["grep", "^Sig[IBC]", "/proc/self/status"]
    assert command("run", "-q", *show, preexec_fn=dispose).stdout == execute(show, preexec_fn=dispose).stdout


@pytest.mark.parametrize("with_log", [False, True])
def test_a_trace_in_wal_mode_is_read_and_left_as_it_is(with_log, tmp_path):
    source, folder = sample("awkward", tmp_path), tmp_path / "odd ?#%41 name"
    folder.mkdir()
    with closing(sqlite3.connect(source, isolation_level=None)) as database:
        database.execute("pragma journal_mode = wal")
        database.execute("delete from _runs where id = (select max(id) from _runs)")
        if with_log:
            shutil.copy(source, folder / "t.db")
            shutil.copy(f"{source}-wal", folder / "t.db-wal")
    if not with_log:
        shutil.copy(source, folder / "t.db")
    os.symlink(folder / "t.db", "link.db")
    before = files_here()
    for mode in (0o555, 0o755):
        folder.chmod(mode)
        assert count_runs(folder / "t.db") == count_runs("link.db") == 2
        command("report", folder / "t.db")
        assert files_here() == before
    # SQLite would apply the old log to a new trace of that name.
    command("run", "--force", "-o", "t.db", "true", cwd=folder)
    assert rows(folder / "t.db", "select command from processes") == [("true",)]


@pytest.mark.parametrize("kept", [slice(-1), slice(-100), slice(-4096), slice(5000), slice(50)], ids=str)
def test_a_trace_that_was_cut_short_is_damaged(kept, inputs):
    Path("a.db").write_bytes(Path("a.db").read_bytes()[kept])
    for words in (["report", "a.db"], WRITERS["csv"], WRITERS["merge"]):
        assert "a.db is damaged" in command(*words, status=2).stderr


def test_a_later_journal_is_read_in_place_of_an_earlier_trace(inputs):
    # The shell outlives the recorder, which it kills, and execute() waits for the shell's output to close.
    script = '"$@"; "$@"; kill -KILL $PPID'
    program = ["sh", "-c", script, "sh", host("serial"), xclbin("vadd_x1")]
    command("run", "--force", "-o", "a.db", *program, status=-signal.SIGKILL, env=card_environment())
    assert count_runs("a.db") == 2 * rows(Path("a.db"), "select count(*) from runs")[0][0]
    assert "snapshot" in command("query", "a.db", "select kind from diagnostics").stdout
    assert "unfinished" in command("whatif", "b.db", "-o", "a.db", "--force", status=2).stderr
    assert "removed with" in command("recover", "a.db", "-o", "a.db.journal/t.db", status=2).stderr
    os.truncate("a.db.journal/session", 100)
    assert "a.db.journal holds an unfinished recording" in command("report", "a.db", status=2).stderr
