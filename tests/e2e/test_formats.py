"""Traces and journals of every released format still open, whole.

Each archive in tests/formats has a journal whose recorder was killed, the trace that its release made of it, and the
software card's log. The hosts were XRT, OpenCL and PYNQ loops, and one with regions that is not in the log.
"""

import json
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing

import pytest
from support.card import ROOT, Truth, host, profile, xclbin, xferprof

ARCHIVES = sorted((ROOT / "tests/formats").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def released(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "released")
    return tmp_path / "released"


def views_of(path):
    with closing(sqlite3.connect(path)) as database:
        names = [name for (name,) in database.execute("select name from sqlite_master where type = 'view'")]
        return {name: [row[1] for row in database.execute(f"pragma table_info({name})")] for name in names}


@pytest.mark.parametrize("name", ["trace.db", "cut.db"], ids=["trace", "journal"])
def test_everything_that_the_card_logged_is_there(released, name):
    if name == "cut.db":
        xferprof("recover", released / name)

    def query(sql):
        return json.loads(xferprof("query", released / name, sql, "--format", "json").stdout)

    truth = Truth(released / "card.log")
    logged = f"join processes p on p.id = process_id where pid in {tuple({entry.pid for entry in truth.intervals})}"
    moved = query(f"select direction, bank, bytes from transfers {logged}")
    assert Counter(tuple(row.values()) for row in moved) == truth.moved()
    runs = query(f"select api from runs {logged} and status = 'ok'")
    assert len(runs) == len(truth.of("run"))
    assert {run["api"] for run in runs} == {"xrt", "opencl", "pynq"}
    assert query("select count(*) as n from ranges where name = 'inner'") == [{"n": 3}]
    assert "vadd_1" in xferprof("report", released / name).stdout
    xferprof("view", released / name, "-o", released / "page.html")


@pytest.mark.parametrize("part", [[], ["--phase", "2"]], ids=["whole", "phase"])
def test_a_released_trace_has_the_views_that_todays_of_the_same_journal_has(released, part):
    xferprof("recover", released / "cut.db")
    before = (released / "trace.db").read_bytes()

    def query(name, sql):
        return json.loads(xferprof("query", released / name, sql, "--format", "json", *part).stdout)

    for sql in (
        "select id, iteration_id, range_id, duration_ns from transfers",
        "select phase_id, number from iterations",
        "select id, name, iterations from phases",
    ):
        assert query("trace.db", sql) == query("cut.db", sql), sql
    sums = """select (select total(end_ns - start_ns) from device_states where computing and uploading + downloading)
                = (select total(overlap_ns) from overlap) as states,
              (select total(overlap_ns) from transfers) >= (select total(overlap_ns) from overlap) as transfers"""
    assert query("trace.db", sums) == [{"states": 1, "transfers": 1}]
    if not part:
        for view in ("iterations", "device_states", "device_idle", "critical_path"):
            assert query("trace.db", f"select * from {view}"), view
    assert (released / "trace.db").read_bytes() == before


def test_todays_views_begin_with_the_released_columns(released, tmp_path):
    today = views_of(profile(tmp_path, [host("serial"), xclbin("vadd_x1")]).path)
    for view, columns in views_of(released / "trace.db").items():
        assert today[view][: len(columns)] == columns


def test_todays_format_has_its_archive(tmp_path):
    trace = profile(tmp_path, [host("serial"), xclbin("vadd_x1")])
    assert f"{trace.value('pragma user_version')}.tar.xz" in [path.name for path in ARCHIVES]
