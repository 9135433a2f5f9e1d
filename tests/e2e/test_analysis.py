"""report, whatif, diff, check and buffer on real hosts. Stages take many ms, so that noise changes no answer."""

import json
import re

import pytest
from support.card import ROOT, Trace, host, length, profile, xclbin, xferprof

# 20 ms of compute and 8 ms of transfers in each iteration.
COMPUTE_BOUND = {"NS_PER_ELEMENT": 150, "MBPS": 200}


def record(folder, program, scenario, design, *words, **settings):
    return profile(folder, [host(program), scenario, xclbin(design), *words], **settings)


def as_json(verb, *arguments):
    return json.loads(xferprof(verb, *arguments, "--format", "json").stdout)


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


def source_line(place):
    return (ROOT / "tests/hosts" / place["file"].split("/")[-1]).read_text().splitlines()[place["line"] - 1]


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    return record(
        tmp_path_factory.mktemp("serial"), "whatif_xrt", "loop", "vadd_x1", "iterations=12", **COMPUTE_BOUND
    )


@pytest.fixture(scope="module")
def pipelined(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipelined")
    return record(folder, "whatif_xrt", "loop", "vadd_x1", "iterations=12", "depth=2", **COMPUTE_BOUND)


def test_the_overlap_view_equals_unions_of_the_rows(pipelined):
    transfers = pipelined.rows("select start_ns, end_ns from transfers")
    runs = pipelined.rows("select start_ns, end_ns from runs")
    (row,) = pipelined.rows("select * from overlap")
    assert (row.transfer_ns, row.compute_ns) == (length(transfers), length(runs))
    assert row.overlap_ns == length(transfers) + length(runs) - length(transfers + runs)
    assert row.idle_ns == row.span_ns - length(transfers + runs)
    assert pipelined.value("select sum(end_ns - start_ns) from idle_gaps") == row.span_ns - row.compute_ns


def test_a_serial_loop_is_named_with_its_line(serial):
    report = as_json("report", serial.path)
    assert report["devices"][0]["overlap_ns"] == 0
    assert report["loop"]["iterations"] == 12
    assert kinds(report)[0] == "serial_loop"
    assert "start()" in source_line(report["findings"][0]["place"])
    assert sum(report["critical_path"]["total_ns"].values()) == report["span"]["total_ns"]
    text = xferprof("report", serial.path).stdout.splitlines()
    assert len(text) <= 40
    assert max(map(len, text)) <= 100


def test_a_pipelined_host_gets_no_advice(pipelined):
    report = as_json("report", pipelined.path)
    assert report["verdict"]["limit"] == "compute"
    assert report["findings"] == []


def test_a_window_clips_every_figure(serial):
    (run,) = serial.rows("select start_ns, end_ns from runs order by id limit 1 offset 3")
    window = ["--from", f"{run.start_ns + 1000}ns", "--to", f"{run.start_ns + 6000}ns"]
    report = as_json("report", serial.path, *window)
    assert report["recording"]["total_ns"] == report["devices"][0]["compute_ns"] == 5000
    assert report["devices"][0]["transfer_ns"] == 0


def test_a_saved_prediction_can_be_compared(serial, tmp_path):
    saved = tmp_path / "predicted.db"
    prediction = as_json("whatif", serial.path, "--pipeline", 2, "-o", saved)
    assert prediction["replay_error"] <= 0.02
    assert (
        serial.value("select compute_ns from overlap")
        <= prediction["predicted_ns"]
        < prediction["measured_ns"]
    )
    assert Trace(saved).value("select span_ns from overlap") == prediction["predicted_ns"]
    assert Trace(saved).moved() == serial.truth.moved()
    assert xferprof("report", saved).stdout.startswith("PREDICTION")
    assert "B is predicted, not measured" in " ".join(xferprof("diff", serial.path, saved).stdout.split())
    assert "--force" in xferprof("whatif", serial.path, "-o", saved, status=2).stderr


def test_diff_names_what_changed(serial, pipelined):
    difference = as_json("diff", serial.path, pipelined.path)
    figures = {figure["name"]: figure for figure in difference["figures"]}
    assert figures["overlap_ns"]["changed"]
    assert figures["overlap_ns"]["change"] == pipelined.value("select overlap_ns from overlap")
    assert not figures["h2d_bytes"]["changed"]
    assert "serial_loop" in difference["findings_gone"]
    assert "No figure changed" in xferprof("diff", serial.path, serial.path).stdout


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("runs==12", 0),
        ("runs != 12", 1),
        ("runs<12", 1),
        ("runs<=12", 0),
        ("h2d_bytes=12MiB", 0),
        ("span_ns>100ms", 0),
        ("overlap_ns>0", 1),
        ("hidden_fraction_min>=80%", 1),
        ("hidden_fraction>=80", 2),
        ("speed>1", 2),
        ("runs", 2),
        ("runs=>1", 2),
        ("span_ns<fast", 2),
    ],
)
def test_check(serial, requirement, status):
    result = xferprof("check", serial.path, "--require", requirement, status=status)
    assert len((result.stdout + result.stderr).splitlines()) == 1


def test_shared_memory_has_no_link_and_no_figure_to_pass(tmp_path):
    trace = record(tmp_path, "xrt_loops", "serial", "zynq")
    device = as_json("report", trace.path)["devices"][0]
    assert {(row["kind"], row["bytes_per_second"]) for row in device["directions"]} == {("cache", None)}
    assert (
        "no value (shared memory"
        in xferprof("check", trace.path, "--require", "hidden_fraction>=0", status=1).stdout
    )
    assert as_json("whatif", trace.path, "--link-rate", "1GB/s")["declined"]
    assert (
        "not of hardware emulation" in xferprof("report", trace.path, "--link-rate", "1GB/s", status=2).stderr
    )


def test_a_buffers_life(tmp_path):
    trace = record(tmp_path, "xrt_features", "buffers", "basic")
    life = as_json("buffer", trace.path, "whole")
    assert "xrt::bo whole" in source_line(life["place"])
    moves = [
        (event["what"], event["bytes"])
        for event in life["events"]
        if event["what"] in ("h2d", "host_write", "host_read")
    ]
    assert moves == [("host_write", 512), ("h2d", 1000), ("h2d", 4096), ("host_read", 256)]
    assert {event["id"] for event in life["events"] if event["what"] == "run"} == set(
        trace.column("select id from runs")
    )
    assert "Released  at " in xferprof("buffer", trace.path, life["id"]).stdout
    assert "whole" in xferprof("buffer", trace.path, "hole", status=2).stderr


def test_a_loop_on_its_own_result_is_declined(tmp_path):
    trace = record(tmp_path, "whatif_xrt", "feedback", "vadd_x1", "iterations=6", **COMPUTE_BOUND)
    prediction = as_json("whatif", trace.path, "--pipeline", 2)
    assert "feeds on its own last result" in prediction["declined"]
    assert prediction["predicted_ns"] is None
    assert kinds(as_json("report", trace.path)) == []


def test_waste_is_found_with_hashes(tmp_path):
    command = [host("whatif_xrt"), "wasteful", xclbin("vadd_x1"), "iterations=6", "constant=1", "unused=1"]
    trace = profile(tmp_path, command, options=["--quiet", "--hash"], MBPS=40)
    assert {"unchanged_upload", "unused_upload"} <= set(kinds(as_json("report", trace.path)))


def test_kernels_joined_by_streams_are_one_stage(tmp_path):
    trace = record(tmp_path, "xrt_features", "streams", "streams")
    report = as_json("report", trace.path)
    assert [stage["linked"] for stage in report["loop"]["stages"] if stage["kind"] == "compute"] == [True]
    (middle,) = [unit for unit in report["devices"][0]["compute_units"] if unit["kernel"] == "filter"]
    assert middle["utilisation"] is None
    assert trace.value("select count(*) from idle_gaps where cu_id = ?", middle["cu_id"]) == 0
    assert "streams" in as_json("whatif", trace.path, "--speedup", "reader=2")["declined"]


@pytest.mark.parametrize(
    ("scenario", "design", "words", "said"),
    [
        ("mailbox", "mailbox", [], "restarts itself"),
        ("unseen_traffic", "vadd_x1", [], "link traffic not observed"),
        ("unseen_traffic", "vadd_x1", ["p2p=1"], "link traffic not observed"),
        ("registers", "basic", ["poll=2"], "was not seen"),
    ],
)
def test_unseen_work_gets_no_confident_verdict(tmp_path, scenario, design, words, said):
    trace = record(tmp_path, "xrt_features", scenario, design, *words, NS_PER_ELEMENT=100)
    report = as_json("report", trace.path)
    assert report["verdict"]["limit"] == "unknown"
    assert said in " ".join([report["verdict"]["headline"], *report["verdict"]["notes"]])
    assert report["devices"][0]["hidden_fraction"] is None
    assert report["findings"] == []


def test_many_banks_and_cus_fit_one_screen(tmp_path):
    trace = record(tmp_path, "xrt_features", "tiny_runs", "hbm", "iterations=320")
    text = xferprof("report", trace.path).stdout
    assert re.search(r"h2d \(32 banks\) +32 ", text)
    assert re.search(r"vadd \(32 CUs\) +320 ", text)
    (device,) = [part for part in text.split("\n\n") if part.startswith("Device 1")]
    assert len(device.splitlines()) <= 16
    assert "| h2d (32 banks) |" in xferprof("report", trace.path, "--format", "markdown").stdout
