"""Capture and prediction on a GPU's real copy engines: gpu_accuracy.py [name=number...]

The first OpenCL platform is used. The truth is the device's own events, and the rewrite's time without the profiler.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import Trace, execute, host, length, xferprof  # noqa: E402


def events_of(stdout):
    return [tuple(map(int, line.split())) for line in stdout.splitlines()[1:]]


def span_ns(events):
    return max(end for _, end in events) - min(start for start, _ in events)


def main(options):
    serial, pipelined = ([host("gpu_pair"), "loop", "-", f"depth={depth}", *options] for depth in (1, 2))
    with tempfile.TemporaryDirectory() as folder:
        trace, rows = Path(folder) / "t.db", []
        for _ in range(5):
            xferprof("run", "-q", "--force", "-o", trace, "--", *serial)
            prediction = json.loads(xferprof("whatif", trace, "--pipeline", 2, "--format", "json").stdout)
            events = events_of(xferprof("run", "-q", "--force", "-o", trace, "--", *pipelined).stdout)
            transfers, runs = events[0::3] + events[2::3], events[1::3]
            true_hidden = (length(transfers) + length(runs) - length(events)) / length(transfers)
            hidden = Trace(trace).value("select hidden_fraction from overlap")
            spans = [prediction[key] for key in ("measured_ns", "replayed_ns", "predicted_ns")]
            rows.append(
                [*spans, span_ns(events_of(execute(pipelined).stdout)), span_ns(events), hidden, true_hidden]
            )
        print(Trace(trace).value("select name from devices"))
    labels = [
        "serial ns",
        "replayed ns",
        "predicted ns",
        "rewrite ns",
        "rewrite recorded ns",
        "its hidden_fraction",
        "by its events",
    ]
    for label, values in zip(labels, zip(*rows)):
        print(f"{label}: {median(values):,.3f}")


if __name__ == "__main__":
    main(sys.argv[1:])
