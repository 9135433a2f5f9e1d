"""Measures `import` and `export --waveform` on a large waveform, beside GTKWave's vcd2fst, and prints a Markdown table.

    build/venv/bin/python tests/benchmarks/waveform.py [MEGABYTES]

The Verilog kernel of the tests makes the waveform, which takes some minutes for each GB. Times are processor seconds.
It exits with 1 if either command takes a minute for each GB, or 300 MB.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from analysis import cost_of
from support.card import XFERPROF, Trace, host, profile, xclbin
from support.emulation import emulation, verilog_kernel

ELEMENTS = 8192
MEGABYTES_PER_RUN = 12.5
MOST_SECONDS_PER_GB, MOST_MB = 60, 300


def main(megabytes: float) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = max(1, round(megabytes / MEGABYTES_PER_RUN))
        command = [
            host("xrt_loops"),
            "serial",
            xclbin("emulated"),
            f"elements={ELEMENTS}",
            f"iterations={runs}",
        ]
        with emulation(folder) as env:
            trace = profile(folder, command, env=env, **verilog_kernel(folder, "starved")).path
        vcd = folder / "sim.vcd"
        gigabytes = vcd.stat().st_size / 1e9
        commands = {
            "`import`": ["import", vcd, "--with", trace, "-o", folder / "inside.db"],
            "`export --waveform`": [
                "export",
                trace,
                "--format",
                "vcd",
                "--waveform",
                vcd,
                "-o",
                folder / "both.vcd",
            ],
        }
        costs = {name: cost_of(XFERPROF, *words)[:2] for name, words in commands.items()}
        peer_seconds = cost_of("vcd2fst", vcd, folder / "sim.fst")[0]
        counted = sum(int(line.split()[2]) for line in (folder / "counters.txt").read_text().splitlines())
        assert Trace(folder / "inside.db").value("select sum(cycles) from runs") == counted
    print(f"{gigabytes:.2f} GB, {counted:,} cycles of the kernel\n")
    print("| Command | Seconds | Against `vcd2fst` | Peak MB |\n|---|--:|--:|--:|")
    for name, (seconds, peak) in costs.items():
        print(f"| {name} | {seconds:.1f} | {seconds / peer_seconds:.2f} | {peak:.0f} |")
    return int(
        any(seconds > MOST_SECONDS_PER_GB * gigabytes or peak > MOST_MB for seconds, peak in costs.values())
    )


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if len(sys.argv) > 1 else 1000))
