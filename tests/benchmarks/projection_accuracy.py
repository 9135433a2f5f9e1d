"""Projects small recordings to full size, and compares them with the full-size host on the software card.

Prints the table of docs/full-size.md, and fails if an error is above its target.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from oracle.benches import SoftwareCard
from oracle.program import Program
from oracle.sizes import FROM_ONE_SIZE, FROM_TWO_SIZES, HOSTS, Setting, projection, sized
from support.card import card_environment, host, profile, xclbin, xferprof
from support.emulation import emulation

# A slow card, and a host that sleeps for its work: so the full size needs no processor that others may want.
CARD = {"NS_PER_ELEMENT": 400.0, "H2D_MBPS": 8, "D2H_MBPS": 12, "DMA_US": 200, "DISPATCH_US": 300}
SLOW = Setting(320_000, CARD, sleeps=True)
TARGETS = {FROM_TWO_SIZES: 0.05, FROM_ONE_SIZE: 0.10}


def record(bench: SoftwareCard, program: Program, emulated: bool) -> Path:
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    if not emulated:
        bench.record(program, folder / "trace.db")
        return folder / "trace.db"
    with emulation(folder, exact_times=True) as env:
        command = [host("oracle_host"), *bench.arguments(program, None), xclbin("emulated")]
        return Path(
            profile(folder, command, env=env, NS_PER_ELEMENT=CARD["NS_PER_ELEMENT"], SLOWDOWN=10).path
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of each figure, of which the median counts")
    repeats = range(parser.parse_args().repeats)
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench, calibration = SoftwareCard(Path(scratch), [], attempts=1), Path(scratch) / "card.db"
        design = ["--xclbin", xclbin("vadd_x1"), "--kernel", "vadd"]
        xferprof("calibrate", *design, "-o", calibration, env=card_environment(**CARD))
        print("| Recorded | Host | Full size | From 1/100 and 1/400 | From 1/16 |\n|---|---|--:|--:|--:|")
        for emulated in (True, False):
            for name in HOSTS:
                true_ns = statistics.median(bench.span_ns(sized(name, 1, SLOW, emulated)) for _ in repeats)
                cells = ["In emulation" if emulated else "On the card", name, f"{true_ns / 1e6:.0f} ms"]
                for parts, target in TARGETS.items():
                    spans_ns = []
                    for _ in repeats:
                        traces = [
                            record(bench, sized(name, part, SLOW, emulated), emulated) for part in parts
                        ]
                        spans_ns.append(
                            projection(traces, parts, "--calibration", calibration)["span"]["total_ns"]
                        )
                    error = statistics.median(spans_ns) / true_ns - 1
                    missed = missed or abs(error) > target
                    cells.append(f"{error:+.1%}")
                print("| " + " | ".join(cells) + " |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
