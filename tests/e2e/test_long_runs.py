"""--keep-last, --stuck-after, `snapshot` and `watch`, on programs that go on until they are killed."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.card import ROOT, XFERPROF, Trace, Truth, card_environment, host, profile, xclbin, xferprof

INSTANT = {"MBPS": 0, "DMA_US": 0}
ENDLESS = [host("host_time"), "endless", xclbin("vadd_x1")]
KEPT_NS = 10**9


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextlib.contextmanager
def recording(folder, options, command=ENDLESS, **settings):
    """Its process group is killed at the end, recorder and program alike."""
    words = [XFERPROF, "run", "--quiet", "-o", folder / "trace.db", *options, "--", *command]
    environment = card_environment(folder / "card.log", **{**INSTANT, **settings})
    (folder / "card.log").touch()
    with (folder / "stderr").open("w") as stderr:
        with subprocess.Popen(words, env=environment, stderr=stderr, start_new_session=True) as recorder:
            try:
                yield recorder
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(recorder.pid, signal.SIGKILL)


def has_dropped(folder, segments=1):
    """Whether so many of the first segments of a thread's log are gone, and later ones there."""
    numbers = [int(path.suffix[1:]) for path in folder.glob("trace.db.journal/*.0.events.*")]
    return bool(numbers) and min(numbers) >= segments


def assert_is_the_last_part(trace, truth, unsure=0):
    """It has every operation that the card began in its time, but for `unsure` at a kill, and no earlier one."""
    zero_ns, duration_ns = (
        trace.zero_ns(),
        int(trace.value("select value from trace_info where key = 'duration_ns'")),
    )
    assert duration_ns == pytest.approx(KEPT_NS, rel=0.25)
    for table, whats in [("runs", ["run"]), ("transfers", ["h2d", "d2h"])]:
        count = trace.value(f"select count(*) from {table} where status = 'ok'")
        true_count = sum(
            zero_ns < entry.start_ns and entry.end_ns <= zero_ns + duration_ns for entry in truth.of(*whats)
        )
        # The call of the first may have come before the cut.
        assert count > 0 and abs(true_count - count) <= 1 + unsure
    assert trace.value("select count(*) from run_args where run_id not in (select id from runs)") == 0
    assert trace.column("select distinct cu from runs") == ["vadd_1"]
    assert trace.value("select count(*) from transfers where bank is null or buffer_id is null") == 0


def test_keep_last_has_the_end_with_all_that_was_made_at_the_start(tmp_path):
    trace = profile(tmp_path, [*ENDLESS, "laps=1000"], ("--quiet", "--keep-last", "1s"), **INSTANT)
    assert_is_the_last_part(trace, trace.truth)
    names = trace.column(
        "select distinct b.name from run_args a join buffers b on b.id = buffer_id where arg_index = 2"
    )
    assert names == ["sums"] and trace.column("select name from ranges") == ["serving"]
    assert trace.value("select count(*) from buffers") <= 5 + trace.value("select count(*) from runs")
    assert trace.value("select min(start_ns) from thread_states") == 0
    assert trace.column("select distinct line is null from calls where role = 'start'") == [0]
    report = json.loads(xferprof("report", trace.path, "--format", "json").stdout)
    assert [doubt["kind"] for doubt in report["trust"]["doubts"]] == ["windowed"]


def test_keep_last_pairs_opencls_commands_with_xrts_work(tmp_path):
    command = [host("opencl_loops"), "pipelined", xclbin("vadd_x1"), "iterations=300", "elements=4096"]
    trace = profile(tmp_path, command, ("--quiet", "--keep-last", "1s"), NS_PER_ELEMENT=1500)
    zero_ns = trace.zero_ns()
    runs = [entry for entry in trace.truth.of("run") if entry.start_ns > zero_ns]
    assert len(runs) < 300 and abs(len(runs) - trace.value("select count(*) from runs")) <= 2
    assert trace.column("select distinct api || status from transfers where call_id is not null") == [
        "openclok"
    ]
    assert trace.value("select count(*) from transfers where call_id is null") <= 3


def test_a_short_program_is_kept_whole(tmp_path):
    trace = profile(tmp_path, [host("serial"), xclbin("vadd_x1")], ("--quiet", "--keep-last", "1h"))
    assert trace.moved() == trace.truth.moved() and "window" not in trace.diagnostics()


@pytest.mark.parametrize("segments", [1, 3])
def test_old_records_go_and_a_kill_leaves_the_last_part(tmp_path, segments):
    with recording(tmp_path, ["--keep-last", "1s"]):
        wait_until(lambda: has_dropped(tmp_path, segments))
    wait_until(lambda: xferprof("recover", tmp_path / "trace.db", status=None).returncode == 0)
    assert_is_the_last_part(Trace(tmp_path / "trace.db"), Truth(tmp_path / "card.log"), unsure=2)


def test_a_run_that_hung_before_the_kept_part_is_still_named(tmp_path):
    with recording(tmp_path, ["--keep-last", "200ms", "--stuck-after", "1s"], HANG_RUN=3) as recorder:
        wait_until(lambda: (tmp_path / "stderr").read_text().count("stuck for") == 2)
        recorder.terminate()
        recorder.wait()
    source = (ROOT / "tests/hosts/host_time.cpp").read_text().splitlines()
    wait = source.index("    set.run.wait();") + 1
    start = wait - 1
    said = (tmp_path / "stderr").read_text()
    assert f"a run of vadd, started by xrt::run::start at host_time.cpp:{start}, has not finished" in said
    assert f"xrt::run::wait at host_time.cpp:{wait} has not returned" in said
    trace = Trace(tmp_path / "trace.db")
    assert trace.rows("select r.status, c.line from runs r join calls c on c.id = call_id") == [
        ("unfinished", start)
    ]
    assert xferprof("report", trace.path).stdout.count("Stuck") == 1


def test_nothing_is_stuck_in_a_program_that_only_sleeps(tmp_path):
    command = [host("host_time"), "camera", xclbin("vadd_x1"), "iterations=2", "period_us=1500000"]
    assert profile(tmp_path, command, ("--quiet", "--stuck-after", "1s")).stderr == ""


@pytest.mark.parametrize("options", [[], ["--keep-last", "2s"]], ids=["all", "last"])
def test_a_snapshot_is_a_finished_trace_and_the_recording_goes_on(tmp_path, options):
    with recording(tmp_path, options) as recorder:
        wait_until(lambda: (tmp_path / "card.log").read_text().count("run") > 1200)
        xferprof("snapshot", tmp_path / "trace.db", "-o", tmp_path / "now.db", "--last", "1s")
        assert (
            "exists"
            in xferprof("snapshot", tmp_path / "trace.db", "-o", tmp_path / "now.db", status=2).stderr
        )
        recorder.terminate()
        recorder.wait()
    snapshot, truth = Trace(tmp_path / "now.db"), Truth(tmp_path / "card.log")
    assert not Path(f"{snapshot.path}.journal").exists() and "snapshot" in snapshot.diagnostics()
    first_ns, last_ns = snapshot.rows(
        "select min(queued_ns), max(first_done_ns) from runs where status = 'ok'"
    )[0]
    zero_ns = snapshot.zero_ns()
    true_count = sum(first_ns < entry.end_ns - zero_ns <= last_ns for entry in truth.of("run"))
    assert (
        snapshot.value("select count(*) from runs where status = 'ok'") == true_count < len(truth.of("run"))
    )
    assert (
        "is finished" in xferprof("snapshot", tmp_path / "trace.db", "-o", tmp_path / "x.db", status=2).stderr
    )


def test_recover_does_not_take_a_snapshot_for_the_whole(tmp_path):
    with recording(tmp_path, []):
        wait_until(lambda: "run" in (tmp_path / "card.log").read_text())
        xferprof("snapshot", tmp_path / "trace.db", "-o", tmp_path / "now.db")
    words = ["recover", tmp_path / "trace.db", "-o", tmp_path / "now.db"]
    wait_until(lambda: "still being recorded" not in xferprof(*words, status=2).stderr)
    assert (tmp_path / "trace.db.journal").exists()


def test_watch_shows_rates_and_the_limit_until_the_recording_ends(tmp_path):
    command = [host("host_time"), "camera", xclbin("vadd_x1"), "iterations=100000", "period_us=100000"]
    with recording(tmp_path, [], command) as recorder:
        wait_until(lambda: (tmp_path / "card.log").read_text().count("run") > 22)
        view = xferprof("watch", tmp_path / "trace.db", "--once").stdout
        rates = {line.split()[0]: line.split()[1:] for line in view.splitlines() if line.strip()}
        assert "Waiting:" in rates and float(rates["vadd_1"][0]) == pytest.approx(10, abs=2)
        words = [XFERPROF, "watch", tmp_path / "trace.db", "--every", "100ms"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as watch:
            watch.stdout.readline()
            recorder.terminate()
            assert "the recording has ended" in watch.stdout.read()
        assert watch.returncode == 0


def test_last_selects_the_end_of_a_finished_trace(tmp_path):
    trace = profile(tmp_path, [host("host_time"), "camera", xclbin("vadd_x1")])
    report = json.loads(xferprof("report", trace.path, "--last", "300ms", "--format", "json").stdout)
    assert report["recording"]["total_ns"] == 300e6


@pytest.mark.parametrize("option", ["--keep-last", "--stuck-after"])
def test_a_time_of_nothing_is_refused(option):
    assert f"{option} must be more than 0" in xferprof("run", option, "0", "--", "true", status=2).stderr
