"""Each of the card's unfriendly settings, by its log.

A busy machine lengthens what the software card does, but cannot shorten it. So exact lengths are asserted of the
simulation, which follows the same rules, and the card must take at least as long.
"""

from pathlib import Path

import pytest
from oracle.benches import SIMULATION, design_with
from support.card import Truth, card_environment, execute, host

MS = 1_000_000
RUNS = range(10, 50)
# A kernel with two CUs, as object 0 and held to its first as object 1; a buffer as object 2; and runs.
SET_UP = ["design k 2", "thread", "open 0", "kernel 0 0 0 0", "kernel 1 0 0 1", "alloc 2 0 1000000"]
# A byte, or an element, takes a microsecond.
PLAIN = {"MBPS": 1, "DMA_US": 0, "NS_PER_ELEMENT": 1000, "DISPATCH_US": 0}


def logs(steps, kernel=0, **settings):
    """The simulation's and the card's."""
    bindings = [f"bind {run} {kernel} 2 2 2" for run in RUNS]
    Path("script").write_text("\n".join([*SET_UP, *bindings, *steps]))
    Path("design").write_bytes(design_with({"k": 2}))
    for command in [SIMULATION, "script", 1], [host("oracle_host"), "script", 1, "design"]:
        Path("log").unlink(missing_ok=True)
        execute(command, env=card_environment("log", **{**PLAIN, **settings}))
        yield sorted(Truth("log").intervals, key=lambda entry: entry.start_ns)


def length_ns(entry):
    return entry.end_ns - entry.start_ns


def lengths_ns(steps, **settings):
    """The simulation's, having checked the card's against them."""
    simulated, real = (list(map(length_ns, log)) for log in logs(steps, **settings))
    assert len(real) == len(simulated) and all(map(int.__ge__, real, simulated))
    return simulated


def queued(*elements):
    starts = [f"start 0 {run} {count}" for run, count in zip(RUNS, elements)]
    return starts + [f"wait 1 {run}" for run in RUNS[: len(elements)]]


PASS = ["upload 2 2 1000 0", *queued(1000), "download 3 2 1000 0"]


def test_the_card_is_friendly_by_default():
    assert lengths_ns(PASS * 4) == [MS] * 12


def test_jitter_follows_its_seed():
    first, again, other = (lengths_ns(PASS * 6, JITTER=0.5, SEED=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert 0.5 * MS <= min(first) < 0.8 * MS and 1.2 * MS < max(first) <= 1.5 * MS


def test_some_operations_are_outliers():
    lengths = lengths_ns(PASS * 10, OUTLIER_SHARE=0.25, OUTLIER_US=3000)
    assert set(lengths) == {MS, 4 * MS} and 3 <= lengths.count(4 * MS) <= 14


def test_each_direction_has_its_rate():
    assert lengths_ns(PASS, H2D_MBPS=0.125, D2H_MBPS=0.25) == [8 * MS, MS, 4 * MS]


@pytest.mark.parametrize(
    ("steps", "settings"),
    [
        (["spawn 1", "upload 0 2 40000 0", "join 1", "thread", "download 1 2 40000 0"], {"JOINT_MBPS": 1}),
        (queued(40000, 40000), {"CONTENTION": 1}),
    ],
    ids=["joint ceiling", "contention"],
)
def test_two_at_once_slow_each_other_down(steps, settings):
    simulated, real = logs(steps, **settings)
    assert list(map(length_ns, simulated)) == pytest.approx([80 * MS] * 2, rel=0.01)
    assert max(map(length_ns, real)) >= 80 * MS - (real[1].start_ns - real[0].start_ns)
    assert lengths_ns(PASS, **settings) == [MS] * 3


def test_a_queued_run_is_dispatched_while_it_waits():
    simulated, real = logs(queued(*[0] * len(RUNS)), kernel=1, DISPATCH_US=200_000, QUEUED_DISPATCH_US=1000)
    assert list(map(length_ns, simulated)) == [200 * MS] + [MS] * (len(RUNS) - 1)
    assert length_ns(real[0]) >= 200 * MS and min(map(length_ns, real)) >= MS
    assert min(map(length_ns, real)) < 200 * MS


@pytest.mark.parametrize(("first_ready", "cus"), [(0, ["k_1", "k_2", "k_1"]), (1, ["k_1"] * 3)])
def test_which_idle_cu_takes_a_run(first_ready, cus):
    for log in logs(queued(100) * 3, FIRST_READY=first_ready):
        assert [entry.where for entry in log] == cus


def test_a_waiting_run_goes_to_the_first_cu_that_is_ready():
    simulated, real = logs(queued(60_000, 2000, 2000), FIRST_READY=1)
    assert [entry.where for entry in simulated] == ["k_1", "k_2", "k_2"]
    assert real[2].where == "k_2" or real[0].end_ns <= max(real[1].end_ns, real[2].start_ns)


@pytest.mark.parametrize("settings", [{"INTERRUPT_US": 20_000}, {"LATE_SHARE": 1, "LATE_US": 20_000}])
def test_a_late_interrupt_holds_up_the_host_and_not_the_cu(settings):
    simulated, real = logs([*queued(1000, 1000), "download 3 2 1000 0"], kernel=1, **settings)
    assert simulated[1].start_ns == simulated[0].end_ns
    for _, run, download in simulated, real:
        assert download.start_ns - run.end_ns >= 20 * MS


@pytest.mark.parametrize(
    ("resource", "expected_ms"), [("LINK", [8, 3, 8]), ("COMPUTE", [2, 6, 2]), ("LAUNCH", [2, 9, 2])]
)
def test_each_resource_has_a_speed(resource, expected_ms):
    lengths = lengths_ns(PASS, DMA_US=1000, DISPATCH_US=2000, **{f"{resource}_SPEED": 0.25})
    assert lengths == [each * MS for each in expected_ms]
