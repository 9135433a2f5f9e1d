"""What a trace says that recording it cost."""

import json
import os
from pathlib import Path

import pytest
from support.card import host, pocl, profile, xclbin, xferprof

HASHING = "xferprof: hash the bytes moved"


def costs(run):
    return {
        key: int(value) for key, value in run.rows("select * from trace_info where key like '%overhead_ns'")
    }


def commands(count):
    return [host("opencl_loops"), "command_cost", "-", f"iterations={count}"]


def test_hashing_is_a_call_of_the_profilers_own_between_the_hosts(tmp_path):
    command = [host("xrt_loops"), "serial", xclbin("vadd_x1"), "iterations=3", "elements=1000000"]
    run = profile(tmp_path, command, options=["--quiet", "--hash"], MBPS=0, NS_PER_ELEMENT=0)
    calls = run.rows("select name, role, start_ns, end_ns from calls order by id")
    hashes = [call for call in calls if call.name == HASHING]
    assert [call.role for call in hashes] == ["other"] * len(run.truth.of("h2d", "d2h"))
    assert all(earlier.end_ns <= later.start_ns for earlier, later in zip(calls, calls[1:]))
    # No processor hashes 4 MB in 10 us.
    assert costs(run)["overhead_ns"] >= sum(call.end_ns - call.start_ns for call in hashes) > 9 * 10_000
    assert costs(run)["operation_overhead_ns"] == 0

    # The last hash lies after the span.
    hashing_ns = sum(call.end_ns - call.start_ns for call in hashes[:-1])
    report = json.loads(xferprof("report", run.path, "--format", "json").stdout)
    assert report["span"]["profiler_ns"] == hashing_ns
    assert report["disturbance"]["added_ns"] == pytest.approx(
        hashing_ns, abs=costs(run)["overhead_ns"] - hashing_ns
    )
    assert run.value("select sum(end_ns - start_ns) from idle_gaps where cause = 'profiler'") > hashing_ns / 2


def test_a_drivers_share_is_absent_until_a_long_recording_has_had_it_measured(tmp_path):
    drivers = Path(os.environ["XDG_CACHE_HOME"]) / "xferprof/drivers"
    short = profile(tmp_path, commands(10), env=pocl("basic"), name="short")
    assert costs(short).keys() == {
        f"{part}overhead_ns" for part in ("", "call_", "collection_", "first_use_")
    }
    assert not drivers.exists()

    assert profile(tmp_path, commands(1000), env=pocl("basic"), name="long").stderr == ""
    # On a busy machine the probe rightly finds nothing, so the figures are put in its place.
    (measurement,) = drivers.iterdir()
    measurement.write_text(measurement.read_text().splitlines()[0] + "\n900000000 90000000 ns\n")
    later = costs(profile(tmp_path, commands(10), env=pocl("basic"), name="later"))
    assert later["operation_overhead_ns"] == pytest.approx(990e6, abs=40e6)
    assert later["overhead_ns"] > 10 * 990e6


def test_a_host_with_profiling_and_events_of_its_own_needs_no_probe(tmp_path):
    run = profile(tmp_path, [host("opencl_loops"), "pipelined", "-"], env=pocl())
    assert "operation_overhead_ns" in costs(run)
