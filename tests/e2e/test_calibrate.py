"""`calibrate` against the software card's settings, and what a calibration does for the readers."""

from __future__ import annotations

import json
import lzma
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from support.card import (
    REAL_DATA,
    Trace,
    card_environment,
    host,
    pocl,
    profile,
    run_python,
    xclbin,
    xferprof,
)

# So slow that no delay of a busy machine is as long; and the card is never faster than it is set.
CARD = {"DISPATCH_US": 5000, "DMA_US": 2000, "H2D_MBPS": 100, "D2H_MBPS": 200}
ON_CARD = ["--xclbin", xclbin("vadd_x1"), "--kernel", "vadd"]
EMPTY_RUNS = [host("xrt_loops"), "serial", xclbin("vadd_x1"), "elements=1", "iterations=5"]


@pytest.fixture(scope="module")
def card(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("calibration") / "card.db"
    result = xferprof("calibrate", *ON_CARD, "-o", path, env=card_environment(**CARD))
    assert f"xferprof run --calibration {path}" in result.stdout
    return path


@pytest.fixture(scope="module")
def trace(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return profile(tmp_path_factory.mktemp("trace"), EMPTY_RUNS, **CARD).path


def answer(*arguments: object) -> Any:
    return json.loads(xferprof(*arguments, "--format", "json").stdout)


def test_it_finds_what_the_card_was_set_to(card: Path) -> None:
    true_ns = {
        "upload": lambda size: 2e6 + size * 10,
        "download": lambda size: 2e6 + size * 5,
        "both_ways": lambda size: 2e6 + size * 10,
        "dispatch": lambda _: 5e6,
    }
    rows = [row for row in Trace(card).rows("select * from measurements") if row.quantity in true_ns]
    assert {(row.quantity, row.memory) for row in rows} >= {
        ("dispatch", "pinned"),
        *((quantity, memory) for quantity in ("upload", "download") for memory in ("pinned", "pageable")),
    }
    for row in rows:
        truth_ns = true_ns[row.quantity](row.bytes)
        assert 0.99 * truth_ns <= row.low_ns <= 2 * truth_ns + 50e6, row


def test_readers_take_their_costs_from_it(card: Path, trace: Path) -> None:
    dispatch_ns = Trace(card).value("select median_ns from measurements where quantity = 'dispatch'")
    assert answer("report", trace)["platform"]["dispatch_ns"]["source"] == "assumed"
    platform = answer("report", trace, "--calibration", card)["platform"]
    assert (platform["dispatch_ns"]["likely"], platform["dispatch_ns"]["source"]) == (
        dispatch_ns,
        "calibrated",
    )
    links = platform["links"] + platform["pageable_links"]
    assert [link["latency_ns"]["source"] for link in links] == ["calibrated"] * 4
    prediction = answer("whatif", trace, "--batch", "2", "--calibration", card)
    assert sum("as calibrated" in sentence for sentence in prediction["assumptions"]) == 2

    sql = f"select dispatch_ns = min({dispatch_ns}, end_ns - start_ns) as holds from runs"
    assert answer("query", trace, sql) == [{"holds": None}] * 5
    assert answer("query", trace, sql, "--calibration", card) == [{"holds": 1}] * 5


def test_run_keeps_it_in_the_trace(tmp_path: Path, card: Path) -> None:
    run = profile(tmp_path, EMPTY_RUNS, options=["--calibration", card], **CARD)
    assert "of a run is dispatch" in run.stderr
    assert min(run.column("select dispatch_ns from runs")) > 0
    assert answer("report", run.path)["platform"]["dispatch_ns"]["source"] == "calibrated"


def test_python_takes_it_too(tmp_path: Path, card: Path, trace: Path) -> None:
    script = f"""
        import subprocess, xferprof
        with xferprof.record(calibration="{card}") as recording:
            subprocess.run({[str(word) for word in EMPTY_RUNS]}, check=True)
        for trace in recording.trace, xferprof.open("{trace}", calibration="{card}"):
            print(trace.summary()["platform"]["dispatch_ns"]["source"])
    """
    assert run_python(tmp_path, script, **CARD).stdout.split() == ["calibrated"] * 2


def test_an_opencl_device_is_measured_and_is_not_taken_for_the_card(tmp_path: Path, trace: Path) -> None:
    device = tmp_path / "device.db"
    xferprof("calibrate", "-o", device, env=card_environment(env=pocl()))
    quantities = set(Trace(device).column("select quantity from measurements"))
    assert quantities >= {"upload", "download", "both_ways", "dispatch", "queued_dispatch"}
    options = ["--quiet", "--calibration", device]
    own = profile(tmp_path, [host("opencl_loops"), "serial", "-"], options, env=pocl())
    assert None not in own.column("select dispatch_ns from runs")
    assert "pageable_memory" not in [finding["kind"] for finding in answer("report", own.path)["findings"]]

    assert "another device" in xferprof("report", trace, "--calibration", device, status=2).stderr
    other = profile(tmp_path, EMPTY_RUNS, options, name="other")
    assert "the calibration was not used" in other.stderr
    assert other.column("select dispatch_ns from runs") == [None] * 5


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        (ON_CARD[:2], {}, "--xclbin and --kernel together"),
        (["--xclbin", "missing.xclbin", "--kernel", "vadd"], {}, "cannot read missing.xclbin"),
        (["--xclbin", __file__, "--kernel", "vadd"], {}, "is not an xclbin"),
        ([*ON_CARD[:3], "vmul"], {}, "no kernel called 'vmul' that a host starts: it has vadd"),
        ([*ON_CARD, "--device", "7"], {}, "did not open card 7"),
        (ON_CARD, {"FAIL_RUN": 1}, "a run of vadd fails"),
        (ON_CARD, {"HANG_RUN": 1}, "a run of vadd does not end"),
        (ON_CARD, {"DISPATCH_US": 30_000}, "name a kernel that then has nothing to do"),
        (ON_CARD, {"FAIL_SYNC": 6}, "xrtBOSync returned"),
        (ON_CARD, {"env": {"XCL_EMULATION_MODE": "noop"}}, "an emulator's times are not a card's"),
        ([], {}, "is a card of XRT"),
        (["--device", "nothing"], {"env": pocl()}, "no OpenCL device is called 'nothing'"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_no_file(
    tmp_path: Path, arguments: list[object], settings: dict[str, Any], words: str
) -> None:
    options = {"cwd": tmp_path, "env": card_environment(**settings)}
    assert words in xferprof("calibrate", *arguments, "-o", "card.db", status=2, **options).stderr
    assert list(tmp_path.iterdir()) == []


def test_it_replaces_no_trace_and_no_trace_replaces_it(tmp_path: Path, card: Path, trace: Path) -> None:
    before = card.read_bytes(), trace.read_bytes()
    environment = card_environment(**CARD)
    xferprof("calibrate", *ON_CARD, "-o", card, status=2, env=environment)
    xferprof("calibrate", *ON_CARD, "--force", "-o", trace, status=2, env=environment)
    xferprof("whatif", trace, "--calibration", card, "--force", "-o", card, status=2)
    assert (card.read_bytes(), trace.read_bytes()) == before


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("delete from measurements where quantity = 'upload'", "is damaged"),
        ("update measurements set median_ns = -1", "is damaged"),
        ("drop table device", "is damaged"),
        ("pragma user_version = 99", "from a later xferprof"),
        ("pragma application_id = 0", "is not an xferprof calibration"),
    ],
)
def test_a_bad_file_is_refused_before_anything_runs(
    tmp_path: Path, card: Path, damage: str, words: str
) -> None:
    bad = shutil.copy(card, tmp_path / "bad.db")
    with closing(sqlite3.connect(bad)) as database:
        database.executescript(damage)
    result = xferprof("run", "--calibration", bad, "--", "touch", "ran", status=None, cwd=tmp_path)
    assert result.returncode != 0 and words in result.stderr
    assert list(tmp_path.iterdir()) == [bad]


def test_a_trace_is_no_calibration(trace: Path) -> None:
    assert "is a trace, not" in xferprof("report", trace, "--calibration", trace, status=2).stderr


# The rewrites were timed, unrecorded, on the GPU that the first release made these traces on.
@pytest.mark.parametrize(
    ("name", "change", "real_ms"),
    [
        ("pageable", "--pipeline 2", 125.0),
        ("pageable", "--pipeline 3 --async-transfers", 137.5),
        ("paced_input", "--pipeline 2", 190.2),
        ("1_MB", "--pipeline 2", 32.4),
        ("64_kB", "--pipeline 2", 90.1),
    ],
)
def test_with_no_calibration_the_range_holds_a_real_rewrite(
    tmp_path: Path, name: str, change: str, real_ms: float
) -> None:
    stored = REAL_DATA / f"gpu_traces/{name}.db.xz"
    if not stored.exists():
        pytest.skip(f"{REAL_DATA} has no traces from a GPU")
    (tmp_path / "gpu.db").write_bytes(lzma.decompress(stored.read_bytes()))
    prediction = answer("whatif", tmp_path / "gpu.db", *change.split())
    assert prediction["predicted_min_ns"] <= real_ms * 1e6 <= prediction["predicted_max_ns"]
