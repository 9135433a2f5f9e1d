"""A Verilog kernel under Verilator, behind XRT's emulation library: its waveform against the testbench's counters."""

import json
import re
import shutil
from collections import Counter, namedtuple
from pathlib import Path

import pytest
from support.browser import Browser
from support.card import BUILD, Trace, execute, host, profile, run_python, xclbin, xferprof
from support.emulation import emulation, verilog_kernel
from support.waveforms import pulses, read_by_gtkwave, resaved_by_gtkwave

PERIOD_PS = 3334
ELEMENTS, RUNS = 70, 3  # the last burst of 32 words is a short one
SIZE = [f"elements={ELEMENTS}", f"iterations={RUNS}"]
HOSTS = {
    "compute_bound": [host("xrt_loops"), "framed", xclbin("emulated"), *SIZE],
    "starved": [host("opencl_loops"), "pipelined", xclbin("emulated"), *SIZE],
}
PORTS = [("m_axi_gmem0", "read"), ("m_axi_gmem0", "write"), ("m_axi_gmem1", "read")]
CountedRun = namedtuple("CountedRun", "cu end_ps cycles stalled_cycles ports")


class Simulation:
    def __init__(self, folder, variant, **settings):
        with emulation(folder) as env:
            self.trace = profile(
                folder, HOSTS[variant], env=env, **verilog_kernel(folder, variant), **settings
            ).path
        self.vcd = folder / "sim.vcd"
        self.runs = []
        for cu, *numbers in map(str.split, (folder / "counters.txt").read_text().splitlines()):
            end_ps, cycles, stalled_cycles, *ports = map(int, numbers)
            self.runs.append(CountedRun(cu, end_ps, cycles, stalled_cycles, ports))
        self.joined = self.join(self.vcd)

    def join(self, vcd):
        xferprof("import", vcd, "--with", self.trace, "-o", vcd.with_suffix(".db"))
        return Trace(vcd.with_suffix(".db"))

    def refusals(self, vcd, folder):
        """Of import and of export, neither of which may leave a file."""
        before = set(folder.iterdir())
        commands = [
            ["import", vcd, "--with", self.trace, "-o", folder / "out.db"],
            ["export", self.trace, "--format", "vcd", "--waveform", vcd, "-o", folder / "out.vcd"],
        ]
        messages = [xferprof(*command, status=2).stderr for command in commands]
        assert set(folder.iterdir()) == before
        return messages


@pytest.fixture(scope="module")
def compute_bound(tmp_path_factory):
    return Simulation(tmp_path_factory.mktemp("compute_bound"), "compute_bound")


@pytest.fixture(scope="module")
def starved(tmp_path_factory):
    return Simulation(tmp_path_factory.mktemp("starved"), "starved")


@pytest.fixture(params=HOSTS)
def simulation(request):
    return request.getfixturevalue(request.param)


def edited(simulation, folder, edit):
    contents = edit(simulation.vcd.read_text())
    (folder / "edited.vcd").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder / "edited.vcd"


def results(trace):
    return [trace.rows(f"select * from {view}") for view in ("runs", "kernel_traffic", "stalls")]


def report_of(trace):
    return json.loads(xferprof("report", trace.path, "--format", "json").stdout)


def test_runs_cycles_and_stalls_are_the_testbenchs(simulation):
    rows = simulation.joined.rows(
        "select r.cu, r.sim_end_ns, r.cycles, r.sim_end_ns - r.sim_start_ns as length_ns, r.sim_error_ns, s.total_ns "
        "from runs r join stalls s on s.run_id = r.id and s.kind = 'memory' order by r.sim_end_ns"
    )
    assert len(rows) == len(simulation.runs) == RUNS
    for row, counted in zip(rows, simulation.runs):
        assert (row.cu, row.cycles, row.sim_error_ns) == (counted.cu, counted.cycles, 0)
        assert row.sim_end_ns == pytest.approx(counted.end_ps / 1000, abs=0.5)
        assert row.length_ns == pytest.approx(counted.cycles * PERIOD_PS / 1000, abs=1)
        assert row.total_ns == pytest.approx(counted.stalled_cycles * PERIOD_PS / 1000, abs=0.5)


def test_each_ports_bursts_and_bytes_are_the_memorys(simulation):
    served = {
        (run.cu, *port): tuple(run.ports[2 * at : 2 * at + 2])
        for run in simulation.runs
        for at, port in enumerate(PORTS)
    }
    rows = simulation.joined.rows(
        "select u.name, port, direction, sum(bursts), sum(bytes) from kernel_traffic join compute_units u "
        "on u.id = cu_id group by 1, 2, 3"
    )
    assert {row[:3]: row[3:] for row in rows} == served
    assert simulation.joined.rows(
        "select distinct k.bytes, k.bank, k.start_ns, k.sim_start_ns >= r.sim_start_ns and k.sim_end_ns <= r.sim_end_ns "
        "from kernel_traffic k left join runs r on r.id = k.run_id"
    ) == [(4 * ELEMENTS, "bank0", None, 1)]


def test_only_the_starved_variant_is_called_starved(compute_bound, starved):
    assert {cu["starved_by"] for cu in report_of(starved.joined)["inside_cus"]} == {"memory"}
    assert {cu["starved_by"] for cu in report_of(compute_bound.joined)["inside_cus"]} == {None}
    text = " ".join(xferprof("report", starved.joined.path).stdout.split())
    assert "is starved by memory, not computing" in text and "average 8 B" in text
    assert "starved" not in xferprof("report", compute_bound.joined.path).stdout


def test_a_ports_rate_is_over_its_cus_running_time(simulation):
    for cu in report_of(simulation.joined)["inside_cus"]:
        runs = [run for run in simulation.runs if run.cu == cu["name"]]
        cycles = sum(run.cycles for run in runs)
        for port in cu["ports"]:
            assert port["peak_fraction"] == pytest.approx(len(runs) * ELEMENTS / cycles, rel=1e-3)
            assert port["bytes_per_second"] == pytest.approx(
                len(runs) * 4 * ELEMENTS / (cycles * PERIOD_PS * 1e-12), rel=1e-3
            )


def test_without_the_kernels_stall_signal_its_handshakes_tell(simulation, tmp_path):
    trace = simulation.join(edited(simulation, tmp_path, lambda text: text.replace("_blocking_n", "_hidden")))
    assert trace.column("select distinct source from stalls") == ["inferred"]
    share = sum(run.stalled_cycles for run in simulation.runs) / sum(run.cycles for run in simulation.runs)
    assert trace.value("select 1.0 * sum(total_ns) / sum(running_ns) from stalls") == pytest.approx(
        share, abs=0.04
    )
    assert ("starved by memory" in xferprof("report", trace.path).stdout) == (share > 0.5)


def test_the_page_says_starved_and_shows_each_port(starved, tmp_path):
    xferprof("view", starved.joined.path, "-o", tmp_path / "page.html")
    with Browser() as browser:
        page = browser.open(tmp_path / "page.html", width=1280, height=1200)
        page.wait_for("document.body?.dataset.state == 'ready'")
        assert "starved by memory" in page.text("#answer")
        rows = page.evaluate("[...document.querySelectorAll('#inside-cus tr')].map((row) => row.innerText)")
        assert page.errors == []
    shown = {tuple(row.split("\t")[:6]) for row in rows[1:]}
    bursts = Counter(run.cu for run in starved.runs for _ in range(ELEMENTS // 2))
    assert shown == {(cu, *port, "bank0", str(bursts[cu]), "8 B") for cu in bursts for port in PORTS}


def test_a_window_takes_the_traffic_of_its_runs(compute_bound):
    last = compute_bound.joined.rows("select start_ns, end_ns from ranges order by id")[-1]
    window = ["--from", f"{last.start_ns}ns", "--to", f"{last.end_ns}ns", "--format", "json"]
    (cu,) = json.loads(xferprof("report", compute_bound.joined.path, *window).stdout)["inside_cus"]
    assert [port["bytes"] for port in cu["ports"]] == [4 * ELEMENTS] * len(PORTS)
    sql = "select sum(bytes) as bytes from kernel_traffic"
    rows = json.loads(xferprof("query", compute_bound.joined.path, sql, *window).stdout)
    assert rows == [{"bytes": 4 * ELEMENTS * len(PORTS)}]


def test_importing_again_counts_nothing_twice(compute_bound, tmp_path):
    xferprof("import", compute_bound.vcd, "--with", compute_bound.joined.path, "-o", tmp_path / "again.db")
    assert results(Trace(tmp_path / "again.db")) == results(compute_bound.joined)


def merge(simulation, folder, *options):
    path = folder / "merged.vcd"
    result = xferprof(
        "export", simulation.trace, "--format", "vcd", "--waveform", simulation.vcd, "-o", path, *options
    )
    return path, result.stderr


def test_gtkwave_finds_each_run_between_its_upload_and_its_download(simulation, tmp_path):
    merged, _ = merge(simulation, tmp_path)
    signals = read_by_gtkwave(merged)
    shutil.copy(simulation.vcd, tmp_path / "original.vcd")
    original = read_by_gtkwave(tmp_path / "original.vcd")
    assert {name: signals[name] for name in original} == original

    def starts(lane):
        counts = signals[f"xferprof.device1.{lane}.started"]
        return [
            min(time for time in counts if counts[time] >= count)
            for count in range(1, max(counts.values()) + 1)
        ]

    runs = sorted(
        pulse
        for cu in {run.cu for run in simulation.runs}
        for pulse in pulses(signals[f"TOP.testbench.{cu}.inst.ap_start"])
    )
    uploads, downloads = starts("h2d"), starts("d2h")
    assert (len(uploads), len(runs), len(downloads)) == (2 * RUNS, RUNS, RUNS)
    for at, (start, end) in enumerate(runs):
        assert uploads[2 * at + 1] < start and end < downloads[at]
    for run in simulation.runs:
        ends = [end for _, end in pulses(signals[f"xferprof.device1.{run.cu}.busy"])]
        assert min(abs(end - run.end_ps) for end in ends) <= 500


def test_calls_and_regions_stand_round_their_runs(compute_bound, tmp_path):
    signals = read_by_gtkwave(merge(compute_bound, tmp_path)[0])

    def host_signal(name):
        (values,) = [values for path, values in signals.items() if path.endswith(name)]
        return values

    frames = [time for time, count in sorted(host_signal(".region_frame.started").items()) if count]
    waits = pulses(host_signal(".call_xrt_run_wait.busy"))
    assert len(frames) == len(waits) == RUNS
    for frame_start, (_, wait_end), run in zip(frames, waits, compute_bound.runs):
        assert frame_start < run.end_ps - run.cycles * PERIOD_PS < run.end_ps <= wait_end


def test_the_save_file_names_signals_of_the_waveform_and_the_users_own_is_kept(compute_bound, tmp_path):
    merged, _ = merge(compute_bound, tmp_path)
    save = tmp_path / "merged.gtkw"
    shown = re.findall(r"^\+\{.*\} (.*)$", save.read_text(), re.MULTILINE)
    assert (
        {"xferprof.device1.h2d.busy", "TOP.testbench.vadd_1.inst.ap_start"}
        <= set(shown)
        <= set(read_by_gtkwave(merged))
    )
    save.write_text("[*] GTKWave Analyzer\n")
    assert "kept" in merge(compute_bound, tmp_path, "--force")[1]
    assert save.read_text() == "[*] GTKWave Analyzer\n"


def test_the_simulators_waveform_is_never_replaced(compute_bound, tmp_path):
    shutil.copy(compute_bound.vcd, other := tmp_path / "other.vcd")
    for output in (compute_bound.vcd, other):
        export = ["export", compute_bound.trace, "--format", "vcd", "--waveform", compute_bound.vcd]
        xferprof(*export, "-o", output, "--force", status=2)
    assert other.read_bytes() == compute_bound.vcd.read_bytes() != b""


def test_a_merged_waveform_can_be_imported_but_not_merged_again(compute_bound, tmp_path):
    merged, _ = merge(compute_bound, tmp_path)
    assert results(compute_bound.join(merged)) == results(compute_bound.joined)
    again = [
        "export",
        compute_bound.trace,
        "--format",
        "vcd",
        "--waveform",
        merged,
        "-o",
        tmp_path / "again.vcd",
    ]
    assert "already" in xferprof(*again, status=2).stderr


def test_python_writes_the_same_waveform(compute_bound, tmp_path):
    run_python(
        tmp_path,
        f"""
        import xferprof
        xferprof.open({str(compute_bound.trace)!r}).export("python.vcd", "vcd", waveform={str(compute_bound.vcd)!r})
        """,
    )
    assert (tmp_path / "python.vcd").read_bytes() == merge(compute_bound, tmp_path)[0].read_bytes()


def in_femtoseconds(text):
    return re.sub(r"(?m)^#\d+$", r"\g<0>000", re.sub(r"\$timescale\s+1ps", "$timescale\n  1 fs\n", text))


RESAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "utf16": lambda text: text.encode("utf-16"),
    "one_line": lambda text: text.replace("\n", " "),
    "a_word_a_line": lambda text: "\n".join(text.split()) + "\n",
    "femtoseconds": in_femtoseconds,
    "lower_case": lambda text: text.replace("_ARVALID", "_arvalid"),
    "cut_after_the_last_run": lambda text: text[:-7],
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_waveform_gives_the_same(starved, form, tmp_path):
    assert results(starved.join(edited(starved, tmp_path, RESAVED[form]))) == results(starved.joined)


def test_gtkwaves_copy_gives_the_same_and_its_fst_is_named(starved, tmp_path):
    shutil.copy(starved.vcd, tmp_path / "copy.vcd")
    (tmp_path / "resaved.vcd").write_text(resaved_by_gtkwave(tmp_path / "copy.vcd"))
    assert results(starved.join(tmp_path / "resaved.vcd")) == results(starved.joined)
    assert all("fst2vcd" in message for message in starved.refusals(tmp_path / "copy.fst", tmp_path))


def before_time(text, time_ps):
    return text[: text.index(f"\n#{time_ps}\n") + 4]


def without_cycles_before(text, time_ps):
    end = text.index(f"\n#{time_ps}\n")
    times = [found.start() for found in re.finditer(r"\n#\d+\n", text[:end])]
    return text[: times[-200]] + text[times[-100] :]


SPOILED = {
    "a part of the waveform is missing": lambda text, runs: without_cycles_before(text, runs[0].end_ps),
    "is empty": lambda text, _: "",
    "within its header": lambda text, _: text[: text.index("$enddefinitions") - 40],
    "cut short": lambda text, runs: before_time(text, runs[-1].end_ps),
    "of another design": lambda text, _: text.replace("vadd_", "mmult_"),
    "no $timescale": lambda text, _: text.replace("$timescale", "$comment"),
    "another waveform begins": lambda text, _: text + text,
    "of another run": lambda text, _: re.sub(r"\$timescale\s+1ps", "$timescale 10ps", text),
    "not a VCD": lambda text, _: "time,signal\n0,1\n",
}


@pytest.mark.parametrize("cause", SPOILED)
def test_a_cut_or_foreign_waveform_is_refused_with_the_cause(compute_bound, cause, tmp_path):
    vcd = edited(compute_bound, tmp_path, lambda text: SPOILED[cause](text, compute_bound.runs))
    for message in compute_bound.refusals(vcd, tmp_path):
        assert cause in message and "edited.vcd" in message


def test_the_waveform_of_another_simulation_is_refused(compute_bound, starved, tmp_path):
    for message in compute_bound.refusals(starved.vcd, tmp_path):
        assert "of another run" in message


def test_an_emulation_without_a_clock_gets_its_runs_from_the_waveform_but_cannot_be_merged(tmp_path):
    simulation = Simulation(tmp_path, "compute_bound", NO_CLOCK=1)
    assert simulation.joined.column("select cycles from runs") == [run.cycles for run in simulation.runs]
    assert "number of runs" in simulation.joined.value(
        "select message from diagnostics where kind = 'joined' and severity = 'warning'"
    )
    export = ["export", simulation.joined.path, "--format", "vcd", "--waveform", simulation.vcd]
    assert "no readings" in xferprof(*export, "-o", tmp_path / "out.vcd", status=2).stderr


def test_a_run_that_never_finished_has_its_traffic_so_far_and_no_cycles(compute_bound, tmp_path):
    shutil.copy(compute_bound.trace, hung := tmp_path / "hung.db")
    unfinish = (
        "update _runs set status = 2, end_dt = null, sim_end_ns = null where id = (select max(id) from _runs)"
    )
    execute(["sqlite3", hung, unfinish])
    vcd = edited(compute_bound, tmp_path, lambda text: before_time(text, compute_bound.runs[-1].end_ps))
    xferprof("import", vcd, "--with", hung, "-o", tmp_path / "out.db")
    assert Trace(tmp_path / "out.db").rows(
        "select cycles, r.sim_end_ns, sum(bytes) from runs r join kernel_traffic on run_id = r.id where status = 'unfinished'"
    ) == [(None, None, 4 * ELEMENTS * len(PORTS))]


def test_a_waveform_needs_a_trace_of_hardware_emulation(compute_bound, tmp_path):
    command = ["import", compute_bound.vcd, "-o", tmp_path / "out.db"]
    assert "--with" in xferprof(*command, status=2).stderr
    board = profile(tmp_path, [host("xrt_loops"), "serial", xclbin("basic"), *SIZE])
    assert "not of hardware emulation" in xferprof(*command, "--with", board.path, status=2).stderr


def test_a_waveform_without_handshakes_is_merged_with_a_warning(compute_bound, tmp_path):
    vcd = edited(compute_bound, tmp_path, lambda text: text.replace(" ap_start ", " go "))
    refusal = xferprof("import", vcd, "--with", compute_bound.trace, "-o", tmp_path / "out.db", status=2)
    assert "ap_start" in refusal.stderr
    export = xferprof(
        "export", compute_bound.trace, "--format", "vcd", "--waveform", vcd, "-o", tmp_path / "out.vcd"
    )
    assert "warning" in export.stderr
    assert max(read_by_gtkwave(tmp_path / "out.vcd")["xferprof.device1.d2h.started"].values()) == RUNS


# xsim's commands, as far as its manual describes them, over the signals of a list.
XSIM = r"""
set objects [read [open objects.txt]]
proc matching {paths pattern} { lsearch -all -inline -regexp $paths "^[string map {* {[^/]*}} $pattern]$" }
proc get_objects {quiet pattern} { matching $::objects $pattern }
proc get_scopes {quiet pattern} { matching [lsort -unique [read [open scopes.txt]]] $pattern }
proc open_vcd {path} { set ::vcd [open $path w] }
proc log_vcd {signals} { puts $::vcd [join $signals \n] }
proc close_vcd {} { close $::vcd }
foreach script $argv { source $script }
"""


def test_the_signals_that_the_script_for_xsim_chooses_are_enough(starved, tmp_path):
    """In Tcl's own shell: no xsim has run."""
    lines, scope, paths = starved.vcd.read_text().splitlines(), [""], {}
    for at, words in enumerate(map(str.split, lines)):
        if words[:1] in (["$scope"], ["$upscope"]):
            scope = [*scope, words[2]] if words[0] == "$scope" else scope[:-1]
        elif words[:1] == ["$var"]:
            paths[at] = "/".join([*scope, words[4]])
    (tmp_path / "objects.txt").write_text("\n".join(paths.values()))
    (tmp_path / "scopes.txt").write_text(
        "\n".join(str(up) for path in paths.values() for up in Path(path).parents[:-1])
    )
    (tmp_path / "xsim.tcl").write_text(XSIM)
    scripts = [BUILD / "share/xferprof/xsim" / name for name in ("open_vcd.tcl", "close_vcd.tcl")]
    execute(["tclsh", "xsim.tcl", *scripts], cwd=tmp_path)
    chosen = Counter((tmp_path / "sim.vcd").read_text().split())
    assert 0 < len(chosen) < len(paths) and set(chosen.values()) == {1}
    kept = [line for at, line in enumerate(lines) if at not in paths or paths[at] in chosen]
    assert results(starved.join(edited(starved, tmp_path, lambda _: "\n".join(kept)))) == results(
        starved.joined
    )
