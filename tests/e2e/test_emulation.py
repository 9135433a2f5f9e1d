"""Hardware emulation, through XRT's real library, against the stand-in simulator's log."""

import json
import os
import pty
import signal
import time
from collections import Counter
from itertools import permutations

import pytest
from support.card import (
    ROOT,
    XFERPROF,
    Trace,
    Truth,
    card_environment,
    execute,
    host,
    profile,
    python_host,
    xclbin,
    xferprof,
)
from support.emulation import emulation

SMALL = ["elements=8192", "iterations=4"]
HOSTS = {
    "native": [host("xrt_loops"), "pipelined", xclbin("emulated"), *SMALL],
    "opencl": [host("opencl_loops"), "pipelined", xclbin("emulated"), *SMALL],
    "pynq": [*python_host("pynq_alveo.py"), "serial", xclbin("emulated"), *SMALL],
}


def emulate(tmp_path, command, exact_times=False, **settings):
    with emulation(tmp_path, exact_times) as env:
        return profile(tmp_path, command, env=env, **settings)


@pytest.mark.parametrize("api", HOSTS)
def test_every_transfer_and_run_with_sampled_simulated_times(tmp_path, api):
    run = emulate(tmp_path, HOSTS[api], SLOWDOWN=1000)
    assert run.column("select mode from devices") == ["hw_emu"]
    assert run.moved() == run.truth.moved() != {}
    assert [entry.where for entry in run.truth.of("started")] == ["alone"]
    assert run.value("select count(*) from processes") == 1
    # Which CU was ready first can be a matter of microseconds, so any pairing will do.
    rows, true_runs = run.rows("select * from runs"), run.truth.of("run")
    assert len(rows) == 4
    assert any(
        all(
            row.sim_start_ns - row.sim_error_ns
            <= entry.start_ns
            < entry.end_ns
            <= row.sim_end_ns + row.sim_error_ns
            for row, entry in zip(order, true_runs, strict=True)
        )
        for order in permutations(rows)
    )
    assert run.value("select count(*) from transfers where sim_start_ns is null") == 0
    assert run.rows("select hidden_fraction, overlap_efficiency, reason like '%emulation%' from overlap") == [
        (None, None, 1)
    ]
    assert "debug_mode" in run.diagnostics()["sampled_simulated_time"].message


def test_the_simulators_own_times_replace_the_samples(tmp_path):
    run = emulate(tmp_path, HOSTS["native"], exact_times=True)
    assert Counter(
        map(tuple, run.rows("select cu, sim_start_ns, sim_end_ns, sim_error_ns from runs"))
    ) == Counter((entry.where, entry.start_ns, entry.end_ns, 0) for entry in run.truth.of("run"))
    assert "projection" in xferprof("report", run.path).stdout.lower()
    prediction = json.loads(xferprof("whatif", run.path, "--speedup", "vadd=2", "--format", "json").stdout)
    assert (
        0
        < prediction["predicted_ns"]
        <= prediction["replayed_ns"]
        < run.value("select max(end_ns) - min(start_ns) from runs")
    )


def test_each_run_of_a_serial_host_takes_the_first_cu(tmp_path):
    run = emulate(tmp_path, [host("xrt_loops"), "serial", xclbin("emulated"), *SMALL])
    assert (
        run.column("select cu from runs") == [entry.where for entry in run.truth.of("run")] == ["vadd_1"] * 4
    )


def test_an_emulation_without_a_clock_says_so(tmp_path):
    run = emulate(tmp_path, HOSTS["native"], NO_CLOCK=1)
    assert run.value("select count(sim_start_ns) from runs") == 0
    assert "no clock that the host can read" in " ".join(xferprof("report", run.path).stdout.split())
    assert "sampled_simulated_time" not in run.diagnostics()


@pytest.mark.parametrize(("times_as_long", "taken"), [(1, True), (3, False)])
def test_the_simulators_counts_of_stalls_are_taken_if_they_are_of_these_runs(tmp_path, times_as_long, taken):
    (tmp_path / "profile.awk").write_text(
        'BEGIN { FS = ","; print "Compute Unit, Running Time (us), External Memory Stalls (%)" }\n'
        f'$5 == "top" {{ printf "%s,%.3f,75.000\\n", $4, ($9 - $8) * {1000 * times_as_long} }}\n'
    )
    script = '"$@" && awk -f profile.awk timeline_kernels.csv > profile_kernels.csv'
    run = emulate(
        tmp_path, ["sh", "-c", script, "sh", *HOSTS["native"][:-1], "iterations=1"], exact_times=True
    )
    assert run.column("select round(1.0 * total_ns / running_ns, 2) from stalls") == [0.75] * taken
    assert ("starved by memory" in xferprof("report", run.path).stdout) == taken


def test_no_named_query_shows_the_emulators_time(tmp_path):
    run = emulate(tmp_path, HOSTS["native"], exact_times=True, SLOWDOWN=1000)
    simulated_ns = sum(entry.end_ns - entry.start_ns for entry in run.truth.of("run"))
    names = [path.stem for path in (ROOT / "core/analysis/query/named").glob("*.sql")]
    times = {}
    for name in names:
        rows = xferprof("query", run.path, "--named", name, "--with", f"other={run.path}", "--format", "json")
        for row in json.loads(rows.stdout):
            for column, value in row.items():
                if column.endswith("_ns") and value is not None:
                    times.setdefault(f"{name}.{column}", []).append(value)
    assert sum(times["cu_utilisation.busy_ns"]) == sum(times["kernels.total_ns"]) == simulated_ns
    # The moment of a peak is no measure of speed.
    assert {column for column, values in times.items() if max(values) > simulated_ns} <= {"peak_memory.at_ns"}


def test_a_timeline_of_an_earlier_run_is_not_used(tmp_path):
    emulate(tmp_path, HOSTS["native"], exact_times=True, name="earlier")
    earlier = tmp_path / "timeline_kernels.csv"
    run = emulate(
        tmp_path,
        [
            "sh",
            "-c",
            'mv timeline_kernels.csv kept; "$@"; mv kept timeline_kernels.csv',
            "sh",
            *HOSTS["native"],
        ],
    )
    assert earlier.exists()
    assert run.value("select min(sim_error_ns) from runs") > 0


def test_the_librarys_signal_to_its_group_costs_neither_the_trace_nor_the_shell(tmp_path):
    crash = [host("misbehaving"), "dies", xclbin("emulated"), *SMALL, f"signal={int(signal.SIGSEGV)}"]
    with emulation(tmp_path) as env:
        result = execute(
            ["sh", "-c", '"$@"; echo the shell lives', "sh", XFERPROF, "run", "-o", "t.db", "--", *crash],
            cwd=tmp_path,
            env=card_environment(env=env),
        )
    assert "the shell lives" in result.stdout
    assert Trace(tmp_path / "t.db").column("select status from runs") == ["ok"] * 4


def test_terminal_input_reaches_the_host_and_ctrl_c_after_a_dead_simulator_shows_what_was_pending(tmp_path):
    command = [
        XFERPROF,
        "run",
        "-q",
        "-o",
        "t.db",
        "--",
        host("misbehaving"),
        "waits_for_input",
        xclbin("emulated"),
        *SMALL,
    ]
    with emulation(tmp_path) as env:
        pid, terminal = pty.fork()
        if pid == 0:
            os.chdir(tmp_path)
            os.execve(
                XFERPROF,
                [str(word) for word in command],
                card_environment(tmp_path / "log", env, DIE_AT_RUN=5),
            )
        os.write(terminal, b"the fourth\nthe fifth\n")
        while not Truth(tmp_path / "log").of("died"):
            time.sleep(0.02)
        os.write(terminal, b"\x03")
        try:
            while os.read(terminal, 4096):
                pass
        except OSError:
            pass  # it has hung up
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) != 0
    assert Trace(tmp_path / "t.db").column("select status from runs order by id") == ["ok"] * 4 + [
        "unfinished"
    ]


def test_software_emulation_is_marked_and_gets_no_figure(tmp_path):
    """XRT's sw_emu library needs Vitis, so the card answers to its name."""
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libxrt_swemu.so.2").symlink_to(xclbin("basic").parent / "lib/libxrt_core.so.2")
    run = profile(
        tmp_path,
        [host("xrt_loops"), "pipelined", xclbin("basic")],
        env={"XCL_EMULATION_MODE": "sw_emu", "XILINX_XRT": tmp_path},
    )
    assert run.rows("select mode, hidden_fraction from devices join overlap on id = device_id") == [
        ("sw_emu", None)
    ]
    assert "emulation" in xferprof("report", run.path).stdout
