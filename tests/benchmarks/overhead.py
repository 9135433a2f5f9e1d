"""What recording costs, beside its peers: each is measured in turns with the other, and medians are printed.

scripts/bench [--intercept PATH/libOpenCL.so] [--gpu] [--keep FOLDER] [--large] [--rounds N] [WORD...]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))
import analysis
import capture_accuracy
import gpu_pairs
from support.awake import cpus_awake  # noqa: E402
from support.card import (
    BUILD,
    PYTHON,
    WITH_PACKAGE,
    XFERPROF,
    Trace,
    card_environment,
    execute,
    host,
    pocl,
    python_host,
    xclbin,
)  # noqa: E402

NOOP = {"XCL_EMULATION_MODE": "noop"}
INSTANT = {"MBPS": 0, "NS_PER_ELEMENT": 0, "DISPATCH_US": 0}
RECORD = [XFERPROF, "run", "--quiet", "--force", "-o", "t.db", "--"]


def row(what, ours, peer="", ratio=""):
    print(f"| {what} | {ours} | {peer} | {ratio} |", flush=True)


def printed(command, env=None, **settings):
    return float(execute(command, env=card_environment(env=env, **settings)).stdout.split()[-1])


def timed(command, env=None):
    start = time.perf_counter()
    execute(command, env=card_environment(env=env))
    return time.perf_counter() - start


def in_turns(rounds, *measures):
    return [median(values) for values in zip(*[[measure() for measure in measures] for _ in range(rounds)])]


def xrts_profiler():
    Path("peer.ini").write_text("[Debug]\nnative_xrt_trace=true\n")
    return {"XRT_INI_PATH": Path("peer.ini").absolute()}


def added_time(options, what, command, env, peer_env, peer_name, unit=(0, 0), **settings):
    """`unit` is the number of calls and of operations in what the command times; with it, the trace's own
    estimate gets a row too."""

    def estimate():
        info = dict(Trace("t.db").rows("select key, value from trace_info"))
        costs = [float(info.get(key, "nan")) for key in ("call_overhead_ns", "operation_overhead_ns")]
        return unit[0] * costs[0] + unit[1] * costs[1]

    bare, ours, estimated, peer = in_turns(
        options.rounds,
        lambda: printed(command, env, **settings),
        lambda: printed([*RECORD, *command], env, **settings),
        estimate,
        lambda: printed(command, {**env, **peer_env}, **settings),
    )
    added = ours - bare
    row(what, f"{added:.0f} ns", f"{peer_name}: {peer - bare:.0f} ns", f"{added / (peer - bare):.3f}")
    if any(unit):
        row(
            "The trace's estimate of that", f"{estimated:.0f} ns", "the row above", f"{estimated / added:.2f}"
        )


def cost_host(scenario, *options, build=""):
    return [host(f"operation_cost{build}"), scenario, xclbin("vadd_x1"), *options]


def xrt_calls(options):
    """sync start"""
    peer = xrts_profiler(), "XRT's profiler"
    for build, label in [("", ""), ("_O0", ", host at -O0")]:
        for what, scenario, calls in [
            ("Added to an XRT sync", "sync", 1),
            ("Added to a start with its wait", "run", 2),
        ]:
            command = cost_host(scenario, build=build)
            added_time(options, what + label, command, NOOP, *peer, unit=(0, 0) if build else (calls, 1))
    spaced = cost_host("spaced_start", "iterations=2000")
    added_time(options, "Added to a start, starts 500 us apart", spaced, {}, *peer, NS_PER_ELEMENT=100)


def beside_intercept_layer(options, what, command, env, unit):
    if not options.intercept:
        return row(what, "not measured: --intercept names the peer")
    loader = next(
        line.split()[2] for line in execute(["ldd", command[0]]).stdout.splitlines() if "libOpenCL" in line
    )
    peer = {
        "LD_PRELOAD": options.intercept,
        "CLI_OpenCLFileName": loader,
        "CLI_DumpDir": Path.cwd(),
        "CLI_ChromeCallLogging": 1,
        "CLI_ChromePerformanceTiming": 1,
    }
    # The driver is measured afresh, and the user's cache left alone.
    env = {**env, "XDG_CACHE_HOME": Path.cwd()}
    added_time(options, what, command, env, peer, "opencl-intercept-layer", unit)


def opencl(options):
    """opencl"""
    command = [host("opencl_loops"), "command_cost", "-", "iterations=100000"]
    beside_intercept_layer(options, "Added to an OpenCL command on PoCL", command, pocl("basic"), (1, 1))


def gpu(options):
    """gpu"""
    what = "Added to an iteration on a GPU"
    if not options.gpu:
        return row(what, "not measured: --gpu says that there is one")
    command = [host("opencl_loops"), "iteration_cost", "-", "elements=16384", "iterations=3000"]
    drivers = {"OCL_ICD_VENDORS": os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")}
    beside_intercept_layer(options, what, command, drivers, (4, 3))


def predictions(options):
    """pairs predictions"""
    what = "Error of predictions on a GPU, calibrated"
    if not options.gpu:
        return row(what, "not measured: --gpu says that there is one")
    folder = options.keep or Path("pairs")
    gpu_pairs.measure(folder, min(options.rounds, 5))
    start = time.perf_counter()
    execute([XFERPROF, "calibrate", "--device", "0", "-o", folder / "card.db"])
    row("`calibrate` on a GPU", f"{time.perf_counter() - start:.1f} s")
    score = gpu_pairs.score(folder, folder / "card.db")
    row(what, f"median {score.median_error:.1%}, worst {score.worst_error:.1%}", "real rewrites")
    honest = gpu_pairs.score(folder, None).honest
    row(
        "Ranges that hold the truth there, not calibrated",
        f"{honest} of {len(gpu_pairs.PAIRS)}",
        "real rewrites",
    )


@cpus_awake()
def hidden_fraction(options):
    """hidden accuracy"""
    size = capture_accuracy.SIZES["100 us"]
    errors = [
        median(capture_accuracy.measure(words, *size)[1] for _ in range(options.rounds))
        for words in capture_accuracy.HOSTS.values()
    ]
    row(
        f"Error of the hidden fraction, runs of 100 us, worst of {len(errors)} hosts",
        f"{max(errors):.3f}",
        "the card's log",
    )


def pynq(options):
    """pynq"""
    script = f"""
import pynq, time
overlay, buffer = pynq.Overlay("{xclbin("vadd_x1")}"), pynq.allocate(16)
start = time.thread_time_ns()
for _ in range(50_000):
    buffer.sync_to_device()
print((time.thread_time_ns() - start) / 50_000)"""
    command = [PYTHON, "-c", script]
    bare, ours = in_turns(
        options.rounds, lambda: printed(command, **INSTANT), lambda: printed([*RECORD, *command], **INSTANT)
    )
    row(
        "Added to a PYNQ sync, with its line",
        f"{ours - bare:.0f} ns",
        f"the bare sync: {bare:.0f} ns",
        f"{ours / bare - 1:.2f}",
    )


def mmio(options):
    """pynq mmio MMIO"""
    for method, arguments in [("read", "0x10"), ("write", "0x10, 7")]:
        # Plain memory, as PYNQ maps it. A real bus adds the same to both.
        script = f"""
import numpy, pynq, time, zynq_board
board = zynq_board.open_board(False)
board.mmap = lambda address, length: numpy.zeros(length // 4, "u4")
def batch(mmio):
    start = time.thread_time_ns()
    for _ in range(5000):
        mmio.{method}({arguments})
    return (time.thread_time_ns() - start) / 5000
mmio = pynq.MMIO(0x43C00000, 0x10000)
print(min(batch(mmio) for _ in range(100)))"""
        command = [PYTHON, "-c", script]
        bare, ours = in_turns(
            options.rounds,
            lambda command=command: printed(command, WITH_PACKAGE),
            lambda command=command: printed([*RECORD, *command], WITH_PACKAGE),
        )
        row(
            f"A recorded `MMIO.{method}`",
            f"{ours:.0f} ns",
            f"a bare one: {bare:.0f} ns",
            f"{ours / bare:.2f}",
        )


def threads(options):
    """threads"""
    commands = [[*RECORD, *cost_host("sync", f"threads={count}", "iterations=100000")] for count in (8, 1)]
    many, one = in_turns(
        options.rounds, *[lambda command=command: printed(command, NOOP) for command in commands]
    )
    row(
        "CPU time of a recorded sync, 8 threads",
        f"{many:.0f} ns",
        f"1 thread: {one:.0f} ns",
        f"{many / one:.2f}",
    )


@cpus_awake()
def pipelined(options):
    """pipelined"""
    command = [host("xrt_loops"), "pipelined", xclbin("vadd_x1"), "elements=22500", "iterations=300"]
    forms = {"bare": command, "control": command, "recorded": [*RECORD, *command]}
    ratios = {"control": [], "recorded": []}
    for _ in range(60):
        spans = {name: printed(forms[name], NS_PER_ELEMENT=3.5) for name in random.sample(list(forms), 3)}
        for name, values in ratios.items():
            values.append(spans[name] / spans["bare"] - 1)
    ours, control = median(ratios["recorded"]), median(ratios["control"])
    row(
        "A pipelined host with 100 us operations",
        f"{ours:+.2%}",
        f"itself again: {control:+.2%}",
        f"{1 + ours:.4f}",
    )


def samples(options):
    """samples"""

    def added(scenario):
        command = [host("host_time"), scenario, xclbin("vadd_x1")]
        bare, ours = in_turns(options.rounds, lambda: printed(command), lambda: printed([*RECORD, *command]))
        return ours - bare, bare

    def worst_error(command, truth):
        execute([*RECORD, *command], env=card_environment())
        spots = json.loads(execute([XFERPROF, "report", "t.db", "--format", "json"]).stdout)["hot_spots"]
        return max(
            abs(spot["share"] - truth[spot["function"]]) for spot in spots if spot["function"] in truth
        )

    row("Sampling, added to a busy thread", f"{added('interrupted')[0]:+.2%}")
    row("Thread states, added to a sleep", *(f"{ns / 1e3:.1f} us" for ns in added("naps")))
    for language, command, truth in [
        (
            "C++",
            [host("host_time"), "works", xclbin("vadd_x1")],
            {"decode": 0.6, "filter": 0.28, "checksum": 0.12},
        ),
        ("Python", [*python_host("host_time.py"), xclbin("vadd_x1")], {"decode": 0.7, "größe": 0.3}),
    ]:
        worst = max(worst_error(command, truth) for _ in range(options.rounds))
        row(f"Worst error of a function's share, {language}", f"{100 * worst:.1f} points")


def watcher_share(scenario, *options, after_s, **settings):
    """The watcher's share of a core, over half a second that begins `after_s` after the first run's end."""
    log = Path("watched.log")
    log.write_text("")
    command = [
        "sh",
        "-c",
        'echo $$; exec "$@"',
        "sh",
        host("xrt_loops"),
        scenario,
        xclbin("vadd_x1"),
        "elements=1000",
        *options,
    ]
    with subprocess.Popen(
        [str(word) for word in [*RECORD, *command]],
        env=card_environment(log.absolute(), **settings),
        stdout=subprocess.PIPE,
    ) as recorder:
        tasks = Path(f"/proc/{int(recorder.stdout.readline())}/task")
        while "\nrun " not in log.read_text():
            assert recorder.poll() is None, command
            time.sleep(0.005)
        time.sleep(after_s)
        (thread,) = [
            task for task in tasks.iterdir() if (task / "comm").read_text().startswith("xferprof-watch")
        ]
        samples = [(int((thread / "schedstat").read_text().split()[0]), time.monotonic_ns())]
        time.sleep(0.5)
        samples.append((int((thread / "schedstat").read_text().split()[0]), time.monotonic_ns()))
    return (samples[1][0] - samples[0][0]) / (samples[1][1] - samples[0][1])


def watcher(options):
    """watcher"""
    idle, repeating, many, few = in_turns(
        options.rounds,
        lambda: watcher_share(
            "queued", "wait=3", "iterations=2", "late_us=900000", after_s=0.02, NS_PER_ELEMENT=1000
        ),
        lambda: watcher_share("late", "iterations=100", "late_us=10300", after_s=0.2, NS_PER_ELEMENT=10000),
        lambda: watcher_share(
            "queued",
            "wait=3",
            "iterations=10000",
            "late_us=1700000",
            after_s=1,
            NS_PER_ELEMENT=10000,
            MBPS=0,
        ),
        lambda: watcher_share(
            "queued", "wait=3", "iterations=200", "late_us=1700000", after_s=1, NS_PER_ELEMENT=10000, MBPS=0
        ),
    )
    row("The watcher, idle", f"{idle:.2%}", "one core")
    row(
        "The watcher, runs of 10 ms waited for late",
        f"{repeating:.2%}",
        "one core",
    )
    row(
        "The watcher, 10,000 such runs in flight",
        f"{many:.2%}",
        f"200 in flight: {few:.2%}",
        f"{many / few:.2f}",
    )


def launch(options):
    """launch"""
    command = cost_host("syncs_and_runs", "iterations=40000")
    ours, peer = in_turns(
        3, lambda: timed([*RECORD, *command], NOOP), lambda: timed(command, {**NOOP, **xrts_profiler()})
    )
    row(
        "Launch to finished trace, 40,000 syncs and runs",
        f"{ours:.2f} s",
        f"XRT's profiler: {peer:.2f} s",
        f"{ours / peer:.3f}",
    )


def size(options):
    """size"""
    sizes = []
    for runs in (0, 1):
        printed([*RECORD, *cost_host("syncs_and_runs", "iterations=200000", f"runs={runs}")], NOOP)
        sizes.append(os.path.getsize("t.db") / 200_000)
    row("Trace size, a transfer with its call", f"{sizes[0]:.0f} B")
    row(
        "Trace size, a run with its calls, arguments and idle gaps",
        f"{sizes[1] - sizes[0]:.0f} B",
    )


def peak_and_time(command):
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_maxrss * 1024, time.perf_counter() - start


def scale(options):
    """scale memory rows finalising report"""
    for millions in (1, 10) if options.large else (1,):
        command = cost_host("syncs_and_runs", f"iterations={millions * 500_000}")
        shutil.rmtree("t.db.journal", ignore_errors=True)
        # The recorder is killed, which leaves the journal.
        recorded = execute(
            [*RECORD, "sh", "-c", '"$@"; kill -KILL $PPID', "sh", *command],
            None,
            env=card_environment(env=NOOP),
        )
        more = (float(recorded.stdout) - printed(command, NOOP)) * 1024 / 1e6
        at = f"{millions} million operations"
        row(f"Host memory, {at}", f"{more:+.1f} MB", "itself, unprofiled")
        cost = json.loads(execute([BUILD / "tests/benchmarks/trace_cost", "t.db.journal", "t.db"]).stdout)
        shutil.rmtree("t.db.journal")
        seconds = cost["rows"] + cost["finalising"] + cost["committing"]
        row(
            f"Journal to finished trace, {at}",
            f"{seconds:.2f} s, {cost['peak_kib'] * 1024 / 1e6:.0f} MB",
            f"plain inserts: {cost['inserts']:.2f} s",
            f"{seconds / cost['inserts']:.2f}",
        )
        row("Of that, finalising", f"{cost['finalising']:.2f} s")
        peak, seconds = peak_and_time([XFERPROF, "report", "t.db"])
        row(
            f"`report`, {at}",
            f"{seconds:.2f} s, {peak / 1e6:.0f} MB",
            f"one scan: {cost['scan']:.2f} s",
            f"{seconds / cost['scan']:.2f}",
        )
        seconds = timed(["sqlite3", "t.db", "select * from overlap"])
        row(
            f"`select * from overlap` in sqlite3, {at}",
            f"{seconds * 1000:.0f} ms",
        )


def phases(options):
    """phases report"""
    operations = 10_000_000 if options.large else 1_000_000
    analysis.cost_of(analysis.SYNTHETIC / "synthetic_trace", "phases.db", operations, "phases")
    seconds, megabytes, _ = analysis.cost_of(XFERPROF, "report", "phases.db")
    scan = analysis.cost_of("sqlite3", "phases.db", analysis.SCAN)[0]
    os.remove("phases.db")
    row(
        f"`report`, {operations // 1_000_000} million operations in ten different loops",
        f"{seconds:.2f} s, {megabytes:.0f} MB",
        f"one scan: {scan:.2f} s",
        f"{seconds / scan:.2f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--intercept", type=os.path.abspath, help="Intel's opencl-intercept-layer, built elsewhere"
    )
    parser.add_argument(
        "--large", action="store_true", help="also 10 million operations (minutes, and 5 GB of disk)"
    )
    parser.add_argument("--gpu", action="store_true", help="the first OpenCL platform is a GPU's")
    parser.add_argument(
        "--keep",
        type=lambda name: Path(name).absolute(),
        help="a new folder for the GPU's traces, which gpu_pairs.py scores",
    )
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("words", nargs="*", help="only the rows about these")
    options = parser.parse_args()
    print("| What | xferprof | Beside | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        os.chdir(folder)
        for benchmark in (
            xrt_calls,
            opencl,
            gpu,
            predictions,
            hidden_fraction,
            pynq,
            mmio,
            threads,
            pipelined,
            samples,
            watcher,
            launch,
            size,
            scale,
            phases,
        ):
            if not options.words or set(options.words) & set(benchmark.__doc__.split()):
                benchmark(options)


if __name__ == "__main__":
    main()
