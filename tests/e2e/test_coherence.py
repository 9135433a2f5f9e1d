"""No two lines of a report contradict each other, on real boards' traces, a GPU's, and generated programs."""

import json
import lzma
import re

import pytest
from oracle.benches import Simulation
from oracle.measuring import measure
from support.card import REAL_DATA, ROOT, xferprof

REAL = sorted([*REAL_DATA.glob("vitis_traces/*/"), *REAL_DATA.glob("gpu_traces/*.db.xz")])
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason=f"{REAL_DATA} is absent"))
HEADLINES = {
    "link": "the link",
    "compute": "the compute units",
    "host": "the host",
    "launch": "Launch-bound|latency",
}
# Gains closer than this share of the span are a tie.
TIE = 0.05


def check_loop(loop):
    assert 0 < loop["perfect_period_ns"] <= loop["period_ns"]
    assert all(stage["busy_ns"] // stage["lanes"] <= loop["period_ns"] for stage in loop["stages"])
    assert loop["p50_ns"] <= loop["p99_ns"] <= (loop["max_ns"] or loop["p99_ns"])


def check_advice(report, judged_ns):
    phases = {phase["id"]: phase for phase in report["phases"]}
    for finding in report["findings"]:
        phase = phases[finding["phase_id"]]
        assert 0 < finding["saving_ns"] < phase["end_ns"] - phase["start_ns"]
        assert finding["requires"].startswith("Only if ") and finding["code"]
        assert "{" not in finding["evidence"] + finding["fix"]
        if finding["kind"] == "serial_loop":
            loop = phase["loop"]
            assert finding["saving_ns"] < phase["end_ns"] - phase["start_ns"] - 0.8 * loop[
                "perfect_period_ns"
            ] * (loop["iterations"] - 3)
    times_ns = [judged_ns, *(step["predicted_ns"] for step in report["plan"])]
    assert all(0 < later < earlier for earlier, later in zip(times_ns, times_ns[1:]))
    assert {step["kind"] for step in report["plan"]} <= {finding["kind"] for finding in report["findings"]}


def check_report(report):
    if report["projection"]:
        check_report(report["projection"])
    verdict, phases = report["verdict"], report["phases"]
    assert [phase["start_ns"] for phase in phases[1:]] == [phase["end_ns"] for phase in phases[:-1]]
    assert sum(phase["end_ns"] - phase["start_ns"] for phase in phases) == report["recording"]["total_ns"]
    judged_ns = report["span"]["total_ns"]
    if "it prepares for" in verdict["headline"]:
        judged_ns += next(
            phase["end_ns"] - phase["start_ns"] for phase in phases if phase["name"] == "host work"
        )
    if verdict["limit"] in HEADLINES:
        assert re.search(HEADLINES[verdict["limit"]], verdict["headline"])
        assert 0 < verdict["at_stake_ns"] <= judged_ns
    if gains := verdict["gains_ns"]:
        assert gains.get(verdict["limit"], 0) >= max(gains.values()) - TIE * judged_ns
        assert max(gains.values()) <= 0.55 * judged_ns
    if verdict["limit"] == "compute":
        assert report["span"]["compute_ns"] >= 0.2 * judged_ns
    for phase in phases:
        if phase["loop"]:
            check_loop(phase["loop"])
            assert (phase["loop"]["max_ns"] or 0) <= report["span"]["total_ns"]
    check_advice(report, judged_ns)


def report_of(trace):
    return json.loads(xferprof("report", trace, "--format", "json").stdout)


@pytest.mark.parametrize(
    "source",
    [each for each in REAL if "no_events" not in each.name and "empty" not in each.name] or [ABSENT],
    ids=lambda path: path and path.name,
)
def test_real_traces(source, tmp_path):
    trace = tmp_path / "trace.db"
    if source.is_dir():
        xferprof("import", source, "-o", trace)
    else:
        trace.write_bytes(lzma.decompress(source.read_bytes()))
    check_report(report_of(trace))


@pytest.mark.parametrize("seed", range(101, 125))
def test_generated_programs(seed, tmp_path):
    measure(seed, Simulation(tmp_path), tmp_path)
    check_report(report_of(tmp_path / f"{seed}.db"))


def test_every_remark_has_a_sentence():
    """A missing one would only show when that remark is made."""

    def literals(*folders):
        sources = [path for folder in folders for path in (ROOT / folder).rglob("*.cpp")]
        return {
            code for path in sources for code in re.findall(r'"([a-z_]+(?:\.[a-z_0-9]+)+)"', path.read_text())
        }

    phrases = literals("viewer_export/wording/phrases")
    kinds = {code.split(".")[0] for code in phrases if code.endswith(".title")}
    topics = {code.split(".")[0] for code in phrases} - kinds
    used = {code for code in literals("core/analysis") if code.split(".")[0] in topics}
    assert len(used) > 100
    assert {
        code for code in used if not any(each == code or each.startswith(code + ".") for each in phrases)
    } == set()
    findings = {path.stem for path in (ROOT / "core/analysis/advice/findings").glob("*.cpp")}
    assert {f"{kind}.{part}" for kind in findings for part in ("title", "requires", "fix")} <= phrases
    assert {
        f"option.{path.stem}" for path in (ROOT / "core/analysis/changes/options").glob("*.cpp")
    } <= phrases
