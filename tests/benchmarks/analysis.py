"""Measures finalising and `report` on synthetic traces, each beside its peer, and prints a Markdown table.

    build/venv/bin/python tests/benchmarks/analysis.py [--shape serial] [--runs N] [OPERATIONS...]

Finalising's peer is writing the same rows, which is only a part of turning a journal into them. The report's is
one scan of the transfers, runs and calls in the sqlite3 shell. Times are processor seconds. It exits with 1 if
`report` takes 5 s or 1 GB on up to 10 million operations; `--shape phases` spreads those over ten different loops.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import BUILD, XFERPROF

SYNTHETIC = BUILD / "tests/synthetic"
SCAN = "".join(f"select sum(end_ns - start_ns) from {view};" for view in ("transfers", "runs", "calls"))
MOST_OPERATIONS, MOST_SECONDS, MOST_MB = 10_000_000, 5, 1000


def cost_of(*words: object) -> tuple[float, float, str]:
    """Processor seconds, peak MB and the output."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([str(word) for word in words], stdout=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            raise SystemExit(f"{words} failed")
        output.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, output.read()


def rows(operations: int, shape: str, runs: int) -> tuple[list[str], bool]:
    """The table's lines, and whether `report` kept to its limits."""
    samples: dict[str, list[tuple[float, float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.db"
        cost_of(SYNTHETIC / "synthetic_trace", trace, operations, shape)
        for _ in range(runs):
            _, peak, output = cost_of(SYNTHETIC / "finalise_cost", trace, Path(folder) / "copy.db")
            writing, finalising = map(float, output.split())
            samples.setdefault("Finalising", []).append((finalising, writing, peak))
            scan = cost_of("sqlite3", trace, SCAN)[0]
            for name, options in ("`report`", []), ("`report --from 1ms`", ["--from", "1ms"]):
                seconds, peak, _ = cost_of(XFERPROF, "report", trace, *options)
                samples.setdefault(name, []).append((seconds, scan, peak))
    lines = []
    for name, measured in samples.items():
        own, peer, peak = map(statistics.median, zip(*measured))
        lines.append(f"| {name} | {operations:,} | {own:.2f} | {peer:.2f} | {own / peer:.2f} | {peak:.0f} |")
    seconds, _, peak = map(statistics.median, zip(*samples["`report`"]))
    return lines, operations > MOST_OPERATIONS or (seconds < MOST_SECONDS and peak < MOST_MB)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shape", choices=["serial", "pipelined", "banks", "phases"], default="pipelined")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("operations", type=int, nargs="*", default=[1_000_000, 10_000_000])
    arguments = parser.parse_args()
    print("| What | Operations | Seconds | Peer's | Ratio | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    status = 0
    for operations in arguments.operations:
        lines, within_limits = rows(operations, arguments.shape, arguments.runs)
        print("\n".join(lines), flush=True)
        if not within_limits:
            print(f"`report` MISSED its limits of {MOST_SECONDS} s and {MOST_MB} MB", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
