"""How well `xferprof whatif` predicts real rewrites, on the software card.

Each pair is a host and its rewrite, or the same host on a changed card. The prediction is made from the first
one's trace alone. The second runs without the profiler, and its time is the span in the card's own log.

usage: build/venv/bin/python tests/benchmarks/whatif_accuracy.py [--runs N] [WORD...]
"""

import argparse
import json
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import Truth, card_environment, execute, host, profile, python_host, xclbin, xferprof

WORST_REPLAY_ERROR = 0.02
MEDIAN_ERROR = 0.05
WORST_ERROR = 0.10
PROGRAMS = {
    "XRT": [host("whatif_xrt")],
    "OpenCL": [host("whatif_opencl")],
    "PYNQ": python_host("whatif_pynq.py"),
}


@dataclass
class Pair:
    """`before` and `after` are the host's scenario and options, with the card's settings in capitals."""

    api: str
    name: str
    options: str
    before: str
    after: str
    designs: tuple[str, str] = ("vadd_x1", "vadd_x1")
    measured_ns: list[int] = field(default_factory=list)
    predicted_ns: list[int] = field(default_factory=list)
    least_ns: list[int] = field(default_factory=list)
    most_ns: list[int] = field(default_factory=list)
    real_ns: list[int] = field(default_factory=list)
    replay_errors: list[float] = field(default_factory=list)
    declined: list[str] = field(default_factory=list)

    def launch(self, words: str, design: str) -> tuple[list[object], dict[str, str]]:
        """A later word replaces an earlier one, so `after` names only what differs."""
        scenario = [word for word in words.split() if "=" not in word][-1]
        values = dict(word.split("=") for word in words.split() if "=" in word)
        options = [f"{name}={value}" for name, value in values.items() if name[0].islower()]
        settings = {name: value for name, value in values.items() if name[0].isupper()}
        return [*PROGRAMS[self.api], scenario, xclbin(design), *options], settings

    def run_once(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            command, settings = self.launch(self.before, self.designs[0])
            trace = profile(folder, command, **settings)
            prediction = json.loads(
                xferprof("whatif", trace.path, *self.options.split(), "--format", "json").stdout
            )
            if prediction["declined"]:
                self.declined.append(prediction["declined"])
                return
            command, settings = self.launch(f"{self.before} {self.after}", self.designs[1])
            log = Path(folder) / "after.log"
            execute(command, cwd=folder, env=card_environment(log, **settings))
            self.real_ns.append(Truth(log).span_ns())
        self.measured_ns.append(prediction["measured_ns"])
        self.predicted_ns.append(prediction["predicted_ns"])
        self.least_ns.append(prediction["predicted_min_ns"])
        self.most_ns.append(prediction["predicted_max_ns"])
        self.replay_errors.append(prediction["replay_error"])

    def error(self) -> float:
        return statistics.median(self.predicted_ns) / statistics.median(self.real_ns) - 1

    def row(self) -> str:
        times = " | ".join(
            f"{statistics.median(each) / 1e6:.1f}"
            for each in (self.measured_ns, self.predicted_ns, self.real_ns)
        )
        replay = statistics.median(self.replay_errors)
        least, most = (statistics.median(each) / 1e6 for each in (self.least_ns, self.most_ns))
        spread = f"{least:.1f} to {most:.1f}" if least < most else ""
        return f"| {self.api} | {self.name} | `{self.options}` | {times} | {replay:.1%} | {self.error():+.1%} | {spread} |"


SLOW = "NS_PER_ELEMENT=30"
ONE_PASS = "iterations=1 elements=2097152"
TINY = "loop iterations=1600 elements=16"
PAIRS = [
    Pair("XRT", "transfer-bound", "--pipeline 2", "loop NS_PER_ELEMENT=6", "depth=2"),
    Pair("XRT", "compute-bound", "--pipeline 2", f"loop {SLOW}", "depth=2"),
    Pair("XRT", "host-bound", "--pipeline 2", "loop host_us=4000", "depth=2"),
    Pair(
        "XRT", "uneven chunks", "--pipeline 2", "loop uneven=1 elements=262144 NS_PER_ELEMENT=14", "depth=2"
    ),
    Pair("XRT", "slices of one buffer", "--pipeline 3", "loop slices=1 NS_PER_ELEMENT=20", "depth=3"),
    Pair(
        "XRT",
        "single pass",
        "--chunks 8",
        f"loop slices=1 {ONE_PASS} NS_PER_ELEMENT=15",
        "depth=2 iterations=8 elements=262144",
    ),
    Pair(
        "XRT",
        "two-kernel chain, no transfers",
        "--pipeline 2",
        "chain NS_PER_ELEMENT_vadd=15 NS_PER_ELEMENT_copy=20",
        "depth=2",
        ("basic", "basic"),
    ),
    Pair(
        "XRT",
        "blocking syncs",
        "--pipeline 3 --async-transfers",
        "loop NS_PER_ELEMENT=5 host_us=300",
        "queued depth=3",
    ),
    Pair(
        "XRT",
        "four CUs",
        "--pipeline 5 --cus vadd=4",
        "loop NS_PER_ELEMENT=80",
        "depth=5",
        ("vadd_x1", "vadd_x4"),
    ),
    Pair("XRT", "launch-bound", "--batch 16", TINY, "iterations=100 elements=256"),
    Pair(
        "XRT",
        "short runs with some work",
        "--batch 16",
        "loop iterations=1600 elements=256",
        "iterations=100 elements=4096",
    ),
    Pair("XRT", "launch-bound, eight CUs", "--cus vadd=8", TINY, "", ("vadd_x1", "vadd_x8")),
    Pair("XRT", "small transfers", "--batch 64", "loop elements=32768 pieces=128 iterations=12", "pieces=2"),
    Pair("XRT", "faster link", "--link-rate 2GB/s", "loop MBPS=500 depth=2", "MBPS=2000"),
    Pair("XRT", "faster kernel", "--speedup vadd=3", f"loop {SLOW} depth=2", "NS_PER_ELEMENT=10"),
    Pair("OpenCL", "migrations", "--pipeline 2", f"migrating {SLOW}", "depth=2"),
    Pair(
        "OpenCL",
        "transfer-bound, in-order queue",
        "--pipeline 3",
        "migrating in_order=1 depth=3 NS_PER_ELEMENT=5",
        "in_order=0",
    ),
    Pair("OpenCL", "blocking reads and writes", "--pipeline 2", "blocking", "depth=2"),
    Pair(
        "OpenCL",
        "blocking, made asynchronous",
        "--pipeline 3 --async-transfers",
        "blocking NS_PER_ELEMENT=5",
        "migrating depth=3",
    ),
    Pair(
        "OpenCL",
        "single pass",
        "--chunks 8",
        f"migrating {ONE_PASS} NS_PER_ELEMENT=15",
        "depth=2 iterations=8 elements=262144",
    ),
    Pair(
        "OpenCL",
        "two CUs, faster link",
        "--cus vadd=2 --link-rate 2GB/s",
        f"migrating depth=4 {SLOW}",
        "MBPS=2000",
        ("vadd_x1", "vadd_x2"),
    ),
    Pair("PYNQ", "compute-bound", "--pipeline 2", f"loop {SLOW}", "depth=2"),
    Pair("PYNQ", "host-bound", "--pipeline 2", "loop host_us=4000", "depth=2"),
    Pair(
        "PYNQ",
        "single pass, in slices",
        "--chunks 8",
        f"loop slices=1 {ONE_PASS} NS_PER_ELEMENT=15",
        "depth=2 iterations=8 elements=262144",
    ),
    Pair(
        "PYNQ",
        "two CUs",
        "--pipeline 3 --cus vadd=2",
        "loop NS_PER_ELEMENT=40",
        "depth=3 cus=2",
        ("vadd_x2", "vadd_x2"),
    ),
]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=7, help="of each pair; the table has their medians")
    parser.add_argument("words", nargs="*", help="run only the pairs whose API or name has one of these")
    arguments = parser.parse_args()
    pairs = [
        pair for pair in PAIRS if any(word in f"{pair.api} {pair.name}" for word in arguments.words or [""])
    ]
    if not pairs:
        parser.error("no pair has such a name")
    # In turns, so that a noisy minute touches each pair once and none in all of its runs.
    for _ in range(arguments.runs):
        for pair in pairs:
            pair.run_once()
    for pair in pairs:
        if pair.declined:
            print(f"{pair.api}, {pair.name}: declined in {len(pair.declined)} runs: {pair.declined[0]}\n")
        if not pair.real_ns:
            return 1

    print(
        "| API | Host | Change | Before, ms | Predicted, ms | After, ms | Replay error | Error | Its range, ms |"
    )
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    print("\n".join(pair.row() for pair in pairs))
    errors = [abs(pair.error()) for pair in pairs]
    results = [
        (
            "Worst replay error",
            max(statistics.median(pair.replay_errors) for pair in pairs),
            WORST_REPLAY_ERROR,
        ),
        ("Median prediction error", statistics.median(errors), MEDIAN_ERROR),
        ("Worst prediction error", max(errors), WORST_ERROR),
    ]
    print()
    for name, value, target in results:
        print(f"{name}: {value:.1%} (target {target:.0%}: {'met' if value <= target else 'MISSED'})")
    return int(any(value > target for _, value, target in results))


if __name__ == "__main__":
    sys.exit(main())
