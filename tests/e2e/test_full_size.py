"""Projections onto another size and another board, and that every reader uses the same one."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import Any

import pytest
from oracle.benches import Simulation
from oracle.sizes import FROM_ONE_SIZE, FROM_TWO_SIZES, HOSTS, Setting, projection, sized
from support.card import ROOT, card_environment, host, profile, run_python, xclbin, xferprof
from support.emulation import emulation

# A card that is unlike the model's: with jitter, stalls and late interrupts.
COSTS = {"NS_PER_ELEMENT": 3.3, "H2D_MBPS": 800, "D2H_MBPS": 1200, "DMA_US": 40, "DISPATCH_US": 60}
UNFRIENDLY = Setting(
    3_200_000, {**COSTS, "JITTER": 0.03, "OUTLIER_SHARE": 0.03, "INTERRUPT_US": 15, "QUEUED_DISPATCH_US": 20}
)
BOARDS = sorted(path.stem for path in (ROOT / "core/target/boards").glob("*.json"))
ITERATIONS = 12


def answer(*arguments: object, **options: Any) -> Any:
    return json.loads(xferprof(*arguments, "--format", "json", **options).stdout)


def words(*arguments: object, **options: Any) -> str:
    result = xferprof(*arguments, **options)
    return " ".join((result.stdout + result.stderr).split())


def simulated(folder: Path, name: str, part: int) -> Path:
    trace = folder / f"{name} {part}.db"
    Simulation(folder).record(sized(name, part, UNFRIENDLY), trace)
    return trace


@pytest.mark.parametrize("name", HOSTS)
@pytest.mark.parametrize(("parts", "tolerance"), [(FROM_TWO_SIZES, 0.05), (FROM_ONE_SIZE, 0.10)])
def test_a_projection_is_close_to_the_full_size_run(
    tmp_path: Path, name: str, parts: tuple[int, ...], tolerance: float
) -> None:
    true_ns = Simulation(tmp_path).span_ns(sized(name, 1, UNFRIENDLY))
    projected = projection([simulated(tmp_path, name, part) for part in parts], parts)
    assert projected["span"]["total_ns"] == pytest.approx(true_ns, rel=tolerance)
    (doubt,) = projected["trust"]["doubts"]
    assert doubt["kind"] == "projected" and doubt["min_ns"] <= true_ns <= doubt["max_ns"]
    assert projected["verdict"]["limit"] == answer("report", simulated(tmp_path, name, 1))["verdict"]["limit"]


@pytest.fixture(scope="module")
def emulated(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """A loop with no code of its own, at two toy sizes."""
    traces = []
    for elements in (256, 64):
        folder = tmp_path_factory.mktemp("emulated")
        sizes = [f"elements={elements}", f"iterations={ITERATIONS}"]
        with emulation(folder, exact_times=True) as env:
            traces.append(
                profile(folder, [host("xrt_loops"), "serial", xclbin("emulated"), *sizes], env=env).path
            )
    return traces


def test_a_report_on_a_toy_says_that_it_holds_for_that_size(emulated: list[Path]) -> None:
    assert "buffers of up to 1.02 kB. For X times that, run `xferprof report TRACE --scale X`" in words(
        "report", emulated[0]
    )
    full = words("report", emulated[0], "--scale", "65536", "--smaller", emulated[1], "--board", "u250")
    assert "For X times that" not in full and "The limit changes with size" in full


def test_the_simulators_prologue_does_not_grow(emulated: list[Path]) -> None:
    device = projection(emulated, (1000,))["devices"][0]
    # The stand-in takes 200 ns and 10/3 ns an element; the projection adds 20 us of dispatch.
    assert device["compute_units"][0]["median_ns"] == pytest.approx(20_200 + 256_000 * 10 / 3, rel=0.005)
    assert sum(unit["runs"] for unit in device["compute_units"]) == ITERATIONS


@pytest.mark.parametrize(
    "options",
    [
        ["--link-rate", "10MB/s"],
        ["--scale", "4096", "--board", "u200"],
        ["--board", "f1", "--link-rate", "5MB/s"],
    ],
)
def test_every_reader_starts_from_the_reports_projection(emulated: list[Path], options: list[str]) -> None:
    trace = emulated[0]
    projected = answer("report", trace, *options)["projection"]
    span_ns = projected["span"]["total_ns"]
    finding = next(each for each in projected["findings"] if each["whatif"])
    prediction = answer("whatif", trace, *shlex.split(finding["whatif"]))
    assert (prediction["measured_ns"], prediction["saving_ns"]) == (span_ns, finding["saving_ns"])
    assert answer("diff", trace, trace, *options)["a"]["span_ns"] == span_ns
    xferprof("check", trace, *options, "--require", f"span_ns=={span_ns}")
    xferprof("check", trace, *options, "--require", f"span_ns<{span_ns}", status=1)


def test_python_has_the_same_options(emulated: list[Path], tmp_path: Path) -> None:
    expected = projection(emulated, (4096,), "--board", "u50")["span"]["total_ns"]
    script = f"""
        import xferprof
        trace = xferprof.open({str(emulated[0])!r}, scale=4096, smaller={str(emulated[1])!r}, board="U50")
        assert trace.summary()["projection"]["span"]["total_ns"] == {expected}
        assert trace.whatif(pipeline=2).measured_ns == {expected}
        assert trace.check("span_ns=={expected}")
        assert "4096 times" in trace.html()
    """
    run_python(tmp_path, script)


def test_a_calibration_is_the_card_of_an_emulation(emulated: list[Path], tmp_path: Path) -> None:
    card, design = tmp_path / "card.db", ["--xclbin", xclbin("vadd_x1"), "--kernel", "vadd"]
    xferprof("calibrate", *design, "-o", card, env=card_environment(DISPATCH_US=3000, DMA_US=2000))
    projected = answer("report", emulated[0], "--calibration", card, "--board", "u250")["projection"]
    assert projected["platform"]["links"][0]["latency_ns"]["source"] == "calibrated"
    # The card is never faster than it is set.
    assert projected["span"]["total_ns"] >= ITERATIONS * (3 * 1.9e6 + 2.9e6)


def test_a_small_emulation_is_compared_with_a_full_size_card(emulated: list[Path], tmp_path: Path) -> None:
    command = [host("xrt_loops"), "serial", xclbin("basic"), "elements=65536", f"iterations={ITERATIONS}"]
    compared = answer("diff", emulated[0], profile(tmp_path, command).path, "--scale", "256")
    assert (compared["a"]["origin"], compared["b"]["origin"], compared["incomparable"]) == (
        "projected",
        "captured",
        None,
    )


@pytest.mark.parametrize("board", BOARDS)
def test_each_board_gives_its_figures_and_says_where_they_are_from(emulated: list[Path], board: str) -> None:
    figures = json.loads((ROOT / f"core/target/boards/{board}.json").read_text())
    rate = answer("report", emulated[0], "--board", board)["projection"]["platform"]["links"][0][
        "bytes_per_second"
    ]
    assert rate["source"] == ("published" if "source" in figures["upload"]["rate"] else "assumed")
    assert rate["source"] == "published" or rate["low"] < rate["likely"] < rate["high"]
    assert all(memory["source"] for memory in figures["memories"])


@pytest.mark.parametrize(
    ("board", "scale", "expected"),
    [
        ("u50", 2**16, None),  # three buffers of 64 MiB, in one bank of 256 MiB
        (
            "u50",
            2**17,
            "403 MB would lie in one, bank0, and a bank of its HBM has 268 MB. Link those arguments to 2 banks",
        ),
        ("u50", 2**22, "they need 12.9 GB at once, and its HBM has 8.59 GB"),
        ("u250", 2**22, None),
        ("u250", 2**23, "a bank of its DDR has 17.2 GB. Spread them"),
    ],
)
def test_buffers_that_a_boards_banks_cannot_hold(
    emulated: list[Path], board: str, scale: int, expected: str | None
) -> None:
    for verb in ("report", "whatif"):
        text = words(verb, emulated[0], "--board", board, "--scale", scale)
        assert expected in text if expected else "do not fit" not in text
    gate = ["check", emulated[0], "--board", board, "--scale", scale, "--require", "failed==0"]
    assert ("do not fit" in words(*gate, status=1 if expected else 0)) == bool(expected)


def test_a_users_own_board(emulated: list[Path], tmp_path: Path) -> None:
    link = {
        "latency": {"likely": "1ms", "source": "its manual"},
        "rate": {"likely": "1MB/s", "source": "its manual"},
    }
    (tmp_path / "mine.json").write_text(json.dumps({"name": "My card", "upload": link, "download": link}))
    by_name = answer(
        "report", emulated[0], "--board", "mine", env={**os.environ, "XFERPROF_BOARDS": str(tmp_path)}
    )
    assert by_name["projection"]["devices"][0]["transfer_ns"] == 3 * ITERATIONS * (1_000_000 + 1_024_000)
    assert "published rates of the My card" in words("report", emulated[0], "--board", tmp_path / "mine.json")
    for text, cause in {
        '{"name": "x", "upload": {"rate": {"likely": "1GB/s"}}}': "upload.rate: a figure without a source needs low and high",
        '{"name": "x", "dispatch": {"likely": 20, "source": "a"}}': "dispatch.likely: ",
        '{"name": "x", "uplaod": {}}': "no key is called 'uplaod'",
        '{"name": "x", "memories": [{"names": ["DDR"], "banks": 0}]}': "memories: banks: give a whole number above zero",
        '{"name": "x",': "is not JSON",
    }.items():
        (tmp_path / "bad.json").write_text(text)
        assert cause in words("report", emulated[0], "--board", tmp_path / "bad.json", status=2)


def test_options_that_do_not_go_together_are_refused(emulated: list[Path], tmp_path: Path) -> None:
    larger, smaller = emulated
    on_card, other_host = simulated(tmp_path, "two kernels", 100), simulated(tmp_path, "serial", 400)
    for arguments, cause in [
        ([larger, "--scale", "big"], "give how many times as large"),
        ([larger, "--scale", "0"], "give how many times as large"),
        ([larger, "--smaller", smaller], "needs --scale"),
        ([larger, "--board", "u2500"], "there are f1, kv260, u200"),
        ([smaller, "--scale", "9", "--smaller", larger], "must be smaller"),
        ([larger, "--scale", "9", "--smaller", larger], "of the same sizes"),
        ([larger, "--scale", "9", "--smaller", on_card], "only one of"),
        ([on_card, "--scale", "9", "--smaller", other_host], "is not of the same host"),
    ]:
        assert cause in words("report", *arguments, status=2)


def test_a_gate_does_not_fall_back_on_the_toy(tmp_path: Path) -> None:
    trace = simulated(tmp_path, "serial", 100)
    gate = ["check", trace, "--require", "span_ns<1s"]
    xferprof(*gate)
    xferprof(*gate, "--scale", "1000", status=1)
    assert "span_ns" in words("check", trace, "--baseline", trace, "--scale", "100")
    assert "over an hour" in words(*gate, "--scale", "1e10", status=2)
