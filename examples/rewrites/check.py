"""The data that the Python rewrites work on, and the check of their results."""

from __future__ import annotations

from typing import Any, Callable

import numpy

n = 3072  # numbers in an item
count = 21  # items; no usual number of sets, or size of batch, divides it
weight = 7  # each number in `weights`

_rewrite_number = 0  # each has other data, so that none passes on what an earlier one left
_results: list[tuple[int, Any]] = []


def _numbers(item: int) -> Any:
    return (_rewrite_number * count + item) * n + numpy.arange(n)


def fill(numbers: Any, item: int) -> None:
    numbers[:n] = _numbers(item)


def use(numbers: Any, item: int) -> None:
    _results.append((item, numpy.array(numbers[:n])))


def check(rewrites: list[tuple[Callable[[], None], int, int]]) -> None:
    """Each comes with the number of results that it must give, and what its kernels add to each number."""
    global _rewrite_number
    for rewrite, items, added in rewrites:
        _rewrite_number += 1
        _results.clear()
        rewrite()
        assert sorted(item for item, _ in _results) == list(range(items)), rewrite.__name__
        assert all((result == _numbers(item) + added).all() for item, result in _results), rewrite.__name__
    print(_rewrite_number, "rewrites are right")
