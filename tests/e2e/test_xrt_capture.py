"""XRT hosts on the software card, against the card's own log."""

from collections import Counter

import pytest
from support.card import ROOT, XFERPROF, Trace, card_environment, execute, host, profile, xclbin


def loops(scenario, *options, design="basic"):
    return [host("xrt_loops"), scenario, xclbin(design), *options]


def features(scenario, *options, design="basic"):
    return [host("xrt_features"), scenario, xclbin(design), *options]


def assert_matches_the_card(run):
    assert run.moved() == run.truth.moved()
    runs = run.rows("select * from runs order by cu, start_ns, id")
    true_runs = sorted(run.truth.of("run"), key=lambda entry: (entry.where, entry.start_ns))
    assert [(row.cu, row.status) for row in runs] == [(entry.where, "ok") for entry in true_runs]
    zero_ns = run.zero_ns()
    for row, entry in zip(runs, true_runs):
        assert row.queued_ns <= row.submit_ns <= row.start_ns <= row.end_ns
        assert row.submit_ns + zero_ns <= entry.start_ns
        # However busy the machine, an end is never seen before it has happened.
        assert entry.end_ns <= row.end_ns + row.end_error_ns + zero_ns


@pytest.mark.parametrize(
    "scenario", ["serial", "pipelined", "queued", "late", "polled", "called_back", "dropped"]
)
def test_counts_bytes_banks_and_cus_are_the_cards(tmp_path, scenario):
    run = profile(tmp_path, loops(scenario))
    assert len(run.truth.of("run")) == 12
    assert_matches_the_card(run)
    assert set(run.column("select cu_source from runs")) == {"inferred"}


def test_threads_land_in_one_trace(tmp_path):
    run = profile(tmp_path, loops("threads", "threads=16", "iterations=5", "elements=1024", design="vadd_x1"))
    assert run.moved() == run.truth.moved()
    assert (
        run.column("select count(*) from runs where status = 'ok' and cu_source = 'exact' group by thread_id")
        == [5] * 16
    )
    assert (
        run.value(
            "select count(*) from runs a, runs b where a.id < b.id and a.start_ns < b.end_ns and b.start_ns < a.end_ns"
        )
        == 0
    )


@pytest.mark.parametrize(
    "command",
    [
        [host("xrt_c_api"), "c_api", xclbin("basic")],
        [host("xrt_c_api"), "xcl_api", xclbin("basic")],
        [host("xrt_c_api"), "xcl_api", xclbin("basic"), "lookup=1"],
    ],
)
def test_the_c_interfaces_give_the_same_rows(tmp_path, command):
    run = profile(tmp_path, command)
    assert_matches_the_card(run)
    assert run.moved() == {("h2d", "DDR[0]", 262144): 24, ("d2h", "DDR[0]", 262144): 12}
    assert Counter(map(tuple, run.rows("select name, buffer_id, access from run_args"))) == {
        ("in1", 1, "read"): 12,
        ("in2", 2, "read"): 12,
        ("out", 3, "write"): 12,
    }
    assert run.value("select count(distinct before_id) from dependencies where kind = 'wait'") == 12


def test_a_serial_host_hides_nothing(tmp_path):
    run = profile(tmp_path, loops("serial"))
    assert run.truth.hidden_fraction() == 0
    assert run.value("select overlap_ns from overlap") == 0


@pytest.mark.parametrize("wait", range(4), ids=["in order", "in reverse", "late", "never"])
def test_queued_runs_share_their_cu_however_the_host_waits(tmp_path, wait):
    run = profile(
        tmp_path,
        loops("queued", f"wait={wait}", "iterations=4", "late_us=900000", design="vadd_x1"),
        NS_PER_ELEMENT=900,
    )
    assert_matches_the_card(run)
    # Each takes 59 ms. Absorbed by one wait, or charged its queueing, one would take twice that or nothing.
    assert all(25e6 < duration < 100e6 for duration in run.column("select end_ns - start_ns from runs"))


def test_a_wrong_guess_of_the_cu_never_puts_two_runs_on_one_at_once(tmp_path):
    run = profile(tmp_path, loops("queued"), EARLIER_USES_vadd_1=3)
    assert run.value("select count(*) from runs where status = 'ok'") == 12
    assert (
        run.value(
            "select count(*) from runs a join runs b using (cu) where a.id < b.id and a.start_ns < b.end_ns and b.start_ns < a.end_ns"
        )
        == 0
    )


def test_polls_in_a_row_are_counted(tmp_path):
    run = profile(tmp_path, loops("polled"))
    assert run.value("select sum(count) from calls where name = 'xrt::run::state'") == int(run.stdout)
    assert run.value("select count(*) from calls") < int(run.stdout)


def test_the_drivers_timestamps_give_the_cards_times(tmp_path):
    run = profile(tmp_path, loops("late"), options=["--quiet", "--driver-timestamps"])
    assert_matches_the_card(run)
    stamped = run.rows("select start_ns from runs where end_error_ns = 0")
    assert len(stamped) >= 10  # a stamp may come too late after its state
    assert {row.start_ns + run.zero_ns() for row in stamped} <= {
        entry.start_ns for entry in run.truth.of("run")
    }


def test_each_kind_of_buffer(tmp_path):
    run = profile(tmp_path, features("buffers"))
    buffers = run.rows(
        "select b.name, b.bytes, b.bank, b.memory_kind, p.name, b.parent_offset_bytes, b.alloc_ns < b.free_ns "
        "from buffers b left join buffers p on p.id = b.parent_id order by b.id"
    )
    assert buffers == [
        ("whole", 65536, "DDR[0]", "device", None, None, 1),
        ("part", 8192, "DDR[0]", "device", "whole", 16384, 1),
        ("user", 8192, "DDR[0]", "user_pointer", None, None, 1),
        ("host_only", 4096, "DDR[0]", "host_only", None, None, 1),
        ("imported", 65536, "DDR[0]", "imported", None, None, 1),
        ("far", 12288, "DDR[1]", "device", None, None, 1),
    ]
    assert run.rows(
        "select name, kind, direction, t.bytes, offset_bytes, src_bank from transfers t join buffers b on b.id = buffer_id order by t.id"
    ) == [
        ("far", "dma", "h2d", 12288, 0, None),
        ("far", "dma", "d2d", 1024, 2048, "DDR[0]"),
        ("whole", "dma", "h2d", 1000, 24, None),
        ("part", "dma", "h2d", 4096, 4096, None),
        ("user", "dma", "h2d", 8192, 0, None),
        ("host_only", "cache", "h2d", 4096, 0, None),
        ("user", "dma", "d2h", 8192, 0, None),
    ]
    assert run.rows(
        "select a.name, b.name, offset_bytes from run_args a join buffers b on b.id = buffer_id order by arg_index"
    ) == [
        ("in1", "part", 0),
        ("in2", "whole", 32768),
        ("out", "user", 0),
    ]
    assert run.rows("select name, bytes from calls where role like 'host_%'") == [
        ("xrt::bo::write", 512),
        ("xrt::bo::read", 256),
    ]


def test_regions_marks_and_a_pause(tmp_path):
    run = profile(tmp_path, features("regions"))
    assert run.rows(
        "select r.name, p.name, r.end_ns > r.start_ns from ranges r left join ranges p on p.id = r.parent_id order by r.id"
    ) == [
        ("vendor's", None, 1),
        *[('frame "1"', None, 1), ("inner", 'frame "1"', 1)] * 3,
        ("vendor's mark", None, 0),
        ("mark", None, 0),
        ("xferprof: paused", None, 1),
    ]
    assert len(run.truth.of("run")) == 5
    assert run.value("select count(*) from runs") == 4
    assert run.rows("select alloc_ns, bank from buffers where bytes = 4096") == [(None, "DDR[0]")] * 3
    assert run.value("select count(*) from run_args") == 12
    assert "paused" in run.diagnostics()


def test_annotations_do_nothing_without_the_profiler():
    assert execute(features("regions"), env=card_environment(env={"XFERPROF_ANNOTATE_1": ""})).stdout == ""


def test_the_tasks_of_a_queue(tmp_path):
    run = profile(tmp_path, features("queue"))
    assert_matches_the_card(run)
    assert run.value("select count(*) from calls where name = 'xrt::queue::enqueue'") == 3


def test_errors_reach_the_host_unchanged_and_are_marked(tmp_path):
    faults = {"FAIL_SYNC": 1, "FAIL_RUN": 1, "HANG_RUN": 2}
    run = profile(tmp_path, features("errors"), **faults)
    assert run.stdout == execute(features("errors"), env=card_environment(**faults)).stdout
    assert "sync: 5" in run.stdout
    assert run.column("select status from transfers order by id") == ["error", "ok", "ok", "ok"]
    assert run.column("select status from runs order by id") == ["error", "error", "ok"]
    assert run.diagnostics()["failed"].count == 3


def test_a_kernel_started_and_polled_by_register(tmp_path):
    run = profile(tmp_path, features("registers", "writes=5600"))
    assert_matches_the_card(run)
    assert run.value("select sum(count) from calls where role = 'registers'") == 4 * (5600 + 7)
    assert run.rows("select distinct name, offset_bytes, access from run_args order by arg_index") == [
        ("in1", 0, "read"),
        ("in2", 800_000, "read"),
        ("out", 1_600_000, "write"),
    ]


@pytest.mark.parametrize("poll", [1, 2], ids=["late", "never"])
def test_an_end_that_was_not_watched_is_a_bound_and_no_hang(tmp_path, poll):
    run = profile(tmp_path, features("registers", f"poll={poll}"), NS_PER_ELEMENT=0)
    assert run.rows("select status, end_timing from runs") == [("ok", "bound")] * 4
    assert "unfinished" not in run.diagnostics()


def test_two_cards_of_one_name_stay_apart_and_a_copy_names_both(tmp_path):
    run = profile(tmp_path, features("card_to_card"), COUNT=2)
    assert run.column("select name from devices") == ["xilinx_software_card_1_0"] * 2
    assert run.rows("select src_device_id, device_id, bytes from transfers where direction = 'd2d'") == [
        (1, 2, 262144)
    ]
    assert run.column("select device_id from runs order by id") == [1, 2]


def test_each_run_is_under_the_cus_then_loaded(tmp_path):
    run = profile(tmp_path, features("two_xclbins", design="vadd_x1"))
    assert run.value("select count(*) from devices") == 1
    loads = run.rows("select * from xclbin_loads")
    assert [load.path.rsplit("/", 1)[1] for load in loads] == ["vadd_x1.xclbin", "vadd_x4.xclbin"]
    assert all(load.end_ns - load.start_ns >= 2_000_000 for load in loads)
    assert run.rows(
        "select u.name, u.xclbin_uuid from runs r join compute_units u on u.id = cu_id order by r.id"
    ) == [(entry.where, loads[index // 4].xclbin_uuid) for index, entry in enumerate(run.truth.of("run"))]


def test_processes_on_one_card_are_one_device(tmp_path):
    words = " ".join(map(str, loops("serial", design="vadd_x1")))
    run = profile(tmp_path, ["sh", "-c", f"{words} & {words}; wait"], SHARED=tmp_path)
    assert run.moved() == run.truth.moved()
    assert run.rows(
        "select count(distinct device_id), count(distinct cu_id), count(distinct process_id), count(*) from runs"
    ) == [(1, 1, 2, 24)]
    assert run.column("select exit_status from processes") == [0, 0, 0]


def test_only_runs_that_queued_on_a_chained_cu_are_spacing(tmp_path):
    queued = profile(
        tmp_path,
        loops("queued", "iterations=4", design="chain"),
        name="queued",
        NS_PER_ELEMENT=900,
        CHAIN_OVERLAP=0.5,
    )
    assert queued.column("select kind from runs order by id") == ["single", "spacing", "spacing", "spacing"]
    assert set(profile(tmp_path, loops("serial", design="chain")).column("select kind from runs")) == {
        "single"
    }


def test_a_restarting_kernel_is_continuous_and_its_mailbox_shows(tmp_path):
    run = profile(tmp_path, features("mailbox", design="mailbox"))
    assert run.rows("select kernel, kind, status from runs") == [("counter", "continuous", "ok")]
    assert (
        run.column("select name from calls where role = 'mailbox'")
        == ["xrt::mailbox::write", "xrt::mailbox::read"] * 3
    )
    assert not run.value("select compute_ns from overlap")


def test_syncs_on_shared_memory_are_cache_rows(tmp_path):
    run = profile(tmp_path, loops("serial", design="zynq"))
    assert run.rows("select kind, count(*), sum(bytes) from transfers") == [
        ("cache", 36, sum(entry.bytes for entry in run.truth.of("cache")))
    ]
    assert run.value("select hidden_fraction from overlap") is None


def test_the_same_bytes_have_the_same_hash(tmp_path):
    run = profile(tmp_path, loops("queued", "iterations=3"), options=["--quiet", "--hash"])
    assert run.column("select count(*) from _transfers where hash is not null group by hash") == [3, 3, 3]


@pytest.mark.parametrize("program", ["serial", "serial_O0"])
def test_calls_have_the_users_own_line(tmp_path, program):
    source = ROOT / "examples/serial.cpp"
    lines = source.read_text().splitlines()
    run = profile(tmp_path, [host(program), xclbin("basic")], NS_PER_ELEMENT=0, MBPS=0)
    for name, text in [
        ("xrt::bo::sync", ".sync("),
        ("xrt::run::start", "= vadd("),
        ("xrt::run::wait", ".wait("),
        ("xrt::bo", "xrt::bo "),
    ]:
        expected = [(str(source), number) for number, line in enumerate(lines, 1) if text in line]
        assert (
            run.rows("select distinct file, line from calls where name = ? order by line", name) == expected
        )


@pytest.mark.parametrize("strip, caller", [("--strip-debug", "main"), ("--strip-all", "stripped+0x")])
def test_without_debug_information_calls_have_a_function_or_an_offset(tmp_path, strip, caller):
    execute(["objcopy", strip, host("serial"), tmp_path / "stripped"])
    run = profile(tmp_path, ["./stripped", xclbin("basic")], NS_PER_ELEMENT=0, MBPS=0)
    places = run.rows("select distinct file, caller from calls where name = 'xrt::bo::sync'")
    assert places and all(place.file is None and place.caller.startswith(caller) for place in places)


def test_stock_sqlite3_reads_every_view(tmp_path):
    run = profile(tmp_path, loops("pipelined"))
    for view in run.column("select name from sqlite_master where type = 'view'"):
        execute(["sqlite3", run.path, f"select * from {view}"])
    assert execute(["sqlite3", run.path, "select count(*) from transfers"]).stdout == "36\n"


def test_mpi_calls_and_ranks(tmp_path):
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", 2]
    recorder = [XFERPROF, "run", "--quiet", "-o", "trace.%r.db", "--"]
    execute(
        [*launcher, *recorder, host("mpi_ranks"), "straggler", xclbin("basic")],
        cwd=tmp_path,
        env=card_environment(COUNT=2),
    )
    for rank in range(2):
        trace = Trace(tmp_path / f"trace.{rank}.db")
        assert trace.column("select rank from processes") == [rank]
        assert trace.rows("select name, detail, bytes from calls where role = 'mpi' order by id") == [
            ("MPI_Barrier", "MPI_COMM_WORLD", None),
            *[("MPI_Allreduce", "MPI_COMM_WORLD", 800)] * 5,
        ]
    assert "mpi" in Trace(tmp_path / "trace.0.db").column("select cause from idle_gaps")
    merged = tmp_path / "all.db"
    execute([XFERPROF, "merge", tmp_path / "trace.0.db", tmp_path / "trace.1.db", "-o", merged])
    assert "rank 1" in execute([XFERPROF, "report", merged]).stdout
