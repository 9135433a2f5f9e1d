"""Predictions against real rewrites, on a GPU's PCIe link and copy engines.

    gpu_pairs.py measure FOLDER                       keeps each host's traces, and times each rewrite unrecorded
    gpu_pairs.py score FOLDER [--calibration CARD.db]  runs only `whatif`, on those traces

The first OpenCL platform is used. With a calibration the targets are a median error of 3% and a worst one of 15%,
and a declined pair misses them. Without one, each range must hold the truth, or the pair be declined with the
advice to calibrate. `score` exits with 1 on a miss.
"""

from __future__ import annotations

import argparse
import json
import math
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import execute, host, xferprof

MEDIAN_ERROR, WORST_ERROR = 0.03, 0.15


class Pair(NamedTuple):
    label: str
    shape: str  # the options of gpu_shapes
    change: str  # those of whatif
    rewrite: str  # what the real rewrite alters of the shape
    counts: bool = True


MEDIUM = "iterations=64 rounds=1500"
LONG_RUNS = "iterations=48 rounds=8000"
PAGEABLE = "iterations=32 rounds=4000 pinned=0 blocking=1"
ASYNCHRONOUS = ("--pipeline 3 --async-transfers", "sets=3 blocking=0")
PAIRS = [
    Pair("balanced", MEDIUM, "--pipeline 2", "sets=2"),
    Pair("compute-bound", LONG_RUNS, "--pipeline 3", "sets=3"),
    Pair("both directions full", "iterations=64 rounds=10", "--pipeline 3", "sets=3"),
    Pair("blocking", f"{MEDIUM} blocking=1", "--pipeline 2", "sets=2"),
    Pair("blocking made asynchronous", f"{MEDIUM} blocking=1", *ASYNCHRONOUS),
    Pair("pageable", PAGEABLE, "--pipeline 2", "sets=2"),
    Pair("pageable made asynchronous", PAGEABLE, *ASYNCHRONOUS),
    Pair("pageable made pinned", PAGEABLE, "--pinned", "pinned=1"),
    Pair("host work", f"{MEDIUM} work_us=1200", "--pipeline 2", "sets=2"),
    # Its time is the clock's, and says nothing of the device.
    Pair("paced input", f"{MEDIUM} pace_us=3000", "--pipeline 2", "sets=2", counts=False),
    Pair("single pass", "iterations=1 kib=524288 rounds=1500", "--chunks 8", "iterations=8 kib=65536 sets=2"),
    Pair("faster kernel", LONG_RUNS, "--speedup churn=2", "rounds=4000"),
    Pair("1 MiB", "iterations=512 kib=1024 rounds=1500", "--pipeline 2", "sets=2"),
    Pair("64 KiB", "iterations=2048 kib=64 rounds=1500", "--pipeline 2", "sets=2"),
    Pair("64 KiB batched", "iterations=2048 kib=64 rounds=100", "--batch 16", "iterations=128 kib=1024"),
    Pair("4 KiB batched", "iterations=2048 kib=4 rounds=10", "--batch 64", "iterations=32 kib=256"),
]


def command(shape: str) -> list[Path | str]:
    return [host("gpu_shapes"), "loop", "-", *shape.split()]


def trace_of(folder: Path, pair: Pair, number: int) -> Path:
    return folder / f"{pair.label.replace(' ', '_')}.{number}.db"


def measure(folder: Path, rounds: int) -> int:
    folder.mkdir(parents=True)
    spans_ns: dict[str, list[list[int]]] = {pair.label: [] for pair in PAIRS}
    for pair in PAIRS:
        for number in range(rounds):
            xferprof("run", "--quiet", "-o", trace_of(folder, pair, number), "--", *command(pair.shape))
            shapes = (pair.shape, f"{pair.shape} {pair.rewrite}")
            spans_ns[pair.label].append([int(execute(command(shape)).stdout) for shape in shapes])
    (folder / "unrecorded.json").write_text(json.dumps(spans_ns))
    return 0


class Score(NamedTuple):
    table: list[str]
    median_error: float
    worst_error: float
    honest: int  # ranges that hold the truth, and pairs that are declined with the advice to calibrate


def score(folder: Path, calibration: Path | None) -> Score:
    spans_ns = json.loads((folder / "unrecorded.json").read_text())
    options = ["--format", "json", *(["--calibration", calibration] if calibration else [])]
    errors, honest = [], 0
    table = [
        "| Host | Change | Unrecorded | Recorded | Less recording | Real rewrite | Predicted | Range | Error |",
        "|---|---|--:|--:|--:|--:|--:|--:|--:|",
    ]
    for pair in PAIRS:
        traces = [trace_of(folder, pair, number) for number in range(len(spans_ns[pair.label]))]
        answers = [
            json.loads(xferprof("whatif", trace, *pair.change.split(), *options).stdout) for trace in traces
        ]
        plain, real = (median(column) / 1e6 for column in zip(*spans_ns[pair.label]))
        measured, replayed, predicted, low, high = (
            median(answer[f"{key}_ns"] or 0 for answer in answers) / 1e6
            for key in ("measured", "replayed", "predicted", "predicted_min", "predicted_max")
        )
        if reasons := [answer["declined"] for answer in answers if answer["declined"]]:
            error, holds = math.inf, all("calibrate" in reason for reason in reasons)
            outcome = f"| {real:.2f} | declined | {reasons[0]} |"
        else:
            error, holds = predicted / real - 1, low <= real <= high
            span = f"{low:.2f} to {high:.2f}{'' if holds else ', missed'}"
            outcome = f"{replayed:.2f} | {real:.2f} | {predicted:.2f} | {span} | {error:+.1%}"
        table.append(f"| {pair.label} | `{pair.change}` | {plain:.2f} | {measured:.2f} | {outcome} |")
        errors += [abs(error)] if pair.counts else []
        honest += holds
    return Score(table, median(errors), max(errors), honest)


def print_score(folder: Path, calibration: Path | None) -> int:
    result = score(folder, calibration)
    print("\n".join(result.table))
    print(f"\nTimes are in ms. Error: median {result.median_error:.1%}, worst {result.worst_error:.1%}.")
    print(
        f"{result.honest} of {len(PAIRS)} ranges hold the truth, or are declined with the advice to calibrate."
    )
    if calibration:
        return int(result.median_error > MEDIAN_ERROR or result.worst_error > WORST_ERROR)
    return int(result.honest < len(PAIRS))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("verb", choices=["measure", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calibration", type=Path, help="of the same device, from `xferprof calibrate`")
    parser.add_argument("--rounds", type=int, default=3, help="of each pair; a figure is their median")
    arguments = parser.parse_args()
    if arguments.verb == "measure":
        return measure(arguments.folder, arguments.rounds)
    return print_score(arguments.folder, arguments.calibration)


if __name__ == "__main__":
    sys.exit(main())
