"""Verdicts and predictions for generated programs, against the truth that experiments in virtual time find.

Nothing here depends on a clock. tests/benchmarks/model_accuracy.py does the same for more programs, and on the card.
"""

from oracle.benches import Simulation
from oracle.measuring import measure
from oracle.scoring import right_limits, score
from support.card import XFERPROF

SEEDS = list(range(1, 41))
# The targets count only the predictions that were made, so declining must not be a way to meet them.
MOST_DECLINED = 0.1


def test_the_model_meets_its_targets(tmp_path):
    truths = [measure(seed, Simulation(tmp_path), tmp_path) for seed in SEEDS]
    assert {right_limits(truth)[0] for truth in truths} == {"link", "compute", "launch", "host"}
    result = score(tmp_path, SEEDS, XFERPROF)
    listing = "\n".join([*result.misses, result.table()])
    assert all(target.met for target in result.targets()), listing
    assert result.declined <= MOST_DECLINED * sum(len(truth["changes"]) for truth in truths), listing
