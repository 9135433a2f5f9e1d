"""Times the manual's named queries on synthetic traces, and prints a Markdown table.

    build/venv/bin/python tests/benchmarks/queries.py [--shape serial] [OPERATIONS...]

Times are processor seconds of `xferprof query`. The peer is one scan of the transfers in the sqlite3 shell. The last row is
by how much the file is larger than one of format 1, which has no derived views and a row for each idle gap. It exits with 1 if a query takes 2 s on a million operations, or more
than 12 times as long on ten times as many, or if the file is larger by more than a quarter.
"""

import argparse
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from analysis import cost_of
from support.card import ROOT, XFERPROF
from support.samples import rows, synthetic

MOST_SECONDS, MOST_SLOWDOWN, MOST_GROWTH = 2, 12, 0.25
# Below this, the time is that of starting the command.
SHORTEST_SECONDS = 0.05
DERIVED = """'_states', '_state_totals', '_gaps', '_overlaps', '_device_idle', '_iterations', '_loops', '_iteration_marks', '_range_marks',
             '_phases', '_path', '_findings'"""
GAPS_AS_ROWS = """create table gaps as select device_id, cu_id, call_id, iif(cause = 'input', 0, iif(cause = 'output', 1, 2)),
                  start_ns, end_ns - start_ns from idle_gaps"""
PEER = "A scan of `transfers` in `sqlite3`"


def measure(trace: Path) -> dict[str, float]:
    seconds = {PEER: cost_of("sqlite3", trace, "select sum(end_ns - start_ns) from transfers")[0]}
    for name in re.findall(r"`--named (\w+)`", (ROOT / "docs/sql.md").read_text()):
        seconds[f"`{name}`"] = cost_of(XFERPROF, "query", trace, "--named", name, "--with", f"other={trace}")[
            0
        ]
    return seconds


def growth_of(trace: Path) -> float:
    """Changes the trace."""
    whole_bytes = trace.stat().st_size
    with closing(sqlite3.connect(trace)) as database:
        database.executescript(f"pragma journal_mode = off; {GAPS_AS_ROWS}")
    [(derived_bytes,)] = rows(trace, f"select sum(pgsize) from dbstat where name in ({DERIVED})")
    return whole_bytes / (trace.stat().st_size - derived_bytes) - 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shape", choices=["serial", "pipelined", "banks", "phases"], default="pipelined")
    parser.add_argument("operations", type=int, nargs="*", default=[1_000_000, 10_000_000])
    arguments = parser.parse_args()
    times, growths = {}, []
    for operations in arguments.operations:
        with tempfile.TemporaryDirectory() as folder:
            trace = synthetic(operations, Path(folder), arguments.shape)
            times[operations] = measure(trace)
            growths.append(growth_of(trace))
    print(
        "| Operations |"
        + "".join(f" {operations:,} |" for operations in times)
        + "\n|---|"
        + "--:|" * len(times)
    )
    for name in times[arguments.operations[0]]:
        print(f"| {name} |" + "".join(f" {seconds[name]:.2f} s |" for seconds in times.values()))
    print("| Larger than format 1 by |" + "".join(f" {growth:.0%} |" for growth in growths))
    small, large = times.get(1_000_000, {}), times.get(10_000_000, {})
    missed = [
        name
        for name, seconds in small.items()
        if name != PEER
        and (seconds >= MOST_SECONDS or large.get(name, 0) > MOST_SLOWDOWN * max(seconds, SHORTEST_SECONDS))
    ]
    missed += ["the size"] * (max(growths) > MOST_GROWTH)
    if missed:
        print("MISSED:", ", ".join(missed), file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
