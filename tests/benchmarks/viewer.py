"""Measures the viewer and the exports on synthetic traces, and prints Markdown tables.

    build/venv/bin/python tests/benchmarks/viewer.py [--shape banks] [--exports] [OPERATIONS...]

The page's peer is an empty page in the same browser; the exports' is the sqlite3 shell writing the same
transfers, runs and calls as CSV.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.browser import Browser  # noqa: E402
from support.samples import BUILD, synthetic  # noqa: E402

LOADS = 5
# From everything down to 100 ns a pixel. Reading a pixel back makes the canvas finish its work.
REDRAWS = """(async () => {
  const times = [];
  const context = viewer.canvas.getContext("2d");
  while (viewer.view.nsPerPixel > 100) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    viewer.paintNow();
    context.getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
    viewer.view.zoom(0.85, viewer.view.left + 20);
  }
  return times;
})()"""


def measure(*words):
    """Processor seconds and peak MB."""
    process = subprocess.Popen([str(word) for word in words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status != 0:
        raise SystemExit(f"{words} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def megabytes(path):
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


def page_row(browser, operations, trace):
    path = trace.with_suffix(".html")
    seconds, peak = measure(BUILD / "bin/xferprof", "view", trace, "-o", path)
    paints, readies, empties, redraws = [], [], [], []
    empty = trace.with_name("empty.html")
    empty.write_text(
        "<script>requestAnimationFrame(() => setTimeout(() => performance.mark('painted')))</script>"
    )
    for _ in range(LOADS):
        for file, times in ((empty, empties), (path, paints)):
            page = browser.open(file, width=1600, height=1000)
            times.append(page.wait_for("performance.getEntriesByType('mark')[0]?.startTime"))
            if file == path:
                readies.append(page.wait_for("performance.getEntriesByName('ready')[0]?.startTime"))
                redraws.append(page.evaluate(REDRAWS))
            page.close()
            time.sleep(0.5)  # the closed tab's process is still giving its memory back
    by_zoom = [statistics.median(times) for times in zip(*redraws)]
    paint, peer = statistics.median(paints), statistics.median(empties)
    return (
        f"| {operations:,} | {megabytes(path):.1f} MB | {seconds:.1f} s, {peak:.0f} MB "
        f"| {paint:.0f} ms ({paint / peer:.0f} x empty) | {statistics.median(readies):.0f} ms "
        f"| {statistics.median(by_zoom):.1f} ms | {max(by_zoom):.1f} ms |"
    )


def export_rows(operations, trace):
    views = "select * from transfers; select * from runs; select * from calls"
    peer, _ = measure("sqlite3", "-csv", trace, views)
    for kind in ("perfetto", "chrome", "vcd", "csv"):
        path = trace.with_suffix(f".{kind}")
        seconds, peak = measure(BUILD / "bin/xferprof", "export", trace, "--format", kind, "-o", path)
        yield (
            f"| {operations:,} | {kind} | {megabytes(path):.0f} MB "
            f"| {seconds:.1f} s ({seconds / peer:.1f} x sqlite3) | {peak:.0f} MB |"
        )
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("operations", type=int, nargs="*", default=[1_000_000])
    parser.add_argument("--shape", default="pipelined")
    parser.add_argument("--exports", action="store_true", help="measure the exports, not the page")
    options = parser.parse_args()
    if options.exports:
        print("| Operations | Format | File | Processor time | Peak memory |\n|---|---|---|---|---|")
    else:
        print(
            "| Operations | Page | Writing it | First paint | Fully loaded | Median redraw | Slowest zoom |\n"
            + "|---" * 7
            + "|"
        )
    for operations in options.operations:
        with tempfile.TemporaryDirectory() as folder:
            trace = synthetic(operations, Path(folder), options.shape)
            if options.exports:
                print(*export_rows(operations, trace), sep="\n", flush=True)
                continue
            with Browser() as browser:
                print(page_row(browser, operations, trace), flush=True)


if __name__ == "__main__":
    main()
