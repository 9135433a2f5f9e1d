"""A working program works the same when it is recorded."""

import os
import signal
import subprocess
import textwrap

import pytest
from support.card import (
    PYTHON,
    WITH_PACKAGE,
    XFERPROF,
    Trace,
    card_environment,
    execute,
    host,
    profile,
    python_host,
    xclbin,
)

QUICK = {"MBPS": 0, "NS_PER_ELEMENT": 0, "DISPATCH_US": 0, "DMA_US": 0}


def test_mmio_array_behaves_as_a_plain_array(tmp_path):
    run = profile(tmp_path, [*python_host("mmio_like_numpy.py"), 1500])
    assert "python_hooks" not in run.diagnostics()
    assert run.value("select count(*) from calls where role = 'registers'") > 0


def on_plain_memory(folder, script):
    start = """
        import sys, numpy, zynq_board
        from pynq import MMIO, allocate
        board = zynq_board.open_board(False)
        board.mmap = lambda address, length: numpy.zeros(length // 4, "u4")
    """
    return profile(folder, [PYTHON, "-c", textwrap.dedent(start) + textwrap.dedent(script)], env=WITH_PACKAGE)


def test_a_bulk_write_is_one_transfer_and_costs_the_same_steps_at_any_size(tmp_path):
    run = on_plain_memory(
        tmp_path,
        """
        words = MMIO(0x40000010, 4 << 16).array
        for count in (1 << 8, 1 << 8, 1 << 16):
            steps, values = [], numpy.arange(count, dtype="u4")
            sys.setprofile(lambda *event: steps.append(event))
            words[:count] = values
            sys.setprofile(None)
            print(len(steps))
        """,
    )
    _, small, large = map(int, run.stdout.split())
    assert 0 < small == large
    assert run.column("select bytes from transfers order by id") == [4 << 8, 4 << 8, 4 << 16]


@pytest.mark.parametrize(
    "write",
    [
        "words[4:6] = [data.device_address, 0]; words[:1] = 1",
        "words[:6] = numpy.array([1, 0, 0, 0, data.device_address, 0])",
        "words[4::-4] = (data.device_address, 1)",
        "words.view('u8')[2:3] = data.device_address; words[:2][0] = 1",
        "words[[0, 4]] = [1, data.device_address]",
        "words[numpy.arange(64) == 4] = data.device_address; words[:1] |= 1",
        "words.reshape(8, 8)[0, 4] = data.device_address; numpy.add(words[:1], 1, out=words[:1])",
        "words[4:5].fill(data.device_address); numpy.copyto(words[:1], 1)",
    ],
)
def test_a_kernel_is_started_and_given_its_arguments_through_the_array(tmp_path, write):
    run = on_plain_memory(
        tmp_path, f"words = MMIO(0x40000000, 256).array\ndata = allocate(16, 'u4')\n{write}"
    )
    assert run.value("select count(*) from runs") == 1
    assert run.column("select b.name from run_args join buffers b on b.id = buffer_id") == ["data"]


def test_mpi_is_not_asked_about_arguments_that_it_ignores(tmp_path):
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "3"]
    execute(
        [*launcher, XFERPROF, "run", "-q", "-o", "%r.db", "--", host("mpi_ignored_arguments")], cwd=tmp_path
    )
    for rank, between_groups in enumerate([40, 0, 40]):
        assert dict(Trace(tmp_path / f"{rank}.db").rows("select name, bytes from calls")) == {
            "MPI_Gather": between_groups,
            "MPI_Scatter": between_groups,
            "MPI_Allgather": 40,
            "MPI_Alltoall": 120,
            "MPI_Send": 0,
        }


@pytest.mark.parametrize(
    "wrapper",
    [
        [],
        ["env", "ASAN_OPTIONS=abort_on_error=1"],
        ["env", "-u", "ASAN_OPTIONS"],
        ["sh", "-c", 'ASAN_OPTIONS= "$@"', "sh"],
    ],
    ids=["plain", "replaced", "removed", "emptied"],
)
def test_a_host_built_with_address_sanitizer_is_recorded_and_leaks_nothing(tmp_path, wrapper):
    # GCC 12's leak checker misreads the card's thread-local storage and crashes, also with no profiler.
    env = {"LSAN_OPTIONS": "intercept_tls_get_addr=0"}
    run = profile(tmp_path, [*wrapper, host("unusual_asan"), "tidy", xclbin("basic")], env=env, **QUICK)
    assert run.stderr == ""
    assert run.moved() == run.truth.moved() != {}


def test_annotations_from_a_signal_handler_damage_nothing(tmp_path):
    run = profile(
        tmp_path, [host("unusual"), "annotates_in_handler", xclbin("basic"), "iterations=30000"], **QUICK
    )
    ticks = int(run.stdout)
    assert run.value("select count(*) from transfers where status = 'ok'") == 30000
    assert dict(run.rows("select name, count(end_ns) from ranges group by name")) == {
        "loop": 30000,
        "handler": ticks,
        "tick": ticks,
        "xferprof: paused": ticks,
    }
    assert run.column(
        "select distinct p.name from ranges r join ranges p on p.id = r.parent_id where r.name = 'tick'"
    ) == ["handler"]
    assert "damaged" not in run.diagnostics()


def test_a_threads_first_record_may_come_from_a_handler_that_interrupted_malloc(tmp_path):
    run = profile(tmp_path, [host("unusual"), "annotates_in_malloc", xclbin("basic"), "threads=40"])
    assert run.value("select count(distinct thread_id) from ranges where name = 'tick'") == 40


def signals_received(folder, sendings, *arguments):
    command = [
        XFERPROF,
        "run",
        "-q",
        "-o",
        folder / "t.db",
        "--",
        *python_host("counts_signals.py"),
        *arguments,
    ]
    with subprocess.Popen(
        command, env=card_environment(), stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        received = ""
        for send, number in sendings:
            send(recorder.pid, number)
            received += recorder.stdout.readline()
        # The recorder deals with signals one by one, the lowest first, and so with this one last.
        os.kill(recorder.pid, signal.SIGRTMAX)
        return (received + recorder.stdout.read()).split()


@pytest.mark.parametrize("arguments", [[], ["alone"]])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_reaches_the_host_once(tmp_path, send, arguments):
    numbers = [signal.SIGHUP, signal.SIGINT, signal.SIGUSR1, signal.SIGPWR, signal.SIGRTMIN]
    received = signals_received(tmp_path, [(send, number) for number in numbers], *arguments)
    assert received == [number.name for number in numbers]


def test_a_signal_to_the_group_does_not_swallow_a_later_one_to_the_recorder(tmp_path):
    sendings = [(os.killpg, signal.SIGHUP), (os.kill, signal.SIGINT), (os.kill, signal.SIGHUP)]
    assert signals_received(tmp_path, sendings) == ["SIGHUP", "SIGINT", "SIGHUP"]
