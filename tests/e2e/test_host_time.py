"""Thread states and samples: what the host waits for, and which of its functions the device waits for."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from support.card import (
    BUILD,
    PYTHON,
    ROOT,
    WITH_PACKAGE,
    XFERPROF,
    Trace,
    card_environment,
    execute,
    host,
    profile,
    run_python,
    xclbin,
    xferprof,
)
from support.zynq import on_board

SHARES = {"decode": 0.60, "filter": 0.28, "sharpen": 0.28, "checksum": 0.12}
# XFERPROF_TEST_PYTHONS=PATH:PATH... tries other interpreters too. They need no package.
PYTHONS = [PYTHON, *filter(None, os.environ.get("XFERPROF_TEST_PYTHONS", "").split(":"))]


def host_time(scenario, *options):
    return [host("host_time"), scenario, xclbin("vadd_x1"), *options]


def report_of(trace, *options):
    return json.loads(xferprof("report", trace.path, "--format", "json", *options).stdout)


def whatif(trace, *options):
    return json.loads(xferprof("whatif", trace.path, "--format", "json", *options).stdout)


def shares_in(report):
    return {spot["function"]: spot["share"] for spot in report["hot_spots"]}


def assert_has_the_shares(report):
    """Time that a hypervisor takes is sampled too, so only the benchmark holds them to a few points."""
    assert {name: shares_in(report)[name] for name in SHARES} == pytest.approx(SHARES, abs=0.12)


def without_perf(folder, command, env=None):
    trace = Trace(folder / "trace.db")
    words = [host("without_perf"), XFERPROF, "run", "--quiet", "-o", trace.path, "--", *command]
    execute(words, cwd=folder, env=card_environment(env=env))
    return trace


@pytest.fixture(scope="module")
def working(tmp_path_factory):
    return profile(tmp_path_factory.mktemp("works"), host_time("works"))


def test_functions_are_named_with_their_shares(working):
    report = report_of(working)
    assert report["verdict"]["limit"] == "host"
    assert_has_the_shares(report)
    # All three do their work in one helper.
    assert [(spot["function"], Path(spot["file"]).name) for spot in report["hot_spots"][:2]] == [
        ("work_us", "host_time.cpp"),
        ("decode", "host_time.cpp"),
    ]
    assert "in decode (host_time.cpp:" in " ".join(report["verdict"]["notes"])
    assert "decode at host_time.cpp:" in " ".join(xferprof("report", working.path).stdout.split())


def test_samples_add_up_to_the_processor_time_and_have_whole_stacks(working):
    in_decode = "stack_id in (select stack_id from frames where function like '%decode(%')"
    sampled_ns = working.value(f"select sum(weight_ns) from samples where {in_decode}")
    # The kernel's sampling clock also counts the time for which a hypervisor took the processor away.
    running_ns = working.value("select sum(end_ns - start_ns) from thread_states where state = 'running'")
    assert 0.9 * 900e6 <= sampled_ns <= 1.1 * (running_ns - 600e6)  # the other functions take 600 ms
    stack = working.value("select max(stack_id) from frames where function like '%sharpen%' and depth = 1")
    names = working.column("select function from frames where stack_id = ? order by depth", stack)
    assert names[0] == "work_us" and "filter" in names[2] and "works" in names[3] and names[-1] == "main"


def test_a_calls_stack_begins_at_its_line(working):
    joined = (
        "from calls c left join frames f on f.stack_id = c.stack_id and depth = 0 where c.line is not null"
    )
    assert working.column(f"select distinct f.line = c.line {joined}") == [1]


def test_a_threads_states_follow_each_other_and_hold_its_samples(working):
    main = working.value("select pid from processes")
    states = working.rows("select * from thread_states where thread_id = ? order by start_ns", main)
    assert all(a.end_ns == b.start_ns for a, b in zip(states, states[1:]))
    assert sum(row.end_ns - row.start_ns for row in states if row.state == "running") >= 1.5e9
    beside = "join thread_states t using (thread_id) where time_ns > start_ns and time_ns < end_ns"
    assert working.column(f"select distinct state from samples {beside}") == ["running"]


def test_host_time_is_split_by_region(working):
    (region,) = report_of(working)["host"]["regions"]
    inside_ns = working.value(
        "select sum(end_ns - start_ns) from ranges where start_ns > (select min(start_ns) from transfers)"
    )
    assert region["name"] == "enhance" and region["exposed_ns"] + region["waiting_ns"] == inside_ns


def test_a_faster_function_or_region_is_priced(working):
    for name, share in [("decode", 0.60), ("enhance", 0.28)]:
        answer = whatif(working, "--speedup-host", f"{name}=2")
        assert answer["saving_ns"] / answer["measured_ns"] == pytest.approx(share / 2, rel=0.5)
    refusal = xferprof("whatif", working.path, "--speedup-host", "decoder=2", status=2).stderr
    assert "no region or sampled function is called 'decoder'" in refusal and "enhance" in refusal


def test_the_plan_moves_the_function_off_the_critical_path(working):
    report = report_of(working)
    (finding,) = [each for each in report["findings"] if each["kind"] == "host_function"]
    assert "decode" in finding["evidence"] and "std::async" in finding["code"]
    assert report["plan"][0]["kind"] == "host_function"


def test_a_merged_trace_keeps_them(working, tmp_path):
    other = profile(tmp_path, host_time("camera", "iterations=2"))
    xferprof("merge", other.path, working.path, "-o", tmp_path / "all.db")
    for view in ("samples", "thread_states"):
        counts = [
            each.value(f"select count(*) from {view}")
            for each in (other, working, Trace(tmp_path / "all.db"))
        ]
        assert counts[0] + counts[1] == counts[2]


def test_a_host_that_sleeps_while_its_other_thread_works_is_not_waiting(tmp_path):
    report = report_of(profile(tmp_path, host_time("delegates")))
    assert report["verdict"]["limit"] == "host" and shares_in(report)["decode"] > 0.9


def test_a_loop_that_a_producer_holds_back_gains_only_from_a_faster_producer(tmp_path):
    trace = profile(tmp_path, host_time("consumes", "unit_us=500"))
    report = report_of(trace)
    assert report["verdict"]["limit"] == "host" and report["findings"] == []
    answer = whatif(trace, "--speedup-host", "decode=2")
    assert answer["saving_ns"] > 0.25 * answer["measured_ns"]


@pytest.mark.parametrize(
    ("scenario", "rewrite", "kind"),
    [("shares_a_lock", "locked=0", "shared_lock"), ("polls", "poll_us=0", "slow_polling")],
)
def test_a_sleep_at_a_lock_or_between_polls_is_a_finding_and_not_the_hosts_work(
    tmp_path_factory, scenario, rewrite, kind
):
    before = report_of(profile(tmp_path_factory.mktemp("before"), host_time(scenario)))
    assert before["verdict"]["limit"] not in ("host", "waiting")
    assert kind in [finding["kind"] for finding in before["findings"]]
    after = report_of(profile(tmp_path_factory.mktemp("after"), host_time(scenario, rewrite)))
    assert kind not in [finding["kind"] for finding in after["findings"]]


def assert_waits_for_input(trace, *options):
    report = report_of(trace, *options)
    assert report["verdict"]["limit"] == "waiting" and report["findings"] == report["plan"] == []
    assert report["verdict"]["used_share"] == pytest.approx(
        1 - report["span"]["waiting_ns"] / report["span"]["total_ns"], abs=0.1
    )
    assert report["span"]["waiting_ns"] > report["span"]["host_ns"]
    return report


def test_a_camera_loop_that_keeps_up_is_promised_nothing(tmp_path):
    trace = profile(tmp_path, host_time("camera", "period_us=100000", "iterations=12"))
    report = assert_waits_for_input(trace)
    assert report["loop"]["paced"] and report["loop"]["period_ns"] == pytest.approx(100e6, rel=0.1)
    assert whatif(trace, "--pipeline", "2")["saving_ns"] < 100e6


def test_a_stretch_of_an_idle_server_is_that_stretch_and_mostly_waiting(tmp_path):
    trace = profile(
        tmp_path, host_time("server", "ms=3500"), ("--quiet", "--delay", "500ms", "--duration", "2s")
    )
    report = assert_waits_for_input(trace)
    # An operation that is under way at the end is followed to its own.
    last_ns = trace.value("select max(end_ns) from (select end_ns from calls union select end_ns from runs)")
    assert report["recording"]["total_ns"] == max(2e9, last_ns)
    assert trace.value("select max(end_ns) from thread_states") <= 2e9


def test_video_frames_are_waited_for(tmp_path):
    script = """
        video = vdma(board)
        for channel in (video.readchannel, video.writechannel):
            channel.mode = pynq.lib.video.VideoMode(64, 48, 24)
            channel.start()
        for _ in range(30):
            video.writechannel.writeframe(video.readchannel.readframe())"""
    report = report_of(on_board(tmp_path, script, on_xrt=True))
    assert report["verdict"]["limit"] == "waiting" and report["findings"] == []


def test_the_host_does_not_notice(tmp_path):
    assert profile(tmp_path, host_time("touchy")).value("select count(*) from samples") > 0


def test_no_samples_keeps_the_states(tmp_path):
    trace = profile(tmp_path, host_time("delegates"), ("--quiet", "--no-samples"))
    assert (
        trace.value("select count(*) from samples") == 0 < trace.value("select count(*) from thread_states")
    )
    assert "no_samples" not in trace.diagnostics()


def test_an_ordinary_user_gets_states_and_samples():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        as_user = []
        if os.getuid() == 0:
            os.chown(folder, 65534, 65534)
            as_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        # The build may lie where that user cannot go.
        for part in ("bin", "lib", "share/xferprof", "card/lib"):
            shutil.copytree(BUILD / part, folder / part)
        for file in (host("host_time"), xclbin("vadd_x1")):
            shutil.copy(file, folder)
        command = ["bin/xferprof", "run", "-q", "-o", "t.db", "--", "./host_time", "works", "vadd_x1.xclbin"]
        execute([*as_user, *command], cwd=folder, env=card_environment(env={"XILINX_XRT": folder / "card"}))
        trace = Trace(folder / "t.db")
        assert {"running", "blocked"} <= set(trace.column("select state from thread_states"))
        assert_has_the_shares(report_of(trace))


def test_where_the_kernel_forbids_samples_it_says_so_and_still_sees_waiting(tmp_path):
    trace = without_perf(tmp_path, host_time("camera", "period_us=200000", "iterations=8"))
    assert "perf_event_paranoid" in trace.diagnostics()["no_samples"].message
    assert trace.value("select count(*) from samples") == 0 and trace.value("select count(*) from runs") == 8
    assert report_of(trace)["verdict"]["limit"] == "waiting"


def python_works(python=PYTHON):
    return [python, ROOT / "tests/hosts/host_time.py", xclbin("vadd_x1")]


def assert_names_pythons_functions(trace):
    """A busy machine delays the recorder's looks, so the benchmark holds the shares to a tighter bound."""
    report = report_of(trace)
    shares = shares_in(report)
    assert [shares["decode"], shares["größe"]] == pytest.approx([0.7, 0.3], abs=0.15)
    source = (ROOT / "tests/hosts/host_time.py").read_text().splitlines()
    lines = {
        spot["function"]: source[spot["line"] - 1].strip()
        for spot in report["hot_spots"]
        if spot["share"] > 0.1
    }
    assert (lines["decode"], lines["größe"]) == ("work(70)", "work(30)")


@pytest.mark.parametrize("python", PYTHONS)
def test_pythons_functions_and_lines(tmp_path, python):
    trace = profile(tmp_path, python_works(python))
    assert_names_pythons_functions(trace)
    # A generator yields millions of times a second there, and never loses its callers.
    stacks = "select stack_id from frames group by 1 having count(*) = 1 and function = '<genexpr>'"
    assert trace.value(f"select count(*) from samples where stack_id in ({stacks})") == 0


def test_pythons_functions_need_no_perf(tmp_path):
    assert_names_pythons_functions(without_perf(tmp_path, python_works()))


def test_a_process_that_records_itself(tmp_path):
    script = f"""
        import host_time, xferprof
        with xferprof.record("trace.db"):
            host_time.main("{xclbin("vadd_x1")}")"""
    assert_names_pythons_functions(run_python(tmp_path, script))


def test_garbage_collection_is_a_state_of_its_own(tmp_path):
    script = tmp_path / "collects.py"
    script.write_text(f"""
import gc, time, host_time
device = host_time.Device("{xclbin("vadd_x1")}")
heap = [[] for _ in range(300_000)]
gc.disable()
for _ in range(5):
    device.upload()
    start_ns = time.monotonic_ns()
    gc.collect()
    print(start_ns, time.monotonic_ns())
device.upload()
""")
    trace = profile(tmp_path, [sys.executable, script], env=WITH_PACKAGE)
    for line in trace.stdout.splitlines():
        start_ns, end_ns = (int(word) - trace.zero_ns() for word in line.split())
        within = "from thread_states where state = 'gc' and start_ns >= ? - 1e5 and end_ns <= ? + 1e5"
        assert trace.value(f"select sum(end_ns - start_ns) {within}", start_ns, end_ns) > 1e6
    assert report_of(trace)["host"]["gc_ns"] > 5e6
