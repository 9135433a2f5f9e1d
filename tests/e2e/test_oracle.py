"""The oracle itself: its programs, its two benches, and that its scoring can say no."""

from dataclasses import replace

import pytest
from oracle.benches import RESOURCES, Simulation, SoftwareCard
from oracle.changes import changes_of
from oracle.generator import SHAPES, generate
from oracle.measuring import measure
from oracle.program import Loop
from oracle.scoring import Score, right_limits
from support.card import Trace

MS = 1_000_000
BRIEF = Loop("serial", 6, 1, (("filter", 100),), (40_960, 8192), 20_480, prepare_ns=50_000, consume_ns=50_000)


def program_of(loop, **fields):
    return replace(
        generate(1), **{"cus": {"filter": 2}, "devices": 1, "warm_up": None, "phases": (loop,), **fields}
    )


@pytest.mark.parametrize(
    ("limit", "loop"),
    [
        ("link", replace(BRIEF, upload_bytes=(1_000_000,))),
        ("compute", replace(BRIEF, stages=(("filter", 1000),))),
        ("launch", Loop("serial", 100, 1, (("filter", 1),), (), 0)),
        ("host", replace(BRIEF, consume_ns=4 * MS)),
        ("host", replace(BRIEF, consume_ns=4 * MS, sleeps=True)),
        # The run is the longest part, but two CUs hide it behind the transfers.
        ("link", Loop("pipelined", 40, 4, (("filter", 1000),), (500_000, 500_000), 8192)),
    ],
)
def test_experiment_finds_the_limit(tmp_path, limit, loop):
    bench, program = Simulation(tmp_path), program_of(loop)
    spans_ns = {name: bench.span_ns(program, name) for name in RESOURCES}
    assert right_limits({"span_ns": bench.span_ns(program), "faster_span_ns": spans_ns}) == [limit]


def test_a_seed_always_gives_the_same_truth(tmp_path):
    first, again, other = (measure(seed, Simulation(tmp_path), tmp_path) for seed in (3, 3, 4))
    assert first == again and first["span_ns"] != other["span_ns"]


def test_a_rewrite_does_the_same_work():
    def work(program):
        return [
            (loop.iterations * sum(loop.upload_bytes), loop.iterations * (loop.prepare_ns + loop.consume_ns))
            for loop in program.loops()
        ]

    options = set()
    for program in map(generate, range(1, 201)):
        for change in changes_of(program):
            options.update(word for word in change.options.split() if word.startswith("--"))
            assert change.program != program and work(change.program) == work(program)
    assert options == {
        "--pipeline",
        "--async-transfers",
        "--cus",
        "--batch",
        "--chunks",
        "--link-rate",
        "--speedup",
    }


# All but the times, and the ids that depend on how threads interleave.
ROWS = [
    "select name, role, status, result, bytes, count(*), count(distinct thread_id) > 1, count(distinct line) from calls"
    " group by 1, 2, 3, 4, 5",
    "select device_id, direction, bytes, offset_bytes, buffer_id, bank, start_timing, end_timing, count(*)"
    " from transfers group by 1, 2, 3, 4, 5, 6, 7, 8",
    "select device_id, kernel, cu_source, kind, start_timing, count(*) from runs group by 1, 2, 3, 4, 5",
    "select arg_index, name, buffer_id, bytes, access, count(*) from run_args group by 1, 2, 3, 4, 5",
    "select id, device_id, bytes, bank, memory_kind, free_ns is null from buffers",
    "select device_id, kernel, name, protocol from compute_units",
    "select kind, count(*) from dependencies group by 1",
]


@pytest.mark.parametrize(("number", "shape"), list(enumerate(SHAPES)))
def test_a_simulated_trace_has_the_rows_that_capture_gives(tmp_path, number, shape):
    loop = replace(BRIEF, shape=shape, depth=1 if shape == "serial" else 2, pinned=number % 3 == 2)
    program = program_of(loop, devices=1 + number % 2, wrappers=number > 4)
    Simulation(tmp_path).record(program, tmp_path / "simulated.db")
    SoftwareCard(tmp_path, spinners=[], attempts=1).record(program, tmp_path / "real.db")
    for sql in ROWS:
        assert Trace(tmp_path / "simulated.db").rows(sql) == Trace(tmp_path / "real.db").rows(sql)


def test_either_of_the_two_best_is_right_only_if_they_are_close():
    score = Score()
    for limit, compute_ns in ("compute", 74), ("compute", 76), ("waiting", 76), ("unknown", 76), ("link", 76):
        spans_ns = {"link": 70, "compute": compute_ns, "launch": 99, "host": 90}
        score.add_verdict({"span_ns": 100, "faster_span_ns": spans_ns}, limit)
    assert (score.programs, score.wrong, score.unknown) == (5, 2, 1)


@pytest.mark.parametrize(
    ("predicted_ns", "met"), [(102, [True] * 3), (105, [False, True, False]), (111, [False] * 3)]
)
def test_predictions_are_held_to_their_targets(predicted_ns, met):
    score = Score(programs=1)
    answer = {
        "predicted_ns": predicted_ns,
        "predicted_min_ns": predicted_ns - 3,
        "predicted_max_ns": predicted_ns + 3,
    }
    for reasons in [], ["contention"]:
        score.add_prediction(
            {"options": "", "span_ns": 100, "only_a_range": reasons}, {**answer, "declined": None}
        )
    assert [target.met for target in score.targets()[2:]] == met


def test_declining_everything_meets_no_target():
    score = Score(programs=1)
    score.add_prediction({"options": "", "span_ns": 100, "only_a_range": []}, {"declined": "no loop"})
    assert score.declined == 1 and not any(target.met for target in score.targets()[2:])
