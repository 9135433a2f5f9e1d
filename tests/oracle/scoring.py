"""Compares what xferprof says of each measured program's trace with the truth. It runs no program."""

from __future__ import annotations

import json
import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from support.card import execute

TIE = 0.05  # of the span
MOST_UNKNOWN = 0.10
MEDIAN_ERROR = 0.03
WORST_ERROR = 0.10
LEAST_HELD = 0.9


def right_limits(truth: dict) -> list[str]:
    spans_ns = truth["faster_span_ns"]
    best, second = sorted(spans_ns, key=spans_ns.get)[:2]
    return [best, second] if spans_ns[second] - spans_ns[best] <= TIE * truth["span_ns"] else [best]


@dataclass
class Target:
    name: str
    measured: str
    wanted: str
    met: bool


@dataclass
class Score:
    programs: int = 0
    wrong: int = 0
    unknown: int = 0
    declined: int = 0
    errors: list[float] = field(default_factory=list)  # of predictions that must be close
    held: list[bool] = field(default_factory=list)  # by the ranges of the others
    widths: list[float] = field(default_factory=list)  # of those ranges, as parts of the truth
    misses: list[str] = field(default_factory=list)

    def add_verdict(self, truth: dict, limit: str) -> str | None:
        self.programs += 1
        # A sleep counts as the host's.
        if ("host" if limit == "waiting" else limit) in right_limits(truth):
            return None
        self.unknown += limit == "unknown"
        self.wrong += limit != "unknown"
        gains = ", ".join(
            f"{name} {1 - ns / truth['span_ns']:.1%}" for name, ns in truth["faster_span_ns"].items()
        )
        return f"{'UNKNOWN' if limit == 'unknown' else 'WRONG'} verdict {limit}; the gains are {gains}"

    def add_prediction(self, change: dict, answer: dict) -> str | None:
        true_ns, options = change["span_ns"], change["options"]
        if answer["declined"]:
            self.declined += 1
            return f"DECLINED {options}: {answer['declined']}"
        error = answer["predicted_ns"] / true_ns - 1
        least_ns, most_ns = answer["predicted_min_ns"], answer["predicted_max_ns"]
        figures = f"{options}: truly {true_ns / 1e6:.2f} ms, predicted {error:+.1%}"
        if not change["only_a_range"]:
            self.errors.append(abs(error))
            return f"ERROR {figures}" if abs(error) > WORST_ERROR else None
        self.held.append(least_ns <= true_ns <= most_ns)
        self.widths.append((most_ns - least_ns) / true_ns)
        ends = f"{least_ns / true_ns - 1:+.1%} to {most_ns / true_ns - 1:+.1%}"
        return None if self.held[-1] else f"RANGE {figures}, {ends} ({', '.join(change['only_a_range'])})"

    def add(self, truth: dict, trace: Path, xferprof: Path) -> None:
        def ask(verb: str, *options: str) -> dict:
            return json.loads(execute([xferprof, verb, trace, *options, "--format", "json"]).stdout)

        misses = [self.add_verdict(truth, ask("report")["verdict"]["limit"])]
        misses += [
            self.add_prediction(each, ask("whatif", *each["options"].split())) for each in truth["changes"]
        ]
        if any(misses):
            disturbed = " (measured on a busy machine)" if truth["disturbed_runs"] else ""
            lines = [f"seed {truth['seed']}: {miss}" for miss in misses if miss]
            lines += [f"    {trace}, span {truth['span_ns'] / 1e6:.1f} ms{disturbed}"]
            self.misses.append("\n".join([*lines, *(f"    {line}" for line in truth["description"])]))

    def targets(self) -> list[Target]:
        """A figure that rests on no prediction misses its target."""
        unknown = self.unknown / self.programs
        median, worst = statistics.median(self.errors or [math.nan]), max(self.errors or [math.nan])
        held = statistics.mean(self.held or [math.nan])
        close = f"of {len(self.errors)} predictions that must be close"
        return [
            Target(f"Wrong verdicts, of {self.programs}", str(self.wrong), "0", self.wrong == 0),
            Target("Verdicts `unknown`", f"{unknown:.1%}", f"{MOST_UNKNOWN:.0%}", unknown <= MOST_UNKNOWN),
            Target(f"Median error {close}", f"{median:.1%}", f"{MEDIAN_ERROR:.0%}", median <= MEDIAN_ERROR),
            Target("Their worst error", f"{worst:.1%}", f"{WORST_ERROR:.0%}", worst <= WORST_ERROR),
            Target(
                f"Ranges that hold the truth, of {len(self.held)}",
                f"{held:.1%}",
                f"{LEAST_HELD:.0%}",
                held >= LEAST_HELD,
            ),
        ]

    def table(self) -> str:
        rows = [
            f"| {target.name} | {target.measured} | {target.wanted}: {'met' if target.met else '**missed**'} |"
            for target in self.targets()
        ]
        rows.append(f"| Their median width | {statistics.median(self.widths or [math.nan]):.1%} | |")
        rows.append(f"| Predictions declined | {self.declined} | |")
        return "\n".join(["| | Measured | Target |", "|---|--:|---|", *rows])


def score(folder: Path, seeds: list[int], xferprof: Path) -> Score:
    total = Score()
    for seed in seeds:
        total.add(json.loads((folder / f"{seed}.json").read_text()), folder / f"{seed}.db", xferprof)
    return total
