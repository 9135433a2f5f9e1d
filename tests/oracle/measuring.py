"""Finds the truth about a program by experiment, and keeps it in a folder beside the program's trace."""

from __future__ import annotations

import json
import statistics
from pathlib import Path

from oracle.benches import RESOURCES, Simulation, SoftwareCard
from oracle.changes import Change, changes_of
from oracle.generator import generate
from oracle.program import Program

# One run cannot put a resource this far behind the best by chance, so only those within it are run again.
CONTENDING = 0.12
# The part of all operations' time that those under 500 us may take, if operations are to count as longer than that.
MOST_SHORT = 0.05
# The part of a span below which the link's joint ceiling neither matters nor can be seen.
SLIGHT = 0.01


def median_span_ns(bench, program: Program, faster: str | None = None, so_far: tuple[int, ...] = ()) -> int:
    more = [bench.span_ns(program, faster) for _ in range(bench.repeats - len(so_far))]
    return statistics.median_low([*so_far, *more])


def contenders(spans_ns: dict[str, int], span_ns: int) -> set[str]:
    return {name for name in RESOURCES if spans_ns[name] - min(spans_ns.values()) < CONTENDING * span_ns}


def faster_spans_ns(bench, simulation: Simulation, program: Program, span_ns: int) -> dict[str, int]:
    spans_ns = {name: bench.span_ns(program, name) for name in RESOURCES}
    if bench.repeats == 1:
        return spans_ns
    # A stall in its only run could hide the best, so the simulation's favourites are run again too.
    simulated_ns = {name: simulation.span_ns(program, name) for name in RESOURCES}
    again = contenders(spans_ns, span_ns) | contenders(simulated_ns, span_ns)
    for name in sorted(again) if len(again) > 1 else []:
        spans_ns[name] = median_span_ns(bench, program, name, (spans_ns[name],))
    return spans_ns


def why_only_a_range(change: Change, before: dict[str, int], after: dict[str, int]) -> list[str]:
    """Empty if the trace shows every cost that the change depends on, and operations take 500 us or more."""

    def meets_ceiling(facts: dict[str, int]) -> bool:
        return facts["ceiling_ns"] > SLIGHT * facts["span_ns"]

    reasons = {
        "short operations": before["short_operations_ns"] > MOST_SHORT * before["operations_ns"],
        "fixed costs": change.resizes,
        "joint ceiling": meets_ceiling(after) and not meets_ceiling(before),
        "contention": after["most_busy_cus"] > before["most_busy_cus"],
    }
    return [reason for reason, holds in reasons.items() if holds]


def measure(seed: int, bench: Simulation | SoftwareCard, folder: Path) -> dict:
    """Writes SEED.db and then SEED.json."""
    program, disturbed_before = generate(seed), bench.disturbed_runs
    # What a trace could show is judged in virtual time, so a prediction is held to the same standard on both benches.
    simulation = Simulation(bench.scratch / "simulation")
    simulation.scratch.mkdir(exist_ok=True)
    facts = simulation.facts(program)
    bench.record(program, folder / f"{seed}.db")
    span_ns = median_span_ns(bench, program)
    truth = {
        "seed": seed,
        "description": program.describe(),
        "span_ns": span_ns,
        "faster_span_ns": faster_spans_ns(bench, simulation, program, span_ns),
        "changes": [
            {
                "options": change.options,
                "span_ns": median_span_ns(bench, change.program),
                "only_a_range": why_only_a_range(change, facts, simulation.facts(change.program)),
            }
            for change in changes_of(program)
        ],
        "disturbed_runs": bench.disturbed_runs - disturbed_before,
    }
    (folder / f"{seed}.json").write_text(json.dumps(truth, indent=1) + "\n")
    return truth
