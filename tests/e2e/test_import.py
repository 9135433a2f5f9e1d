"""Importing what XRT's own profiler writes: on the software card, and on real boards."""

import json
import shutil
from collections import Counter

import pytest
from support.card import (
    REAL_DATA,
    Trace,
    Truth,
    card_environment,
    execute,
    host,
    profile,
    xclbin,
    xferprof,
)

SAMPLES = REAL_DATA / "vitis_traces"


def profiler_on(folder, *layers):
    (folder / "xrt.ini").write_text("[Debug]\n" + "".join(f"{layer}=true\n" for layer in layers))
    return {"XRT_INI_PATH": folder / "xrt.ini"}


def vendor_profile(folder, program, scenario, *layers):
    environment = card_environment(folder / "card.log", profiler_on(folder, *layers))
    execute([host(program), scenario, xclbin("vadd_x1"), "iterations=5"], cwd=folder, env=environment)
    return Truth(folder / "card.log")


def imported(folder, *arguments, name="imported.db"):
    xferprof("import", *arguments, "-o", folder / name)
    return Trace(folder / name)


def lengths_ns(intervals):
    return sum(interval.end_ns - interval.start_ns for interval in intervals)


@pytest.mark.parametrize(
    ("program", "layers"),
    [
        ("opencl_loops", ["opencl_trace"]),
        ("opencl_loops", ["lop_trace"]),
        ("opencl_loops", ["opencl_trace", "native_xrt_trace", "lop_trace"]),
        ("xrt_loops", ["native_xrt_trace"]),
    ],
)
def test_each_transfer_and_run_of_the_card_is_one_row(tmp_path, program, layers):
    truth = vendor_profile(tmp_path, program, "pipelined", *layers)
    trace = imported(tmp_path, tmp_path)
    runs = truth.of("run")
    assert trace.value("select count(*) from runs where status = 'ok'") == len(runs) == 5
    # The host sees a run from before it starts until after it ends.
    assert trace.value("select sum(end_ns - submit_ns) from runs") >= lengths_ns(runs)
    assert trace.value("select count(*) from transfers where direction = 'd2h'") == len(truth.of("d2h"))
    if "native_xrt_trace" in layers:
        assert Counter(trace.column("select direction from transfers")) == Counter(
            entry.what for entry in truth.of("h2d", "d2h")
        )
    if "opencl_trace" in layers:
        assert set(trace.column("select kernel from runs")) == {"vadd"}
        assert trace.value("select sum(bytes) from transfers where direction = 'd2h'") == sum(
            entry.bytes for entry in truth.of("d2h")
        )
    elif "native_xrt_trace" in layers:
        assert Counter(map(tuple, trace.rows("select direction, bytes from transfers"))) == Counter(
            (entry.what, entry.bytes) for entry in truth.of("h2d", "d2h")
        )
    else:
        assert trace.value("select count(bytes) from transfers") == 0
        assert "no bytes" in " ".join(trace.column("select message from diagnostics"))


def test_bytes_that_xrt_leaves_out_of_a_migration_are_reported(tmp_path):
    vendor_profile(tmp_path, "opencl_loops", "pipelined", "opencl_trace")
    assert (
        "may be too low"
        in imported(tmp_path, tmp_path / "opencl_trace.csv", name="alone.db").diagnostics()["bytes"].message
    )
    (message,) = imported(tmp_path, tmp_path).column("select message from diagnostics where kind = 'bytes'")
    assert "too low" in message


def test_a_summary_a_folder_and_files_saved_by_a_spreadsheet_agree(tmp_path):
    vendor_profile(tmp_path, "opencl_loops", "serial", "opencl_trace")
    lines = (tmp_path / "opencl_trace.csv").read_text().splitlines()
    saved = tmp_path / "saved" / "Kopie von run.txt"
    saved.parent.mkdir()
    rows = [[f'"{cell.replace(".", ",")}"' for cell in (line.split(",") + [""] * 9)[:10]] for line in lines]
    saved.write_text("".join(";".join(row) + "\r\n" for row in rows), encoding="utf-8-sig")
    sql = "select direction, bytes, start_ns, end_ns from transfers union all select kernel, 0, start_ns, end_ns from runs"
    sources = [tmp_path, tmp_path / "xrt.run_summary", saved]
    first, *others = [imported(tmp_path, path, name=f"{i}.db").rows(sql) for i, path in enumerate(sources)]
    assert len(first) >= 15
    assert others == [first, first]


def test_with_puts_the_true_times_of_monitors_on_a_captured_trace(tmp_path):
    """The card has no monitors, so their file is made from its log, on the clock of XRT's real native trace."""
    command = [host("xrt_loops"), "serial", xclbin("vadd_x1"), "iterations=5"]
    captured = profile(tmp_path, command, env=profiler_on(tmp_path, "native_xrt_trace"))
    native = imported(tmp_path, tmp_path / "native_trace.csv", name="native.db")
    # XRT's zero is known only as well as its calls fit into ours.
    syncs = "select start_ns, end_ns from calls where name = 'xrt::bo::sync' order by id"
    pairs = list(zip(captured.rows(syncs), native.rows(syncs), strict=True))
    latest_ns = min(ours.end_ns - theirs.end_ns for ours, theirs in pairs)
    doubt_ns = latest_ns - max(ours.start_ns - theirs.start_ns for ours, theirs in pairs)
    zero_ns = captured.zero_ns() + latest_ns
    runs = captured.truth.of("run")
    events = "".join(
        f"{9000 + 2 * i},0,{(run.start_ns - zero_ns) / 1e6:.6f},1,KERNEL,1,2\n"
        f"{9001 + 2 * i},{9000 + 2 * i},{(run.end_ns - zero_ns) / 1e6:.6f},1,KERNEL,1,2\n"
        for i, run in enumerate(runs)
    )
    header = f"HEADER\nVTF File Version,1.1\nPID,{runs[0].pid}\nSTRUCTURE\nMAPPING\n1,vadd\n2,vadd_1\n"
    (tmp_path / "device_trace_0.csv").write_text(f"{header}EVENTS\n{events}DEPENDENCIES\n")

    joined = imported(tmp_path, tmp_path, "--with", captured.path)
    assert joined.moved() == captured.truth.moved()
    for row, run in zip(joined.rows("select * from runs order by id"), runs, strict=True):
        assert (row.end_ns - row.start_ns, row.end_timing) == (run.end_ns - run.start_ns, "device")
        assert abs(row.end_ns + joined.zero_ns() - run.end_ns) <= row.end_error_ns + doubt_ns


def test_bad_input_gets_one_line_and_leaves_no_file(tmp_path):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "prices.csv").write_text("a,b\n1,2\n")
    (tmp_path / "cut.run_summary").write_text('{"files": [')
    (tmp_path / "trace.gz").write_bytes(b"\x1f\x8b\x08")
    before = set(tmp_path.iterdir())
    causes = {
        "missing.csv": "No such file",
        "empty.csv": "is empty",
        "prices.csv": "prices.csv:1: unknown format",
        "cut.run_summary": "no whole run summary",
        "trace.gz": "gunzip",
    }
    for name, cause in causes.items():
        stderr = xferprof("import", name, "-o", "out.db", cwd=tmp_path, status=2).stderr
        assert cause in stderr
        assert stderr.count("\n") == 1
    assert (
        "is an input"
        in xferprof("import", "prices.csv", "-o", "prices.csv", "--force", cwd=tmp_path, status=2).stderr
    )
    assert set(tmp_path.iterdir()) == before


needs_samples = pytest.mark.skipif(
    not SAMPLES.is_dir(), reason=f"the traces of real boards are not in {SAMPLES}"
)


# Uploads and downloads as (count, bytes); runs as (count, ns). The vendor's own summaries agree with these.
@needs_samples
@pytest.mark.parametrize(
    ("sample", "h2d", "d2h", "runs"),
    [
        ("xrt2.3_u50_timeline", (3, 432), (3, 432), (3, 378_799)),
        ("xrt2.6_f1_timeline_with_cu", (4, 81920), (1, 16384), (1, 37_224)),
        ("sw_emu_timeline", (3, 1664), (3, 640), (3, 324_147)),
        ("xrt2.14_u280_opencl", (5, 787419200), (2, 536870912), (1, 2_177_609)),
        ("xrt2.14_u280_opencl_overlapped", (196, 757569152), (114, 536878080), (112, 718_804_445)),
        (
            "xrt2.20_kv260_native",
            (102, 101 * 786432 + 2**20),
            (102, 101 * 262144 + 2**20),
            (101, pytest.approx(2879.21e6, rel=0.002)),
        ),
        ("hw_emu_topk", (0, None), (0, None), (1, 6748)),
        ("hw_emu_gemm", (0, None), (0, None), (1, 2317)),
    ],
)
def test_the_totals_of_real_boards(tmp_path, sample, h2d, d2h, runs):
    trace = imported(tmp_path, SAMPLES / sample)
    for direction, expected in (("h2d", h2d), ("d2h", d2h)):
        assert trace.rows("select count(*), sum(bytes) from transfers where direction = ?", direction) == [
            expected
        ]
    assert trace.rows(
        "select count(*), sum(coalesce(sim_end_ns - sim_start_ns, end_ns - start_ns)) from runs"
    ) == [runs]
    assert json.loads(xferprof("report", trace.path, "--format", "json").stdout)["verdict"]["headline"]


def report_of(trace, *options):
    return json.loads(xferprof("report", trace.path, "--format", "json", *options).stdout)


@needs_samples
def test_a_board_whose_clock_xrt_took_for_twice_as_fast(tmp_path):
    trace = imported(tmp_path, SAMPLES / "xrt2.6_edge_wrong_clock")
    # The summary's counters say 384.974 ms, at 300 MHz.
    assert trace.value("select sum(end_ns - start_ns) from runs") == pytest.approx(2 * 384.974e6, rel=0.005)
    assert report_of(trace)["verdict"]["limit"] == "compute"


@needs_samples
def test_a_board_whose_monitors_are_behind_the_host(tmp_path):
    (run,) = imported(tmp_path, SAMPLES / "xrt2.6_f1_clock_offset").rows("select * from runs")
    assert 5_287_091_188 == run.submit_ns < run.start_ns < run.end_ns < 5_287_454_754
    assert run.end_ns - run.start_ns == 34_972


@needs_samples
def test_cus_that_only_the_summary_names(tmp_path):
    trace = imported(tmp_path, SAMPLES / "edge_five_cus")
    assert trace.column("select count(*) from runs group by cu order by cu") == [23, 28, 25, 19, 10]
    assert trace.value("select sum(end_ns - start_ns) from runs") == pytest.approx(279.749e6, rel=0.01)


@needs_samples
def test_a_host_that_waits_in_blocking_maps(tmp_path):
    trace = imported(tmp_path, SAMPLES / "edge_blocking_maps")
    assert (
        trace.value("select count(*) from calls where name = 'clEnqueueMapBuffer' and role = 'transfer'") == 3
    )
    assert report_of(trace)["critical_path"]["total_ns"]["compute"] >= 2.4e6


def test_a_window_is_on_the_simulators_clock_where_there_is_no_other(tmp_path):
    header = "Device,Binary,Kernel,Compute Unit,Function,Data Type,Index,Start (ms),End (ms),Value"
    runs = [f"card,design,vadd,vadd_1,top,top,0,0.0{tens}0,0.0{tens}6,0" for tens in (1, 2, 3)]
    (tmp_path / "timeline_kernels.csv").write_text("\n".join(["Kernel trace events", header, *runs, ""]))
    trace, window = imported(tmp_path, tmp_path), ["--from", "22us", "--to", "34us"]
    (unit,) = report_of(trace, *window)["devices"][0]["compute_units"]
    assert (unit["runs"], unit["sim_busy_ns"]) == (2, 8000)
    rows = xferprof(
        "query", trace.path, "select sim_start_ns, sim_end_ns from runs", "--format", "csv", *window
    )
    assert rows.stdout.split()[1:] == ["22000,26000", "30000,34000"]


@needs_samples
def test_a_kria_boards_syncs_are_no_link_traffic(tmp_path):
    board = SAMPLES / "xrt2.20_kv260_native"
    shutil.copy(board / "native_trace.csv", tmp_path)
    for i, arguments in enumerate([[board], [tmp_path / "native_trace.csv", "--shared-memory"]]):
        trace = imported(tmp_path, *arguments, name=f"{i}.db")
        assert trace.column("select distinct kind from transfers") == ["cache"]
        assert trace.value("select hidden_fraction from overlap") is None


@needs_samples
def test_threads_of_a_native_host(tmp_path):
    trace = imported(tmp_path, SAMPLES / "xrt2.13_native_threads")
    totals = trace.rows(
        "select direction, count(*), round(sum(end_ns - start_ns) / 1e6, 3) from transfers group by 1"
    )
    assert totals == [("d2h", 34, 0.770), ("h2d", 18, 1.068)]
    assert trace.value("select count(*) from runs") == 18


@needs_samples
@pytest.mark.parametrize("sample", ["xrt2.11_no_events", "device_trace_empty"])
def test_traces_without_events_say_so(tmp_path, sample):
    assert (
        "nothing to import" in xferprof("import", SAMPLES / sample, "-o", tmp_path / "t.db", status=2).stderr
    )


# Bursts and bytes as the summaries' tables "Top Data Transfer" have them, or the simulator's log.
@needs_samples
@pytest.mark.parametrize(
    ("sample", "bursts", "megabytes", "cycles"),
    [
        ("xrt2.6_f1_timeline_with_cu", 48, 0.049152, 0.037224e-3 * 250e6),
        ("xrt2.6_f1_clock_offset", 48, 0.049152, 0.034972e-3 * 250e6),
        ("xrt2.6_edge_wrong_clock", 8_651_776, 68.1574, 384.974e-3 * 300e6),
        ("xrt2.20_kv260_native", 65_448 + 51_712, 80.6707 + 51_712 * 512e-6, None),
        ("hw_emu_topk", None, (5736 + 8) / 1e6, None),
    ],
)
def test_the_ports_and_cycles_of_real_kernels(tmp_path, sample, bursts, megabytes, cycles):
    trace = imported(tmp_path, SAMPLES / sample)
    assert trace.value("select sum(bursts) from kernel_traffic") == bursts
    assert trace.value("select sum(bytes) / 1e6 from kernel_traffic") == pytest.approx(megabytes, rel=1e-5)
    assert trace.value("select sum(cycles) from runs") == (cycles and pytest.approx(cycles, rel=1e-3))
    outside = "select count(*) from kernel_traffic k join runs r on r.id = run_id where k.end_ns < r.start_ns or k.start_ns > r.end_ns"
    assert trace.value(outside) == 0


@needs_samples
def test_a_real_kernel_that_reads_word_by_word_is_suspected_but_not_called_starved(tmp_path):
    report = report_of(imported(tmp_path, SAMPLES / "xrt2.6_edge_wrong_clock"))
    assert "m_axi_p1 makes 8,388,608 bursts of only 4 B" in " ".join(report["verdict"]["notes"])
    assert [cu["starved_by"] for cu in report["inside_cus"]] == [None]


@needs_samples
def test_the_stalls_of_a_real_emulation(tmp_path):
    (cu,) = report_of(imported(tmp_path, SAMPLES / "hw_emu_gemm"))["inside_cus"]
    assert cu["stalled_fraction"] == pytest.approx({"memory": 0.04173, "stream": 0, "dataflow": 0}, abs=5e-4)
    assert cu["starved_by"] is None
