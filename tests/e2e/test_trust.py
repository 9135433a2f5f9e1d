"""Every output, on every kind of doubtful trace: each says first what is wrong with it."""

import csv
import json
import re
from collections import namedtuple

import pytest
from support.card import ROOT, host, profile, run_python, xclbin, xferprof
from support.emulation import emulation

# 10 ms of compute and 8 ms of transfers in each iteration, so that noise changes no answer.
SLOW = {"NS_PER_ELEMENT": 150, "MBPS": 100}
INSTANT = {"NS_PER_ELEMENT": 0, "MBPS": 0, "DMA_US": 0, "DISPATCH_US": 0}
ABORTED = 134

# The doubt's kind, words that every output must have, and whether a gate on counts can still pass.
Doubt = namedtuple("Doubt", "kind words gates")
DOUBTS = {
    "aborted": Doubt("host_failed", "aborted (SIGABRT)", False),
    "failed": Doubt("host_failed", "exit status 7", False),
    "killed": Doubt("host_failed", "killed by SIGKILL", False),
    "lost": Doubt("lost", "calls are missing", False),
    "unfinished": Doubt("cut_short", "Not the whole run", False),
    "escaped": Doubt("escaped", "Not the whole run", False),
    "empty": Doubt("empty", "The trace is empty", False),
    "paused": Doubt("paused", "paused the recording", True),
    "delayed": Doubt("windowed", "Only a part of the run", True),
    "predicted": Doubt("predicted", "PREDICTION", False),
    "predicted_part": Doubt("predicted", "It was made from only", False),
    "emulated": Doubt("emulated", "emulat", True),
}


def loop(*words):
    return [host("doubtful"), "loop", xclbin("vadd_x1"), *words]


def shell(script, command):
    return ["sh", "-c", script, "sh", *command]


def as_json(verb, *arguments):
    return json.loads(xferprof(verb, *arguments, "--format", "json").stdout)


def flowed(text):
    return " ".join(text.replace("\\", "").split())


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trust")
    dies = [host("misbehaving"), "dies", xclbin("vadd_x1")]

    def record(name, command, *options, **settings):
        profile(folder, command, ["--quiet", *options], name=name, **{**SLOW, **settings})

    record("good", loop())
    record("aborted", loop("abort_at=4"), status=ABORTED)
    record("failed", dies, status=7)
    record("killed", [*dies, "signal=9"], status=137)
    record("lost", loop("iterations=9000", "elements=16"), "--max-size", "1MB", **INSTANT)
    record("unfinished", shell('"$@"; kill -9 $PPID', loop()), status=-9)
    record("escaped", shell('"$@"; env -u LD_PRELOAD "$@"', loop()))
    record("empty", ["true"])
    record("paused", loop("pause_at=6"))
    record("delayed", shell('sleep 0.1; "$@"', loop()), "--delay", "50ms")
    xferprof("whatif", folder / "good.db", "--pipeline", 2, "-o", folder / "predicted.db")
    middle_ns = as_json("report", folder / "good.db")["loop"]["start_ns"] + 100_000_000
    xferprof(
        "whatif",
        folder / "good.db",
        "--pipeline",
        2,
        "--to",
        f"{middle_ns}ns",
        "-o",
        folder / "predicted_part.db",
    )
    emulated = [host("xrt_loops"), "serial", xclbin("emulated"), "elements=8192", "iterations=3"]
    with emulation(folder) as env:
        profile(folder, emulated, name="emulated", env=env)
    return folder


def test_a_whole_trace_has_no_doubts(traces):
    good = traces / "good.db"
    assert as_json("report", good)["trust"] == {"whole": True, "doubts": []}
    assert xferprof("report", good).stdout.startswith("Limited by")
    assert xferprof("check", good, "--require", "failed==0").stdout.startswith("pass")
    assert xferprof("query", good, "select 1").stderr == ""


@pytest.mark.parametrize("name", DOUBTS)
def test_every_output_says_so_first(traces, tmp_path, name):
    trace, good, doubt = traces / f"{name}.db", traces / "good.db", DOUBTS[name]
    emulated = name == "emulated"
    for trust in (
        as_json("report", trace)["trust"],
        as_json("whatif", trace)["trust"],
        as_json("diff", good, trace)["b"]["trust"],
    ):
        assert not trust["whole"]
        assert {each["kind"] for each in trust["doubts"]} & {doubt.kind, "projected" if emulated else ""}

    gate = xferprof("check", trace, "--require", "failed==0", status=0 if doubt.gates else 1).stdout
    for text in (
        xferprof("report", trace).stdout,
        xferprof("report", trace, "--format", "markdown").stdout,
        gate,
        xferprof("query", trace, "select 1").stderr,
    ):
        assert doubt.words in flowed(text)[:250]
    for text in xferprof("whatif", trace).stdout, xferprof("diff", good, trace).stdout:
        assert ("PROJECTION" if emulated else doubt.words) in flowed(text)[:250]

    for form in "chrome", "perfetto", "vcd":
        told = xferprof("export", trace, "--format", form, "-o", tmp_path / form).stderr
        assert doubt.words in told
        assert doubt.words.encode() in (tmp_path / form).read_bytes()[:600], form
    xferprof("export", trace, "--format", "csv", "-o", tmp_path / "csv")
    with open(tmp_path / "csv/trace_info.csv") as rows:
        assert doubt.words in dict(csv.reader(rows))["doubts"]

    xferprof("view", trace, "-o", tmp_path / "page.html")
    data = re.search(r'<script id="data"[^>]*>(.*?)</script>', (tmp_path / "page.html").read_text())
    report = json.loads(data[1])["timelines"][0]["report"]
    assert doubt.words in " ".join([*report["opening"], report["verdict"]["headline"]])

    script = f"import xferprof; t = xferprof.open({str(trace)!r}); print(t.trust.whole, t.trust); print(t)"
    printed = run_python(tmp_path, script).stdout
    first, rest = printed.split("\n", 1)
    assert first.startswith("False") and doubt.words in first and doubt.words in flowed(rest)[:250]


@pytest.mark.parametrize(
    "name", [name for name, doubt in DOUBTS.items() if not doubt.gates and name != "predicted"]
)
def test_no_speed_up_is_claimed_against_a_broken_trace(traces, name):
    for pair in (traces / "good.db", traces / f"{name}.db"), (traces / f"{name}.db", traces / "good.db"):
        assert as_json("diff", *pair)["speedup"] is None
        assert "times as fast" not in flowed(xferprof("diff", *pair).stdout)


@pytest.mark.parametrize(
    ("words", "same_work"),
    [(["iterations=12"], True), (["iterations=6"], False), (["elements=32768"], False)],
)
def test_a_speed_up_is_claimed_only_for_the_same_work(traces, tmp_path, words, same_work):
    faster = profile(tmp_path, loop(*words), **INSTANT)
    difference = as_json("diff", traces / "good.db", faster.path)
    assert (difference["speedup"] is not None) == same_work
    assert ("did not do the same work" in (difference["incomparable"] or "")) != same_work


def test_a_pause_is_nobodys_time_and_hides_no_finding(traces):
    report = as_json("report", traces / "paused.db")
    (pause,) = report["trust"]["doubts"]
    assert report["span"]["unrecorded_ns"] == pause["paused_ns"] >= 500_000_000
    assert report["verdict"]["limit"] != "host"
    assert "serial_loop" in [finding["kind"] for finding in report["findings"]]
    xferprof("check", traces / "paused.db", "--require", "findings==0", status=1)


@pytest.mark.parametrize("trouble", ["HANG_RUN", "FAIL_RUN"])
def test_what_hung_or_failed_leads_the_report(tmp_path, trouble):
    trace = profile(tmp_path, loop("patience_ms=1500"), status=ABORTED, **{trouble: 3})
    opening = flowed(xferprof("report", trace.path).stdout)[:420]
    source = (ROOT / "tests/hosts/doubtful.cpp").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "run.start()" in text)
    assert f"A run of vadd (xrt::run::start at doubtful.cpp:{line}, 3rd iteration)" in opening
    assert ("never finished: the host waited" if trouble == "HANG_RUN" else "failed.") in opening
    report = as_json("report", trace.path)
    assert (report["verdict"]["limit"] == "stuck") == (trouble == "HANG_RUN")
    assert (report["recording"]["stuck_ns"] >= 1_400_000_000) == (trouble == "HANG_RUN")


def test_what_was_not_measured_is_no_zero(tmp_path):
    def registers(name, poll):
        return profile(
            tmp_path,
            [host("xrt_features"), "registers", xclbin("basic"), f"poll={poll}"],
            name=name,
            NS_PER_ELEMENT=100,
        )

    polled, unseen = registers("polled", 1), registers("unseen", 2)
    assert unseen.rows("select compute_ns, exposed_ns, idle_ns from overlap") == [(None, None, None)]
    assert "-100" not in xferprof("diff", polled.path, unseen.path).stdout
    assert "no value" in xferprof("check", unseen.path, "--require", "compute_ns<1s", status=1).stdout
    shared = profile(tmp_path, [host("xrt_loops"), "serial", xclbin("zynq")], name="shared")
    assert shared.rows("select transfer_ns, overlap_ns, exposed_ns from overlap") == [(None, None, None)]
    assert "no value" in xferprof("check", shared.path, "--require", "exposed_ns==0", status=1).stdout
