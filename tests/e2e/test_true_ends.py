"""What capture saw of an end, against the card's log; and OpenCL's ends when the host does not wait."""

import pytest
from support.card import host, pocl, profile, xclbin


def on_card(scenario, *options):
    return [host("xrt_loops"), scenario, xclbin("vadd_x1"), *options]


@pytest.mark.parametrize("scenario", ["serial", "pipelined", "polled", "called_back"])
def test_no_run_is_found_done_before_the_card_has_ended_it(tmp_path, scenario):
    run = profile(tmp_path, on_card(scenario), INTERRUPT_US=300)
    rows = run.rows("select submit_ns, last_busy_ns, end_ns, first_done_ns from runs order by id")
    zero_ns = run.zero_ns()
    for row, true in zip(rows, run.truth.of("run"), strict=True):
        assert list(row) == sorted(row)
        assert row.first_done_ns >= true.end_ns - zero_ns


def test_a_run_ends_before_its_late_waiter_wakes(tmp_path):
    run = profile(tmp_path, on_card("woken_late", "iterations=3", "elements=2000000", "late_us=500000"))
    delays_ns = run.column(
        "select c.end_ns - r.first_done_ns from runs r join dependencies d on d.before_id = r.id "
        "join calls c on c.id = d.after_id where c.end_ns - c.start_ns > 500e6"
    )
    assert max(delays_ns) > 100e6


def test_a_host_that_dies_in_its_callback_leaves_that_command(tmp_path):
    run = profile(tmp_path, [host("opencl_loops"), "killed_in_callback", "-"], env=pocl(), status=137)
    assert run.rows("select status, end_timing from runs") == [("ok", "device")]


def test_a_host_that_dies_in_a_wait_leaves_what_had_ended_meanwhile(tmp_path):
    command = [host("opencl_loops"), "killed_while_hanging", "-", "iterations=3"]
    run = profile(tmp_path, command, env=pocl(), status=142)
    assert run.column("select status from runs order by id") == ["ok", "ok", "ok", "unfinished"]
