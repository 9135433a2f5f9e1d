"""The rewrites of the host's threads.

They are the same in every API, so the device is left out. See with_pynq.py for the marks.
"""

# ruff: noqa: E701
# fmt: off
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

import numpy
from check import check, count, fill, n, use


def prepare(item: int) -> Any:
    numbers = numpy.empty(n, "u4")
    fill(numbers, item)
    return numbers


def on_the_device(numbers: Any) -> Any:
    return numbers.copy()


def beside_the_device() -> None:
    # [host_function]
    with ThreadPoolExecutor(2) as pool:  # keep the half that your function is in
        ahead, used = pool.submit(prepare, 0), None
        for i in range(count):
            item = ahead.result()
            if i + 1 < count: ahead = pool.submit(prepare, i + 1)
            result = on_the_device(item)  # upload, run and download
            if used: used.result()
            used = pool.submit(use, result, i)
    # [end]


def lock_only_what_is_shared() -> None:
    lock, items = Lock(), iter(range(count))
    # [shared_lock]
    def work() -> None:  # each thread has buffers of its own
        while True:
            with lock: i = next(items, None)
            if i is None: return
            result = on_the_device(prepare(i))  # with no lock held
            with lock: use(result, i)
    # [end]
    with ThreadPoolExecutor(2) as pool:
        for done in [pool.submit(work), pool.submit(work)]: done.result()


check([(beside_the_device, count, 0), (lock_only_what_is_shared, count, 0)])
