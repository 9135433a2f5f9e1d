"""How close a trace's figures are to the software card's own log: capture_accuracy.py [ROUNDS]"""

import sys
import tempfile
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.awake import cpus_awake  # noqa: E402
from support.card import host, profile, xclbin  # noqa: E402

HOSTS = {
    "serial": ["xrt_loops", "serial"],
    "pipelined": ["xrt_loops", "pipelined"],
    "queued, waited for in reverse": ["xrt_loops", "queued", "wait=1"],
    "queued, never waited for": ["xrt_loops", "queued", "wait=3"],
    "waiting late": ["xrt_loops", "late", "late_us=4000"],
    "3 threads": ["xrt_loops", "threads"],
    "OpenCL on XRT, pipelined": ["opencl_loops", "pipelined"],
}
# Runs of about 3 ms, and of about 100 us.
SIZES = {"3 ms": (300_000, 10), "100 us": (22_500, 3.5)}


def measure(words, elements, ns_per_element):
    with tempfile.TemporaryDirectory() as folder:
        command = [
            host(words[0]),
            words[1],
            xclbin("vadd_x1"),
            f"elements={elements}",
            "iterations=40",
            *words[2:],
        ]
        run = profile(folder, command, NS_PER_ELEMENT=ns_per_element)
        (overlap,) = run.rows("select 1.0 * overlap_ns / transfer_ns as hidden, * from overlap")
        durations = run.column("select end_ns - start_ns from runs order by end_ns, id")
    truth = run.truth.hidden_fraction()
    true_durations = [entry.end_ns - entry.start_ns for entry in run.truth.of("run")]
    error_ns = median(abs(ours - true) for ours, true in zip(durations, true_durations))
    return (
        truth,
        abs(overlap.hidden - truth),
        overlap.hidden_fraction_min <= truth <= overlap.hidden_fraction_max,
        overlap.hidden_fraction_max - overlap.hidden_fraction_min,
        error_ns,
    )


def main(rounds=5):
    print(
        "| Host | Runs | True hidden_fraction | Its error | Truth within min and max | Their distance | Error of a run's duration |\n|---|---|---|---|---|---|---|"
    )
    for size, settings in SIZES.items():
        for name, words in HOSTS.items():
            truth, error, inside, width, error_ns = zip(*[measure(words, *settings) for _ in range(rounds)])
            print(
                f"| {name} | {size} | {median(truth):.3f} | {median(error):.3f} | {sum(inside)} of {rounds} | {median(width):.3f} | {median(error_ns) / 1000:.0f} us |",
                flush=True,
            )


if __name__ == "__main__":
    with cpus_awake():
        main(*map(int, sys.argv[1:]))
