"""How often xferprof's verdicts and predictions are right, for generated programs on the unfriendly card.

    model_accuracy.py measure FOLDER [--synthetic]    keeps each program's trace, and the truth found by experiment
    model_accuracy.py score FOLDER [--misses]         runs only `report` and `whatif`, on those traces
    model_accuracy.py compare FOLDER OTHER            how far two folders' truths differ, as of card and simulation

On the card, `measure` needs the right to real-time priorities (`ulimit -r 2`, or root).
It skips programs that the folder already has, unless other work on the machine disturbed them. `score`
exits with 1 if a target is missed. docs/testing.md gives the rules.
"""

import argparse
import json
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from oracle.benches import Simulation, SoftwareCard
from oracle.measuring import measure
from oracle.scoring import right_limits, score
from support.awake import cpus_awake
from support.card import XFERPROF

PROGRAMS = 200


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def truths_in(folder: Path) -> dict[int, dict]:
    truths = (json.loads(path.read_text()) for path in folder.glob("*.json"))
    return {truth["seed"]: truth for truth in truths}


def measured_seeds(arguments: argparse.Namespace, *folders: Path) -> list[int]:
    seeds = set.intersection(*(set(truths_in(folder)) for folder in folders))
    chosen = sorted(seed for seed in seeds if not arguments.seeds or seed in arguments.seeds)
    if not chosen:
        raise SystemExit(f"no such programs have been measured in {' and '.join(map(str, folders))}")
    return chosen


def measure_all(arguments: argparse.Namespace) -> int:
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    done = {seed for seed, truth in truths_in(folder).items() if not truth["disturbed_runs"]}
    seeds = [seed for seed in arguments.seeds or range(1, PROGRAMS + 1) if seed not in done]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if arguments.synthetic:
            bench = Simulation(scratch)
        else:
            bench = SoftwareCard(
                scratch, stack.enter_context(cpus_awake()), arguments.attempts, real_time=True
            )
        disturbed = sum(measure(seed, bench, folder)["disturbed_runs"] > 0 for seed in seeds)
    print(f"Measured {len(seeds)} programs.")
    if disturbed:
        print(f"Other work on the machine disturbed {disturbed}. Run this again to repeat only those.")
    return 0


def score_all(arguments: argparse.Namespace) -> int:
    result = score(arguments.folder, measured_seeds(arguments, arguments.folder), arguments.xferprof)
    print("\n".join([*(result.misses if arguments.misses else []), result.table()]))
    return int(not all(target.met for target in result.targets()))


def compare(arguments: argparse.Namespace) -> int:
    def spans_ns(truth: dict) -> list[int]:
        return [
            truth["span_ns"],
            *truth["faster_span_ns"].values(),
            *(each["span_ns"] for each in truth["changes"]),
        ]

    ours, theirs = truths_in(arguments.folder), truths_in(arguments.other)
    seeds = measured_seeds(arguments, arguments.folder, arguments.other)
    differences, agreeing = [], 0
    print(
        "| Seed | Limit | The other's | Span, ms | Differences of each experiment's span |\n|--:|---|---|--:|---|"
    )
    for seed in seeds:
        limits = right_limits(ours[seed]), right_limits(theirs[seed])
        apart = [other / own - 1 for own, other in zip(spans_ns(ours[seed]), spans_ns(theirs[seed]))]
        agreeing += limits[0][0] in limits[1] or limits[1][0] in limits[0]
        differences += map(abs, apart)
        cells = [seed, *map(" or ".join, limits), f"{ours[seed]['span_ns'] / 1e6:.1f}"]
        print(f"| {' | '.join(map(str, cells))} | {' '.join(f'{each:+.1%}' for each in apart)} |")
    print(
        f"\n{agreeing} of {len(seeds)} limits agree. Spans differ by {statistics.median(differences):.1%} in the median."
    )
    return 0


def main() -> int:
    verbs = {"measure": measure_all, "score": score_all, "compare": compare}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("verb", choices=verbs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    parser.add_argument(
        "--seeds", type=seed_range, help=f"as 7 or 1-20; by default 1-{PROGRAMS}, or all in the folder"
    )
    parser.add_argument(
        "--synthetic", action="store_true", help="measure in virtual time, not on the software card"
    )
    parser.add_argument(
        "--attempts", type=int, default=3, help="at a run that other work on the machine disturbs"
    )
    parser.add_argument("--xferprof", type=Path, default=XFERPROF, help="the one to score")
    parser.add_argument("--misses", action="store_true", help="list each, with its seed and its program")
    arguments = parser.parse_args()
    if (arguments.verb == "compare") != (arguments.other is not None):
        parser.error("compare takes two folders, and the others one")
    return verbs[arguments.verb](arguments)


if __name__ == "__main__":
    sys.exit(main())
