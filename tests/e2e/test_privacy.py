"""What is shared leaks nothing and runs nothing."""

import base64
import csv
import io
import re
import signal
import sqlite3
import sys
import tarfile
import zlib
from contextlib import closing
from pathlib import Path

import pyarrow.parquet
import pytest
from support.card import BUILD, ROOT, Trace, card_environment, host, profile, run_python, xclbin
from support.card import xferprof as command
from support.samples import sample

sys.path.insert(0, str(BUILD / "python"))
import xferprof  # noqa: E402

BOOT = "0b5e55ed-1111-2222-3333-444455556666"
PRIVATE = ["SECRET", "lab-node7", BOOT, "alice"]
WITH_A_SECRET = ["sh", "-c", '"$1" "$2"; sh -c : SECRET', "SECRET", host("serial"), xclbin("vadd_x1")]


def leaks(contents):
    packed = re.findall(rb'id="blob\d+" type="text/plain">([^<]*)', contents)
    contents += b"".join(zlib.decompress(base64.b64decode(blob)) for blob in packed)
    return [word for word in PRIVATE if word.encode() in contents]


def test_no_argument_of_any_process_is_recorded():
    killing = [*WITH_A_SECRET[:2], WITH_A_SECRET[2] + "; kill -KILL $PPID", *WITH_A_SECRET[3:]]
    command("run", "-o", "t.db", *killing, status=-signal.SIGKILL, env=card_environment())
    assert not leaks(b"".join(path.read_bytes() for path in Path("t.db.journal").iterdir()))
    command("recover", "t.db")
    assert not leaks(Path("t.db").read_bytes())
    assert set(Trace("t.db").column("select command from processes")) == {"sh", str(host("serial"))}


def test_arguments_are_kept_on_request(tmp_path):
    trace = profile(tmp_path, WITH_A_SECRET, options=["-q", "--keep-arguments"])
    assert f"{host('serial')} {xclbin('vadd_x1')}" in trace.column("select command from processes")
    assert "SECRET" in trace.value("select value from trace_info where key = 'command'")


@pytest.mark.parametrize("keep", [False, True])
def test_python_records_arguments_only_on_request(keep, tmp_path):
    script = f"""
        import xferprof
        with xferprof.record("trace.db", keep_arguments={keep}), xferprof.range("work"):
            pass
    """
    assert (
        b"script.py" in str(run_python(tmp_path, script).rows("select * from processes, trace_info")).encode()
    ) == keep


def test_the_recorded_home_is_hidden_wherever_the_page_is_made(tmp_path):
    script = """
        import xferprof
        with xferprof.record("trace.db"), xferprof.range("/scratch/alice/data"):
            pass
    """
    trace = run_python(tmp_path, script, env={"HOME": "/scratch/alice"})
    command("export", trace.path, "--format", "csv", "-o", "csv", "--range", "/scratch/alice/data")
    assert "~/data" in Path("csv/ranges.csv").read_text()
    assert not leaks(b"".join(path.read_bytes() for path in Path("csv").iterdir()))


@pytest.fixture
def telling(tmp_path):
    """A trace of the first release, with private words wherever a text can be."""
    with tarfile.open(ROOT / "tests/formats/1.tar.xz") as archive:
        archive.extractall(tmp_path)
    with closing(sqlite3.connect("trace.db", isolation_level=None)) as database:
        database.executescript(f"""
            update _texts set text = 'lab-node7.example.org' where id in (select host from _processes);
            update _texts set text = '/home/alice/host' || id || ' --token SECRET' where id in (select command from _processes);
            update _texts set text = '/nfs/home/alice/src/' || id || '.cpp' where id in (select file from _sites);
            update _texts set text = 'on_lab-node7 ' || id where id in (select name from _ranges);
            update _info set value = 'lab-node7.example.org' where key = 'host';
            update _info set value = './job SECRET' where key = 'command';
            update _info set value = '{BOOT}' where key = 'boot_id';
            insert into _diagnostics values (1, 'note', 1, '`./job SECRET` ran in /home/alice, on lab-node7, {BOOT}');
        """)
    return Path("trace.db").rename("lab-node7.db")


def test_no_page_or_export_says_whose_trace_it_is(telling):
    assert leaks(telling.read_bytes()) == PRIVATE
    command("view", telling, "-o", "page")
    for kind in ("perfetto", "chrome", "vcd", "csv"):
        command("export", telling, "--format", kind, "-o", kind)
    trace = xferprof.open(telling)
    trace.export("html", "html")
    trace.export("parquet", "parquet")
    shared = {name: Path(name).read_bytes() for name in ("page", "html", "perfetto", "chrome", "vcd")}
    shared.update({path: path.read_bytes() for path in Path("csv").iterdir()})
    for path in Path("parquet").iterdir():
        shared[path] = str(pyarrow.parquet.read_table(path).to_pylist()).encode()
    shared["notebook"] = (trace._repr_html_() + repr(trace) + trace.html()).encode()
    assert {name: leaks(contents) for name, contents in shared.items() if leaks(contents)} == {}

    processes = list(csv.DictReader(io.StringIO(Path("csv/processes.csv").read_text())))
    assert {row["host"] for row in processes} == {""}
    assert all(re.fullmatch(r"~/host\d+", row["command"]) for row in processes)
    assert "`./job` ran in ~, on HOST, BOOT" in Path("csv/diagnostics.csv").read_text()
    assert "~/src/" in Path("csv/calls.csv").read_text()
    # The owner's own questions still get the whole answer.
    assert set(trace.processes.host) == {"lab-node7.example.org"}


def test_a_host_that_is_called_as_a_kernel_is_does_not_rename_it(telling):
    with closing(sqlite3.connect(telling, isolation_level=None)) as database:
        database.execute("update _info set value = 'vadd' where key = 'host'")
    command("export", telling, "--format", "csv", "-o", "csv")
    assert ",vadd_1," in Path("csv/runs.csv").read_text()


def test_a_querys_csv_keeps_names_as_text_and_numbers_as_numbers(tmp_path):
    sql = "select '=1+1' as \"@a\", '+b', '-c', char(9) || 'd', -1, -0.5, 'e=f'"
    header, row = csv.reader(
        io.StringIO(command("query", sample("empty", tmp_path), sql, "--format", "csv").stdout)
    )
    assert header[0] == "'@a"
    assert row == ["'=1+1", "'+b", "'-c", "'\td", "-1", "-0.5", "e=f"]
