"""However a host is linked or started, it is recorded, or the true cause is named."""

import signal
import subprocess
import time

import pytest
from support.card import (
    PYTHON,
    XFERPROF,
    Trace,
    card_environment,
    host,
    pocl,
    profile,
    python_host,
    xclbin,
    xferprof,
)

TIDY = [host("unusual"), "tidy", xclbin("basic")]
EXECS = "execv execvp execve execvpe execl execlp execle fexecve execveat posix_spawn posix_spawnp".split()
IN_PID_NAMESPACE = ["unshare", "--map-root-user", "--pid", "--fork"]


def warnings(trace):
    return trace.rows("select kind, message, count from diagnostics where severity <> 'info'")


def assert_whole(run):
    assert run.moved() == run.truth.moved() != {}
    assert run.value("select count(*) from runs") == len(run.truth.of("run"))
    assert warnings(run) == []


@pytest.mark.parametrize(
    "command",
    [[host("unusual_icu"), *TIDY[1:]], ["valgrind", "-q", "--tool=none", *TIDY]],
    ids=["icu", "valgrind"],
)
def test_a_library_that_starts_before_libc(tmp_path, command):
    assert_whole(profile(tmp_path, command))


def test_clpeak(tmp_path):
    run = profile(tmp_path, ["clpeak", "--kernel-latency"], env=pocl())
    assert "Kernel launch latency" in run.stdout
    assert (
        run.value("select count(*) from runs where status = 'ok'")
        == run.value("select count(*) from calls where name = 'clEnqueueNDRangeKernel'")
        > 0
    )
    assert warnings(run) == []


def test_a_loader_without_drivers_is_named(tmp_path):
    (tmp_path / "none").mkdir()
    run = profile(tmp_path, ["clpeak"], status=None, env={"OCL_ICD_VENDORS": tmp_path / "none"})
    assert "found no platform" in run.diagnostics()["empty"].message


@pytest.mark.parametrize("way", EXECS)
def test_a_child_with_its_own_preloads_is_recorded(tmp_path, way):
    assert_whole(profile(tmp_path, [host("starter"), way, "LD_PRELOAD=libm.so.6", *TIDY]))


@pytest.mark.parametrize("way", [*EXECS, "system", "popen"])
def test_a_child_without_our_variables_is_named(tmp_path, way):
    run = profile(tmp_path, [host("starter"), way, "-u", "LD_PRELOAD", *TIDY])
    assert len(run.truth.of("run")) == 10
    escaped = run.diagnostics()["escaped"]
    assert (escaped.severity, escaped.count) == ("warning", 1)
    assert f"process {'unusual' if way in EXECS else 'sh'} was" in escaped.message
    assert "tidy" not in escaped.message and escaped.message in run.stderr


def test_a_child_that_escapes_beside_one_that_is_recorded(tmp_path):
    script = """if True:
        import os, subprocess, sys
        subprocess.run(sys.argv[1:], check=True)
        for _ in range(2):
            subprocess.run(sys.argv[1:], env={"XILINX_XRT": os.environ["XILINX_XRT"]}, check=True)
    """
    run = profile(tmp_path, [PYTHON, "-c", script, *TIDY])
    assert run.value("select count(*) from runs") == 10
    ((kind, message, count),) = warnings(run)
    assert (kind, count) == ("escaped", 2) and "unusual" in message and message in run.stderr


def test_an_emptied_environment_stays_empty_and_a_replaced_list_keeps_its_entries(tmp_path):
    assert profile(tmp_path, ["env", "-i", "printenv"]).stdout == ""
    shown = profile(
        tmp_path, ["env", "LD_PRELOAD=libm.so.6", "printenv", "LD_PRELOAD"], name="replaced"
    ).stdout
    assert shown.startswith("libm.so.6:")


def test_tools_that_cannot_use_a_device_and_programs_that_never_start_are_no_gap(tmp_path):
    (tmp_path / "no_interpreter").write_text("#!/nowhere\n")
    (tmp_path / "no_interpreter").chmod(0o755)
    tools = "env -i uname; env -i ls; env -i /sbin/ldconfig -V; /sbin/ldconfig -V; env -i ./missing; env -i ./no_interpreter"
    assert_whole(profile(tmp_path, ["sh", "-c", f'{tools}; sleep 5 >&- 2>&- & "$@"', "sh", *TIDY]))


def test_a_child_that_cannot_open_the_journal_is_named(tmp_path):
    hidden = 'mount -t tmpfs none "$XFERPROF_JOURNAL" && "$@"'
    run = profile(tmp_path, ["unshare", "--map-root-user", "--mount", "sh", "-c", hidden, "sh", *TIDY])
    messages = [row.message for row in warnings(run) if row.kind == "escaped"]
    assert any("unusual" in message and "could not open the journal" in message for message in messages)


def test_a_script_that_sets_pythonpath_keeps_the_hooks_for_pynq(tmp_path):
    run = profile(tmp_path, ["env", f"PYTHONPATH={tmp_path}", *python_host("pynq_zynq.py"), "routes", 0])
    assert run.value("select count(*) from runs") == 3


def test_a_python_that_skips_the_hooks_for_pynq_is_named(tmp_path):
    python, script = python_host("pynq_zynq.py")
    for flags in ([], ["-E"]):
        run = profile(tmp_path, [python, *flags, script, "movers", 1], name=f"trace{len(flags)}")
        assert ("python_hooks" in run.diagnostics()) == bool(flags)


def test_with_wait_a_daemon_is_recorded_to_its_end(tmp_path):
    assert_whole(profile(tmp_path, [host("unusual"), "daemonises", xclbin("basic")], ["--quiet", "--wait"]))


def start(folder, *command, options=()):
    words = [XFERPROF, "run", "--quiet", *options, "-o", folder / "t.db", "--", *command]
    return subprocess.Popen(words, env=card_environment(), stdin=subprocess.PIPE, start_new_session=True)


def await_runs(trace, count):
    query = ["query", trace, "select count(*) from runs", "--format", "csv"]
    while xferprof(*query, status=None).stdout.split()[1:] != [str(count)]:
        time.sleep(0.02)


@pytest.mark.parametrize("options", [[], ["--wait"]])
def test_a_daemon_that_stays_is_named_and_holds_up_nobody(tmp_path, options):
    with start(
        tmp_path, host("unusual"), "daemonises", xclbin("basic"), "waits=1", options=options
    ) as recorder:
        if options:
            await_runs(tmp_path / "t.db", 10)
            recorder.send_signal(signal.SIGINT)
        assert recorder.wait() == 0
    message = Trace(tmp_path / "t.db").diagnostics()["outlived"].message
    assert "(unusual)" in message and "background" in message and "--wait" in message


@pytest.mark.parametrize("own_proc", [[], ["--mount-proc"]])
def test_a_host_in_a_pid_namespace_is_known_to_run_and_to_have_ended(tmp_path, own_proc):
    assert_whole(profile(tmp_path, [*IN_PID_NAMESPACE, *own_proc, *TIDY]))
    waiting = [host("misbehaving"), "waits_for_input", xclbin("basic")]
    with start(tmp_path, *IN_PID_NAMESPACE, *own_proc, *waiting) as recorder:
        await_runs(tmp_path / "t.db", 3)
        recorder.kill()
        recorder.wait()
        assert "still being recorded" in xferprof("recover", tmp_path / "t.db", status=2).stderr
    while xferprof("recover", tmp_path / "t.db", status=None).returncode != 0:
        time.sleep(0.02)
    assert Trace(tmp_path / "t.db").value("select count(*) from runs") == 3


def test_buffers_of_one_address_are_each_released(tmp_path):
    """XRT's noop shim gives all buffers the same."""
    command = [host("unusual"), "hoards", xclbin("basic"), "buffers=2000"]
    run = profile(tmp_path, command, env={"XCL_EMULATION_MODE": "noop"})
    assert run.value("select count(free_ns) from buffers") == 2000
