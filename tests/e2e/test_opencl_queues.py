"""Waits that do not look like one, and commands that never began."""

import pytest
from support.card import host, pocl, profile, xclbin

WAITERS = (
    "select c.name, c.role from dependencies d join runs r on r.id = before_id join calls c on c.id = after_id "
    "where d.kind = 'wait' order by r.id"
)
UNFINISHED = (
    "select c.name, direction, t.bytes, offset_bytes, t.buffer_id, t.start_ns from transfers t "
    "join calls c on c.id = call_id where t.status = 'unfinished' order by t.id"
)


@pytest.mark.parametrize("program", ["opencl_queues", "opencl_queues_direct"])
def test_on_xrt_a_flush_is_the_wait_for_its_queue(tmp_path, program):
    run = profile(tmp_path, [host(program), "flushing", xclbin("basic")])
    assert run.rows(WAITERS) == [("clFlush", "wait")] * 3
    flush_ends = run.column("select end_ns from calls where name = 'clFlush' order by id")
    for end_ns, true in zip(flush_ends, run.truth.of("run"), strict=True):
        assert true.end_ns <= end_ns + run.zero_ns()


def test_elsewhere_a_flush_waits_for_nothing(tmp_path):
    run = profile(tmp_path, [host("opencl_queues"), "flushing", "-"], env=pocl())
    assert {waiter.name for waiter in run.rows(WAITERS)} == {"clFinish"}
    assert run.column("select role from calls where name = 'clFlush'") == ["other"] * 3


def test_the_download_at_which_xrt_aborts_is_unfinished(tmp_path):
    run = profile(tmp_path, [host("opencl_queues"), "not_resident", xclbin("basic")], status=134)
    forgotten = run.value("select id from buffers where bytes = 8192")
    assert run.rows(UNFINISHED) == [("clEnqueueMigrateMemObjects", "d2h", 8192, 0, forgotten, None)]
    assert run.moved() == run.truth.moved()


def test_a_download_that_needs_no_sync_has_no_row(tmp_path):
    run = profile(tmp_path, [host("opencl_queues"), "nothing_to_download", xclbin("basic")])
    assert run.rows("select * from transfers") == run.truth.of("d2h") == []


@pytest.mark.parametrize(("by_event", "kind"), [(0, "queue"), (1, "event")])
def test_the_queues_order_stays_the_queues_through_a_command_that_moves_nothing(tmp_path, by_event, kind):
    run = profile(
        tmp_path, [host("opencl_queues"), "through_nothing", xclbin("basic"), f"by_event={by_event}"]
    )
    between_runs = (
        "select d.kind from dependencies d join runs a on a.id = before_id join runs b on b.id = after_id"
    )
    assert run.column(between_runs) == [kind]


@pytest.mark.parametrize("runtime", ["xrt", "pocl"])
def test_commands_that_never_began_have_the_same_rows_on_every_runtime(tmp_path, runtime):
    design, env = (xclbin("basic"), None) if runtime == "xrt" else ("-", pocl())
    run = profile(tmp_path, [host("opencl_queues"), "held_back", design], status=137, env=env)
    in1, in2, out = run.column("select id from buffers order by id")
    assert run.rows(UNFINISHED) == [
        ("clEnqueueMigrateMemObjects", "h2d", 4096, 0, in1, None),
        ("clEnqueueMigrateMemObjects", "h2d", 4096, 0, in2, None),
        ("clEnqueueReadBuffer", "d2h", 100, 16, out, None),
    ]
    assert run.rows("select kernel, status, start_ns from runs") == [("vadd", "unfinished", None)]
