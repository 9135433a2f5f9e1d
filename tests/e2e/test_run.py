"""`xferprof run` as a launcher: its options, its bad input, and hosts that misbehave."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from support.card import (
    BUILD,
    ROOT,
    XFERPROF,
    Trace,
    card_environment,
    execute,
    host,
    profile,
    xclbin,
    xferprof,
)

QUICK = {"MBPS": 0, "NS_PER_ELEMENT": 0, "DISPATCH_US": 0}


def misbehaving(scenario, *options):
    return [host("misbehaving"), scenario, xclbin("basic"), "elements=1024", *options]


def assert_one_line(result, *words):
    assert result.stderr.count("\n") == 1
    assert all(word in result.stderr for word in words), result.stderr


def test_it_speaks_on_stderr_and_picks_free_names(tmp_path):
    for name in ["xferprof.db", "xferprof.2.db"]:
        result = xferprof("run", host("serial"), xclbin("basic"), cwd=tmp_path, env=card_environment())
        assert result.stdout == "results are right\n"
        assert "hidden" in result.stderr and f"xferprof view {name}" in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["xferprof.2.db", "xferprof.db"]


@pytest.mark.parametrize("dashes", [["--"], []])
def test_arguments_input_and_status_pass_through(tmp_path, dashes):
    words = ["--", "-o", "[a,b]", "", "--help"]
    result = xferprof(
        "run",
        *dashes,
        "sh",
        "-c",
        'cat; printf "<%s>" "$@"; exit 42',
        "sh",
        *words,
        input="in",
        status=42,
        cwd=tmp_path,
    )
    assert result.stdout == "in" + "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--", "./missing"], ["./missing", "No such file"]),
        (["--", "no-such-program"], ["no-such-program", "PATH"]),
        (["--", "/etc/passwd"], ["Permission denied"]),
        (["--"], ["no program"]),
        (["--bogus", "--", "true"], ["--bogus"]),
        (["-o", "no/folder/t.db", "--", "true"], ["no/folder/t.db"]),
        (["-o", "t.%r.db", "--", "true"], ["%r", "mpirun"]),
        (["--duration", "5", "--", "true"], ["5"]),
        (["--max-size", "1", "--", "true"], ["--max-size"]),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, arguments, words):
    assert_one_line(xferprof("run", *arguments, status=2, cwd=tmp_path), *words)
    assert os.listdir(tmp_path) == []


def test_nothing_is_overwritten_without_force(tmp_path):
    xferprof("run", "-o", "t.db", "--", "echo", cwd=tmp_path)
    precious = (tmp_path / "t.db").read_bytes()
    assert_one_line(
        xferprof("run", "-o", "t.db", "--", "touch", "ran", status=2, cwd=tmp_path), "t.db", "--force"
    )
    xferprof("run", "--force", "-o", "t.db", "--", "./missing", status=2, cwd=tmp_path)
    assert os.listdir(tmp_path) == ["t.db"] and (tmp_path / "t.db").read_bytes() == precious
    xferprof("run", "--force", "-o", "t.db", "--", "true", cwd=tmp_path)
    assert Trace(tmp_path / "t.db").column("select command from processes") == ["true"]


@pytest.mark.parametrize(
    "command, reason",
    [
        (["true"], "no process loaded XRT"),
        (["env", "-u", "LD_PRELOAD", *misbehaving("teardown")], "LD_PRELOAD"),
        (["/sbin/ldconfig", "--version"], "statically"),
        (misbehaving("endless", "iterations=0"), "moved no data"),
    ],
)
def test_an_empty_trace_says_why(tmp_path, command, reason):
    run = profile(tmp_path, command)
    assert reason in run.stderr
    assert reason in xferprof("report", run.path).stdout.replace("\n", " ")


@pytest.mark.parametrize(
    "ending, status",
    [
        ("how=0", 7),
        ("how=1", 7),
        *[
            (f"signal={int(number)}", 128 + number)
            for number in (signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT, signal.SIGINT)
        ],
    ],
)
def test_a_host_that_dies_leaves_all_that_had_finished(tmp_path, ending, status):
    run = profile(tmp_path, misbehaving("dies", ending, "unwaited=1"), status=status)
    assert run.moved() == run.truth.moved()
    assert run.column("select status from runs") == ["ok"] * 6
    assert run.value("select exit_status from processes") == status


def start(tmp_path, command, *options, **settings):
    words = [
        str(word) for word in [XFERPROF, "run", "--quiet", *options, "-o", tmp_path / "t.db", "--", *command]
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(words, env=card_environment(**settings), start_new_session=True, **pipes)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_hung_run_is_unfinished_and_an_interrupt_reaches_the_host(tmp_path, send):
    with start(tmp_path, misbehaving("endless"), HANG_RUN=4, NS_PER_ELEMENT=100_000) as recorder:
        for _ in range(3):
            recorder.stdout.readline()
        while (
            "unfinished"
            not in xferprof("query", tmp_path / "t.db", "select status from calls where role = 'wait'").stdout
        ):
            time.sleep(0.01)
        send(recorder.pid, signal.SIGINT)
        assert recorder.wait() == 130
    trace = Trace(tmp_path / "t.db")
    assert trace.rows("select status, end_ns is null from runs order by id") == [("ok", 0)] * 3 + [
        ("unfinished", 1)
    ]
    assert trace.value("select compute_ns from overlap") == trace.value(
        "select sum(end_ns - start_ns) from runs"
    )


def test_a_trace_can_be_read_while_it_is_recorded(tmp_path):
    trace = tmp_path / "t.db"
    with start(tmp_path, misbehaving("waits_for_input")) as recorder:
        for _ in range(3):
            recorder.stdout.readline()
        assert xferprof(
            "query", trace, "select count(*) as n from runs", "--format", "csv"
        ).stdout.split() == ["n", "3"]
        assert "still running" in xferprof("report", trace).stdout
        assert_one_line(xferprof("recover", trace, status=2), "still being recorded")
        assert_one_line(xferprof("run", "--force", "-o", trace, "true", status=2), "being recorded")
        assert (tmp_path / "t.db.journal").stat().st_mode & 0o077 == 0
        recorder.communicate("one more\n")
    assert Trace(trace).value("select count(*) from runs") == 4
    assert os.listdir(tmp_path) == ["t.db"]


def test_delay_and_duration(tmp_path):
    options = ["--quiet", "--delay", "400ms", "--duration", "200ms"]
    run = profile(tmp_path, misbehaving("endless", "iterations=100", "pause_us=10000"), options)
    inside = [entry for entry in run.truth.of("run") if 0 <= entry.start_ns - run.zero_ns() < 200e6]
    assert len(run.truth.of("run")) == 100
    assert run.value("select count(*) from runs where status = 'ok' and kernel = 'vadd'") == pytest.approx(
        len(inside), abs=1
    )
    assert run.rows("select alloc_ns, bank from buffers") == [(None, "DDR[0]")] * 3


def test_forks_beside_a_recording_thread(tmp_path):
    run = profile(tmp_path, misbehaving("forks"), COUNT=2, **QUICK)
    childrens = run.rows(
        "select bytes, pid from transfers t join processes p on p.id = process_id where bytes < 1000 order by bytes"
    )
    assert childrens == [(entry.bytes, entry.pid) for entry in run.truth.of("h2d") if entry.card == 1]
    assert len(childrens) == 100
    assert run.value("select count(*) from runs") == run.stdout.count("pass")


def test_a_child_forked_while_the_loader_is_locked_runs_and_has_its_line(tmp_path):
    run = profile(tmp_path, misbehaving("forks_in_loader"))
    source = (ROOT / "tests/hosts/misbehaving.cpp").read_text().splitlines()
    ((line,),) = run.rows("select line from transfers t join calls c on c.id = call_id where t.bytes = 123")
    assert "123, 0)" in source[line - 1]


def test_many_short_threads(tmp_path):
    run = profile(tmp_path, misbehaving("short_threads", "threads=10000"), **QUICK)
    assert run.value("select count(*) from transfers where status = 'ok'") == 10000


def test_a_global_buffer_and_calls_from_an_exit_handler(tmp_path):
    run = profile(tmp_path, misbehaving("teardown"))
    assert run.column("select status from runs") == ["ok"] * 5
    assert run.value("select count(free_ns) from buffers") == 3


def test_a_plugin_found_by_origin_is_recorded_from_its_constructor_on(tmp_path):
    assert profile(tmp_path, [host("plugin_loader")]).column("select bytes from transfers order by id") == [
        4096,
        8192,
    ]


def test_a_nested_run_counts_once(tmp_path):
    outer = profile(tmp_path, [XFERPROF, "run", "-o", "inner.db", "--", *misbehaving("teardown")])
    assert Trace(tmp_path / "inner.db").moved() == outer.truth.moved()
    assert outer.value("select count(*) from transfers") == 0


def test_an_installation_can_be_moved_to_a_path_with_spaces(tmp_path):
    execute(["cmake", "--install", BUILD, "--prefix", tmp_path / "first"])
    shutil.move(tmp_path / "first", tmp_path / "my tools")
    execute(
        [tmp_path / "my tools/bin/xferprof", "run", "-o", "t.db", "--", *misbehaving("teardown")],
        cwd=tmp_path,
        env=card_environment(),
    )
    assert Trace(tmp_path / "t.db").value("select count(*) from runs") == 5


def test_neither_environment_nor_buffer_contents_are_stored(tmp_path):
    run = profile(tmp_path, misbehaving("teardown"), env={"A_SECRET": "hunter2hunter2"})
    assert b"hunter2" not in run.path.read_bytes()
