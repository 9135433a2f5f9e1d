"""OpenCL hosts: on XRT against the card's log, and on PoCL against its own events."""

import pytest
from support.card import card_environment, execute, host, pocl, profile, xclbin

BYTES = 262144
ON_XRT = pytest.mark.parametrize("program", ["opencl_loops", "opencl_loops_direct"], ids=["loader", "direct"])


def on_xrt(scenario, program="opencl_loops"):
    return [host(program), scenario, xclbin("basic")]


def on_pocl(scenario, *options, program="opencl_loops"):
    return [host(program), scenario, "-", *options]


def record_either(tmp_path, runtime, scenario, **options):
    command, env = (on_xrt(scenario), None) if runtime == "xrt" else (on_pocl(scenario), pocl())
    return profile(tmp_path, command, env=env, **options)


def assert_nothing_outside_its_calls(run):
    operations = "(select id, call_id, queued_ns, start_ns, end_ns from transfers union all select id, call_id, queued_ns, start_ns, end_ns from runs)"
    assert (
        run.value(
            f"select count(*) from {operations} o left join calls c on c.id = call_id where c.id is null or o.start_ns < c.start_ns"
        )
        == 0
    )
    assert (
        run.value(
            f"select count(*) from {operations} o join dependencies d on before_id = o.id join calls c on c.id = after_id where o.end_ns > c.end_ns"
        )
        == 0
    )


@ON_XRT
@pytest.mark.parametrize("scenario", ["serial", "pipelined", "implicit", "ordered"])
def test_on_xrt_each_movement_and_run_is_one_row(tmp_path, program, scenario):
    run = profile(tmp_path, on_xrt(scenario, program))
    assert "ERROR" not in run.stdout + run.stderr
    assert run.moved() == run.truth.moved() != {}
    assert sorted(run.column("select cu from runs where status = 'ok'")) == sorted(
        entry.where for entry in run.truth.of("run")
    )
    assert run.column("select api from transfers union select api from runs") == ["opencl"]
    assert run.value("select count(*) from calls where name not like 'cl%'") == 0
    assert run.value("select count(*) from devices") == 1
    assert run.value("select count(*) from buffers") == run.value(
        "select count(*) from calls where role = 'alloc'"
    )
    assert run.value("select count(*) from buffers where bank is null") == 0
    assert_nothing_outside_its_calls(run)


def test_on_xrt_a_migration_owns_its_syncs_and_a_kernel_those_made_for_it(tmp_path):
    run = profile(tmp_path, on_xrt("pipelined"))
    owners = "select c.name, direction, implicit, count(*) from transfers t join calls c on c.id = call_id group by 1, 2, 3"
    assert run.rows(owners)[:2] == [
        ("clEnqueueMigrateMemObjects", "d2h", 0, 12),
        ("clEnqueueMigrateMemObjects", "h2d", 0, 24),
    ]
    assert (
        run.column("select count(*) from transfers where direction = 'h2d' and not implicit group by call_id")
        == [2] * 12
    )
    run = profile(tmp_path, on_xrt("implicit"), name="implicit")
    assert run.rows(owners) == [
        ("clEnqueueMapBuffer", "d2h", 0, 1),
        ("clEnqueueTask", "h2d", 1, len(run.truth.of("h2d"))),
    ]
    assert run.column("select bytes from _buffers where unaligned") == [BYTES]


def test_on_xrt_a_refused_or_held_command_takes_no_syncs_from_later_ones(tmp_path):
    run = profile(tmp_path, [*on_xrt("overtaking"), "iterations=200", "elements=1024"])
    assert run.rows(
        "select c.name, count(*), count(distinct call_id), sum(implicit) "
        "from transfers left join calls c on c.id = call_id group by 1"
    ) == [
        ("clEnqueueMigrateMemObjects", 1, 1, 0),
        ("clEnqueueReadBuffer", 1, 1, 0),
        ("clEnqueueWriteBuffer", 200, 200, 0),
    ]


@pytest.mark.parametrize("runtime", ["xrt", "pocl"])
def test_buffers_have_their_release(tmp_path, runtime):
    run = record_either(tmp_path, runtime, "implicit")
    assert run.column("select free_ns > alloc_ns from buffers order by id") == [None, 1, 1, 1]


def test_on_pocl_a_host_without_profiling_or_events_gets_device_times(tmp_path):
    run = profile(tmp_path, on_pocl("serial"), env=pocl())
    assert run.moved() == {("h2d", None, BYTES): 24, ("d2h", None, BYTES): 12}
    assert run.rows("select distinct kernel, start_timing, end_timing, status from runs") == [
        ("vadd", "device", "device", "ok")
    ]
    assert run.rows(
        "select a.name, access, b.name, count(*) from run_args a join buffers b on b.id = buffer_id group by arg_index"
    ) == [
        ("in1", "read", None, 12),
        ("in2", "read", None, 12),
        ("out", "write", "sum", 12),
    ]
    assert run.value("select overlap_ns from overlap") == 0
    assert_nothing_outside_its_calls(run)


def test_on_pocl_durations_are_its_events(tmp_path):
    run = profile(tmp_path, on_pocl("pipelined"), env=pocl())
    events = [int(end) - int(start) for start, end in map(str.split, run.stdout.splitlines())]
    assert run.column("select end_ns - start_ns from runs order by id") == pytest.approx(
        events[1::3], abs=2000
    )
    migrations = run.column(
        "select max(end_ns) - min(start_ns) from transfers where direction = 'h2d' group by call_id"
    )
    assert migrations == pytest.approx(events[0::3], abs=2000)
    assert run.rows("select distinct access, access_source from run_args order by arg_index") == [
        ("read", "declared"),
        ("write", "declared"),
    ]


@pytest.mark.parametrize("runtime", ["xrt", "pocl"])
def test_order_passes_through_user_events_barriers_and_markers(tmp_path, runtime):
    run = record_either(tmp_path, runtime, "ordered")
    named = "(select t.id, name from transfers t join calls c on c.id = call_id union all select id, kernel from runs union all select id, name from calls)"
    edges = run.rows(
        f"select distinct b.name, a.name from dependencies join {named} b on b.id = before_id join {named} a on a.id = after_id"
    )
    assert {
        ("clSetUserEventStatus", "clEnqueueWriteBuffer"),
        ("clEnqueueWriteBuffer", "vadd"),
        ("vadd", "clEnqueueReadBuffer"),
        ("clEnqueueReadBuffer", "clFinish"),
    } <= set(edges)
    assert run.value("select min(start_ns - queued_ns) from transfers") > 19_000_000


@pytest.mark.parametrize("runtime", ["xrt", "pocl"])
def test_a_killed_host_leaves_the_commands_that_it_never_waited_for(tmp_path, runtime):
    run = record_either(tmp_path, runtime, "killed", status=137)
    assert run.column("select status from runs") == ["ok"] * 12


@pytest.mark.parametrize(
    "command, env",
    [
        (on_xrt("unprofiled"), None),
        (on_pocl("unprofiled"), pocl()),
        (on_pocl("properties", program="pocl_commands"), pocl()),
    ],
)
def test_the_host_sees_the_properties_and_errors_that_it_would_have(tmp_path, command, env):
    unwatched = execute(command, env=card_environment(env=env)).stdout
    assert unwatched
    assert profile(tmp_path, command, env=env).stdout == unwatched


def test_every_kind_of_transfer(tmp_path):
    run = profile(tmp_path, on_pocl("every_transfer", program="pocl_commands"), env=pocl())
    rows = run.rows(
        "select c.name, direction, t.bytes, offset_bytes from transfers t join calls c on c.id = call_id where t.status = 'ok' order by t.id"
    )
    assert [(name.replace("clEnqueue", ""), *rest) for name, *rest in rows] == [
        ("clCreateBuffer", "h2d", 8192, 0),
        ("WriteBufferRect", "h2d", 60, None),
        ("ReadBufferRect", "d2h", 60, None),
        ("CopyBuffer", "d2d", 100, 64),
        ("CopyBufferRect", "d2d", 60, None),
        ("FillBuffer", "d2d", 200, 8),
        ("MapBuffer", "d2h", 301, 128),
        ("MapBuffer", "d2h", 302, 128),
        ("UnmapMemObject", "h2d", 302, 128),
        ("UnmapMemObject", "h2d", 304, 128),
        ("MigrateMemObjects", "d2h", 8192, 0),
        ("MigrateMemObjects", "d2h", 16384, 0),
        ("WriteImage", "h2d", 80, None),
        ("ReadImage", "d2h", 80, None),
        ("FillImage", "d2d", 80, None),
        ("CopyImage", "d2d", 80, None),
        ("CopyImageToBuffer", "d2d", 80, None),
        ("CopyBufferToImage", "d2d", 80, None),
        ("SVMMemcpy", "h2d", 400, 16),
        ("SVMMemFill", "d2d", 500, 0),
        ("SVMMemcpy", "d2h", 600, 0),
    ]
    assert run.rows("select memory_kind, offset_bytes from run_args join buffers b on b.id = buffer_id") == [
        ("svm", 0),
        ("svm", 1024),
        ("svm", 2048),
    ]


def test_the_layer_sees_a_call_that_passes_no_bound_hook(tmp_path):
    run = profile(tmp_path, on_pocl("layer", program="pocl_commands"), env=pocl())
    assert run.moved() == {("h2d", None, 4): 1}


def test_a_loader_without_layers_is_enough(tmp_path):
    run = profile(tmp_path, ["env", "-u", "OPENCL_LAYERS", *on_pocl("serial")], env=pocl())
    assert run.value("select count(*) from transfers where end_timing = 'device'") == 36
