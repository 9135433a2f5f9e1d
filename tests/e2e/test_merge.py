"""Merging the traces of a real MPI job's ranks."""

import sqlite3
from contextlib import closing

import pytest
from support.card import XFERPROF, Trace, Truth, card_environment, execute, host, profile, xclbin, xferprof

RUN_ENDS = "select p.rank, r.end_ns from runs r join processes p on p.id = r.process_id order by p.rank, r.id"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"]
    rank = [
        XFERPROF,
        "run",
        "--quiet",
        "-o",
        "trace.%r.db",
        "--",
        host("mpi_ranks"),
        "straggler",
        xclbin("vadd_x1"),
    ]
    execute(launcher + rank, cwd=folder, env=card_environment(folder / "card.log", COUNT=2))
    return folder


def test_ranks_of_one_machine_keep_their_exact_times(job):
    ranks = [Trace(job / f"trace.{rank}.db") for rank in (0, 1)]
    assert "line up exactly" in xferprof("merge", *(rank.path for rank in ranks), "-o", job / "job.db").stderr
    merged = Trace(job / "job.db")
    assert merged.moved() == Truth(job / "card.log").moved()
    assert merged.value("select count(*) from devices") == 2
    assert [(r, end + merged.zero_ns()) for r, end in merged.rows(RUN_ENDS)] == [
        (r, end + rank.zero_ns()) for rank in ranks for r, end in rank.rows(RUN_ENDS)
    ]


def test_collectives_place_a_rank_of_another_machine_within_the_stated_error(job, tmp_path):
    first, second = Trace(job / "trace.0.db"), Trace(job / "trace.1.db")
    moved = tmp_path / "moved.db"
    moved.write_bytes(second.path.read_bytes())
    with closing(sqlite3.connect(moved)) as database, database:
        database.execute("update _info set value = 'another machine' where key = 'boot_id'")
        database.execute(
            "update _info set value = value + 5000000000 where key in ('epoch', 'clock_zero_ns')"
        )
    assert "MPI collectives place" in xferprof("merge", first.path, moved, "-o", tmp_path / "job.db").stderr
    merged = Trace(tmp_path / "job.db")
    error_ns = int(merged.value("select value from trace_info where key = 'clock_error_ns'"))
    assert (
        abs(
            merged.rows(RUN_ENDS)[-1].end_ns
            + merged.zero_ns()
            - second.rows(RUN_ENDS)[-1].end_ns
            - second.zero_ns()
        )
        <= error_ns
        < 1e9
    )


def test_two_programs_on_one_card_are_one_device(tmp_path):
    command = [host("xrt_loops"), "serial", xclbin("vadd_x1"), "iterations=2"]
    paths = [profile(tmp_path, command, name=name).path for name in "ab"]
    xferprof("merge", *paths, "-o", tmp_path / "both.db")
    counts = Trace(tmp_path / "both.db").rows(
        "select count(distinct device_id), count(distinct cu_id), count(*) from runs"
    )
    assert counts == [(1, 1, 4)]
    assert (
        "same recording"
        in xferprof("merge", paths[0], tmp_path / "both.db", "-o", tmp_path / "x.db", status=2).stderr
    )
    assert "is an input" in xferprof("merge", *paths, "-o", paths[0], "--force", status=2).stderr
