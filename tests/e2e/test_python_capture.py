"""The real PYNQ and PyOpenCL, under `xferprof run` and under `xferprof.record()`."""

import json
import sys

import pytest
from support.card import (
    ROOT,
    WITH_PACKAGE,
    Trace,
    card_environment,
    execute,
    pocl,
    profile,
    python_host,
    run_python,
    with_xbutil,
    xclbin,
    xferprof,
)

ALREADY_RUNNING = f"""
import pynq, pynq_alveo
overlay = pynq.Overlay("{xclbin("vadd_x2")}")
a, b, total = (pynq.allocate(65536, "u4") for _ in range(3))
def work(passes=1, start="call"):
    for value in range(passes):
        pynq_alveo.one_pass(overlay.vadd_2, a, b, total, value, start)
work()
import xferprof
"""


def lines_with(name, text):
    path = ROOT / "tests/hosts" / name
    return [
        (str(path), number) for number, line in enumerate(path.read_text().splitlines(), 1) if text in line
    ]


def test_pynq_under_run_needs_no_package(tmp_path):
    run = profile(tmp_path, [*python_host("pynq_alveo.py"), "serial", xclbin("vadd_x2")])
    assert run.moved() == run.truth.moved() == {("h2d", "DDR[0]", 262144): 24, ("d2h", "DDR[0]", 262144): 12}
    assert run.rows("select api, cu, cu_source, status from runs") == [
        ("pynq", entry.where, "exact", "ok") for entry in run.truth.of("run")
    ]
    assert run.rows(
        "select a.name, b.name, count(*) from run_args a join buffers b on b.id = buffer_id group by 1"
    ) == [("in1", "a", 12), ("in2", "b", 12), ("out", "total", 12)]
    assert run.rows(
        "select distinct file, line from calls where role = 'transfer' order by line"
    ) == lines_with("pynq_alveo.py", ".sync_")
    assert run.rows("select distinct file, line from calls where role = 'start'") == lines_with(
        "pynq_alveo.py", "getattr(kernel"
    )
    assert set(run.diagnostics()) <= {"bound"}


def test_advice_on_pynq_is_in_its_own_terms(tmp_path):
    run = profile(tmp_path, [*python_host("pynq_alveo.py"), "serial", xclbin("vadd_x2"), "elements=524288"])
    fixes = [
        each["fix"] for each in json.loads(xferprof("report", run.path, "--format=json").stdout)["findings"]
    ]
    assert fixes and not any("xrt::" in fix for fix in fixes)


def test_the_search_for_earlier_objects_is_not_the_programs_time_and_keeps_none_alive(tmp_path):
    run = run_python(
        tmp_path,
        ALREADY_RUNNING
        + """
import gc, time, weakref
def get_objects(original=gc.get_objects):
    print(time.monotonic_ns())
    return original()
gc.get_objects = get_objects
with xferprof.record("trace.db"):
    work()
    gone = weakref.ref(a)
    del a
    assert gone() is None
""",
    )
    assert int(run.stdout) < run.zero_ns()


def test_slices_of_one_buffer(tmp_path):
    run = profile(tmp_path, [*python_host("pynq_alveo.py"), "slices", xclbin("vadd_x2")])
    thirds = [(1, 0), (1, 262144), (1, 524288)]
    assert run.rows("select buffer_id, offset_bytes from transfers where bytes = 262144") == thirds
    assert run.rows("select buffer_id, offset_bytes from run_args order by arg_index") == thirds


def test_pynq_2_7_with_runs_that_wait_for_others(tmp_path):
    env = {
        "PYTHONPATH": f"{sys.prefix}/pynq-2.7:{WITH_PACKAGE['PYTHONPATH']}",
        **with_xbutil(tmp_path, '{"runtime": {"build": {"version": "2.13.466"}}}'),
    }
    script = """
assert pynq.__version__ == "2.7.0"
with xferprof.record("trace.db"):
    work(start="start_sw")
    first = overlay.vadd_1.start(a, b, total, len(a))
    overlay.vadd_2.start(total, b, a, len(a), waitfor=(first,)).wait()
"""
    run = run_python(tmp_path, ALREADY_RUNNING + script, env=env, NS_PER_ELEMENT=500)
    assert run.moved() == {("h2d", "DDR[0]", 262144): 2, ("d2h", "DDR[0]", 262144): 1}
    _, first, second = run.rows("select * from runs order by id")
    assert (first.cu, second.cu) == ("vadd_1", "vadd_2")
    assert second.submit_ns < first.end_ns == second.start_ns < second.end_ns
    assert run.rows("select before_id, after_id from dependencies where kind = 'event'") == [
        (first.id, second.id)
    ]
    assert "python_hooks" not in run.diagnostics()


def test_run_leaves_pythons_start_as_it_was(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MINE = 42")
    probe = [python_host("")[0], "-c", "import sitecustomize, sys; print(sitecustomize.MINE, sys.path)"]
    env = {"PYTHONPATH": tmp_path}
    assert (
        profile(tmp_path, probe, env=env).stdout
        == execute(probe, env=card_environment(env=env), cwd=tmp_path).stdout
    )


def test_recording_begins_after_everything_was_made_and_can_be_repeated(tmp_path):
    run = run_python(
        tmp_path,
        ALREADY_RUNNING
        + """
import os, sys
def state():
    classes = [pynq.MMIO, pynq.Register, pynq.DefaultIP, pynq.buffer.PynqBuffer, pynq.Bitstream, pynq.Interrupt]
    classes.append(sys.modules["selectors"].DefaultSelector)
    return [dict(vars(each)) for each in classes], list(sys.meta_path), dict(os.environ)
before = state()
for passes, start in [(2, "call"), (1, "start_sw"), (3, "start")]:
    with xferprof.record("trace.db", force=True) as recording:
        with xferprof.range("frame"):
            work(passes, start)
    work()
    assert len(recording.trace.runs) == passes and state() == before
""",
    )
    assert run.moved() == {("h2d", "DDR[0]", 262144): 6, ("d2h", "DDR[0]", 262144): 3}
    assert run.rows("select kernel, cu, status from runs") == [("vadd", "vadd_2", "ok")] * 3
    assert sorted(run.rows("select name, bytes, bank, alloc_ns from buffers")) == [
        (name, 262144, "DDR[0]", None) for name in ("a", "b", "total")
    ]
    assert run.value("select count(*) from run_args") == 9
    assert run.column("select name from ranges") == ["frame"]
    true_ends = [entry.end_ns - run.zero_ns() for entry in run.truth.of("run")[-4:-1]]
    assert all(
        row.start_ns < end <= row.end_ns + row.end_error_ns
        for row, end in zip(run.rows("select * from runs"), true_ends)
    )


@pytest.mark.parametrize("error", ["ValueError", "KeyboardInterrupt"])
def test_an_exception_propagates_and_the_trace_is_there(tmp_path, error):
    run = run_python(
        tmp_path,
        ALREADY_RUNNING + f'with xferprof.record("trace.db"):\n    work()\n    raise {error}',
        status=None,
    )
    assert run.status != 0 and error in run.stderr
    assert run.value("select count(*) from runs") == 1


def test_nesting_and_overwriting_are_refused_and_cost_nothing(tmp_path):
    run = run_python(
        tmp_path,
        ALREADY_RUNNING
        + """
def refused(*arguments):
    try:
        xferprof.record(*arguments).start()
    except xferprof.Error as error:
        print(error)
with xferprof.record("trace.db"):
    refused()
    work()
refused("trace.db")
with xferprof.record() as recording:
    work(2)
print(len(recording.trace.runs))
""",
    )
    nested, overwriting, count = run.stdout.splitlines()
    assert "do not nest" in nested and "trace.db" in overwriting and count == "2"
    assert run.value("select count(*) from runs") == 1


def test_threads_asyncio_and_multiprocessing(tmp_path):
    run = run_python(
        tmp_path,
        ALREADY_RUNNING
        + """
import asyncio, multiprocessing, threading
def upload(size):
    a[:size].sync_to_device()
async def task(name):
    with xferprof.range(name):
        upload(3)
        await asyncio.sleep(0.01 if name == "short" else 0.2)
if __name__ == "__main__":
    with xferprof.record("trace.db"):
        workers = [threading.Thread(target=upload, args=[1])]
        workers += [multiprocessing.get_context(method).Process(target=upload, args=[2]) for method in ("fork", "spawn")]
        for worker in workers:
            worker.start()
            worker.join()
        asyncio.get_event_loop().run_until_complete(asyncio.gather(task("short"), task("long")))
""",
    )
    small = "select t.bytes, count(distinct t.process_id), count(*), max(caller) from transfers t join calls c on c.id = call_id where t.bytes < 99 group by 1"
    assert run.rows(small) == [(4, 1, 1, "upload"), (8, 2, 2, "upload"), (12, 1, 2, "upload")]
    assert run.column("select name from ranges order by end_ns") == ["short", "long"]


def test_record_under_run_joins_it(tmp_path):
    (tmp_path / "script.py").write_text(
        ALREADY_RUNNING
        + "with xferprof.record() as recording:\n    work(2)\nwork()\nprint(len(recording.trace.runs))"
    )
    run = profile(tmp_path, [python_host("")[0], "script.py"], env=WITH_PACKAGE)
    assert run.stdout == "2\n"
    assert run.moved() == run.truth.moved() and run.value("select count(*) from runs") == 4


PYOPENCL = """
import numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
twice = cl.Program(context, "kernel void twice(global int* v) { v[get_global_id(0)] *= 2; }").build().twice
values = numpy.arange(1000, dtype="i4")
memory = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
def work():
    cl.enqueue_copy(queue, memory, values)
    twice(queue, (1000,), None, memory)
    cl.enqueue_copy(queue, values, memory)
work()
assert values[7] == 14
"""


def test_pyopencl_with_its_own_loader(tmp_path):
    (tmp_path / "script.py").write_text(PYOPENCL)
    run = profile(tmp_path, [python_host("")[0], "script.py"], env={**pocl(), "PYOPENCL_NO_CACHE": 1})
    assert run.moved() == {("h2d", None, 4000): 1, ("d2h", None, 4000): 1}
    assert run.rows("select kernel, end_timing, line from runs join calls c on c.id = call_id") == [
        ("twice", "device", 10)
    ]


def test_pyopencl_on_a_queue_made_before_the_recording(tmp_path):
    script = (
        PYOPENCL + 'import xferprof\nwith xferprof.record("trace.db"):\n    work()\nassert values[7] == 28'
    )
    run = run_python(tmp_path, script, env={**pocl(), "PYOPENCL_NO_CACHE": 1})
    assert run.rows(
        "select direction, t.bytes, name from transfers t join buffers b on b.id = buffer_id"
    ) == [("h2d", 4000, "memory"), ("d2h", 4000, "memory")]
    assert run.rows("select kernel, status, buffer_id from runs join run_args on id = run_id") == [
        ("twice", "ok", 1)
    ]
    assert "no_device_times" in run.diagnostics()


@pytest.fixture(params=["run, on XRT", "record, on XRT", "record, without XRT"])
def on_zynq(request, tmp_path):
    def record(scenario):
        command = [*python_host("pynq_zynq.py"), scenario, int("on XRT" in request.param)]
        if request.param.startswith("run"):
            printed = profile(tmp_path, command).stdout
        else:
            printed = execute(
                [*command, "trace.db"], cwd=tmp_path, env=card_environment(env=WITH_PACKAGE)
            ).stdout
        trace = Trace(tmp_path / "trace.db")
        assert "python_hooks" not in trace.diagnostics()
        assert trace.column("select shared_memory from devices") == [1]
        return trace, json.loads(printed)

    return record


@pytest.mark.parametrize("scenario", ["streaming", "gathering", "asynchronous"])
def test_dma_transfers_are_streams_with_the_bytes_that_arrived(on_zynq, scenario):
    trace, truth = on_zynq(scenario)
    streams = trace.rows(
        "select t.*, name from transfers t join buffers b on b.id = buffer_id where kind = 'stream' order by t.id"
    )
    assert [(row.direction, row.bytes, row.name, row.status) for row in streams] == [
        ("d2h", 1024, "scores", "ok"),
        ("h2d", 4096, "samples", "ok"),
    ] * 3
    for row, (_, start_ns, end_ns) in zip(streams[1::2], truth):
        assert (
            row.start_ns + trace.zero_ns()
            <= start_ns
            < end_ns
            <= row.end_ns + row.end_error_ns + trace.zero_ns()
        )
    assert trace.rows(
        "select direction, count(*) from transfers where kind = 'cache' and bytes = 4096 group by 1"
    ) == [("d2h", 3), ("h2d", 3)]
    assert trace.value("select count(*) from runs") == 0
    assert trace.value("select hidden_fraction from overlap") is None


def test_a_receive_has_no_size_unless_the_host_asked_for_it(on_zynq):
    trace, _ = on_zynq("polling")
    assert trace.column(
        "select bytes from transfers where kind = 'stream' and direction = 'd2h' order by id"
    ) == [None, 1024]


def test_a_decorated_coroutines_region_covers_its_work(tmp_path):
    script = """
        import asyncio, xferprof

        @xferprof.range("job")
        async def job():
            await asyncio.sleep(0.02)

        async def both():
            await asyncio.gather(job(), job())

        with xferprof.record("trace.db"):
            asyncio.run(both())
            xferprof.pause()
            xferprof.resume()"""
    run = run_python(tmp_path, script)
    assert run.column("select end_ns - start_ns >= 19000000 from ranges where name = 'job'") == [1, 1]
    assert (
        run.value("select count(*) from ranges where name = 'xferprof: paused' and end_ns >= start_ns") == 1
    )


def test_movers_that_are_never_polled_are_bounded_and_no_busy_device(on_zynq):
    trace, _ = on_zynq("movers")
    assert trace.rows("select status, end_timing from runs where cu = 'idma'") == [("ok", "bound")] * 3
    assert trace.rows(
        "select distinct cu, a.name, b.name, offset_bytes from runs r join run_args a on r.id = run_id join buffers b on b.id = buffer_id"
    ) == [
        ("odma", "data", "results", 0),
        ("idma", "data", "packed", 64),
    ]
    assert json.loads(xferprof("report", trace.path, "--format", "json").stdout)["verdict"]["limit"] == "host"
    assert trace.value("select sum(duration_ns) <= max(end_ns) - min(start_ns) from iterations")


def test_every_route_to_a_register_is_seen_and_none_is_read_by_the_profiler(on_zynq):
    trace, truth = on_zynq("routes")
    assert trace.rows("select cu, status from runs") == [("idma", "ok")] * 3
    # Setting AP_START reads the register first.
    assert trace.value("select sum(count) from calls where role = 'poll'") == truth[-1][1] - 1
    assert trace.value("select sum(count) from calls where role = 'registers'") == 1 + 40 + 1
    assert trace.rows("select distinct file from calls where role = 'start'") == [
        (str(ROOT / "tests/hosts/pynq_zynq.py"),)
    ]


def test_a_receive_that_never_ends_is_unfinished(on_zynq):
    trace, _ = on_zynq("hanging")
    assert trace.rows("select status, end_ns from transfers") == [("unfinished", None)]
