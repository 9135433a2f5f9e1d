"""The rewrite for each kind of finding, with pyxrt: with_pyxrt.py XCLBIN

A report shows the lines between a list of kinds in brackets and the next end mark. The design has one kernel,
`vadd`, which stands in for every kernel and CU that the rewrites name.
"""

# A rewrite has at most 10 lines of 88 columns.
# ruff: noqa: E701, E702
# fmt: off
import sys
from typing import Any

import check
import numpy
import pyxrt
from check import count, n, weight

TO_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE
FROM_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE

# What the rewrites take as given. `data` and `out` have a set for each item.
path, size = sys.argv[1], 4 * n
device = pyxrt.device(0)
context = pyxrt.hw_context(device, device.register_xclbin(pyxrt.xclbin(path)))
vadd = pyxrt.kernel(context, "vadd")
bank = vadd.group_id(0)


def buffers(number: int, items: int = 1) -> list:
    return [pyxrt.bo(device, items * size, pyxrt.bo.normal, bank) for _ in range(number)]


def numbers(buffer: Any) -> Any:
    return numpy.frombuffer(buffer.map(), "u4")


def fill(buffer: Any, item: int, place: int = 0) -> None:
    check.fill(numbers(buffer)[place * n:], item)


def use(buffer: Any, item: int, place: int = 0) -> None:
    check.use(numbers(buffer)[place * n:], item)


def kernel(source: Any, target: Any, elements: int) -> Any:
    return vadd(source, zeros, target, elements)


(zeros,), data, out = buffers(1, count), buffers(count), buffers(count)
numbers(zeros)[:] = 0
zeros.sync(TO_DEVICE)
cus = [kernel, kernel]


def pipeline() -> None:
    # [serial_loop shallow_pipeline]
    sets = 2  # each has its own data[s] and out[s]
    runs = [None] * sets
    for i in range(count + sets):
        s = i % sets
        if i >= sets:  # finish the iteration that last used this set
            runs[s].wait()
            out[s].sync(FROM_DEVICE); use(out[s], i - sets)
        if i < count:
            fill(data[s], i); data[s].sync(TO_DEVICE)
            runs[s] = kernel(data[s], out[s], n)
    # [end]


def start_after_each_upload() -> None:
    for i in range(count): fill(data[i], i)
    # [separate_phases]
    runs = []
    for i in range(count):
        data[i].sync(TO_DEVICE)  # during the earlier runs
        runs.append(kernel(data[i], out[i], n))
    for i, run in enumerate(runs):
        run.wait()
        out[i].sync(FROM_DEVICE)  # during the later ones
    # [end]
    for i in range(count): use(out[i], i)


def in_chunks() -> None:
    # [single_pass]
    chunks = 8  # data[c] and out[c] each hold one chunk of the work
    runs = []
    for c in range(chunks):
        fill(data[c], c); data[c].sync(TO_DEVICE)  # during the earlier runs
        runs.append(kernel(data[c], out[c], n))
    for c, run in enumerate(runs):
        run.wait()
        out[c].sync(FROM_DEVICE); use(out[c], c)  # during the later ones
    # [end]


def start_all_then_collect() -> None:
    # [taking_turns]
    runs = []
    for k, cu in enumerate(cus):  # start every CU or card, each on its own buffers
        fill(data[k], k); data[k].sync(TO_DEVICE)
        runs.append(cu(data[k], out[k], n))
    for k, run in enumerate(runs):  # and only then wait
        run.wait()
        out[k].sync(FROM_DEVICE); use(out[k], k)
    # [end]


def in_batches() -> None:
    # [small_transfers launch_bound]
    batch = 16
    data, out = (pyxrt.bo(device, batch * size, pyxrt.bo.normal, bank) for _ in range(2))
    for first in range(0, count, batch):
        items = min(batch, count - first)
        for j in range(items): fill(data, first + j, place=j)
        data.sync(TO_DEVICE, items * size, 0)
        kernel(data, out, items * n).wait()
        out.sync(FROM_DEVICE, items * size, 0)
        for j in range(items): use(out, first + j, place=j)
    # [end]


def on_every_cu() -> None:
    # [unused_cus uneven_cus]
    runs = [None] * len(cus)  # data[k] and out[k] are in the banks of cus[k]
    for i in range(count + len(cus)):
        k = i % len(cus)
        if i >= len(cus):  # finish this CU's last iteration
            runs[k].wait()
            out[k].sync(FROM_DEVICE); use(out[k], i - len(cus))
        if i < count:
            fill(data[k], i); data[k].sync(TO_DEVICE)
            runs[k] = cus[k](data[k], out[k], n)
    # [end]


def less_for_the_slow_cu() -> None:
    (fast, slow), (data, out) = cus, buffers(2)
    fill(data, 0)
    # [slow_cu]
    cut = n * 2 // 3 // 1024 * 1024  # by the CUs' speeds, and aligned
    rest = [pyxrt.bo(whole, 4 * (n - cut), 4 * cut) for whole in (data, out)]
    data.sync(TO_DEVICE)
    runs = [fast(data, out, cut), slow(*rest, n - cut)]
    for run in runs: run.wait()
    out.sync(FROM_DEVICE)
    # [end]
    use(out, 0)


def allocate_once() -> None:
    # [allocation_in_loop]
    data, out = (pyxrt.bo(device, size, pyxrt.bo.normal, bank) for _ in range(2))  # once
    for i in range(count):
        fill(data, i)  # in place, through data.map() or data.write()
        data.sync(TO_DEVICE)
        kernel(data, out, n).wait()
        out.sync(FROM_DEVICE)
        use(out, i)  # copy what you keep: the next run overwrites it
    # [end]


def move_only_what_is_needed() -> None:
    data, out = buffers(2)
    # [unused_upload unwritten_download]
    fill(data, 0)
    data.sync(TO_DEVICE)  # only what the kernel reads, once it is filled
    kernel(data, out, n).wait()
    out.sync(FROM_DEVICE)  # only what the kernel wrote
    # [end]
    use(out, 0)


def wait_without_polling() -> None:
    data, out = buffers(2)
    fill(data, 0); data.sync(TO_DEVICE)
    # [slow_polling]
    run = kernel(data, out, n)
    run.wait()  # in place of the loop round state()
    out.sync(FROM_DEVICE)
    # [end]
    use(out, 0)


def upload_once() -> None:
    kernel, (data, weights, out) = vadd, buffers(3)
    numbers(weights)[:] = weight
    # [unchanged_upload]
    weights.sync(TO_DEVICE)  # once, and again only after a change
    for i in range(count):
        fill(data, i); data.sync(TO_DEVICE)
        kernel(data, weights, out, n).wait()
        out.sync(FROM_DEVICE); use(out, i)
    # [end]


def stay_on_the_device() -> None:
    (first, second), (data, middle, out) = cus, buffers(3)
    fill(data, 0)
    # [round_trip]
    data.sync(TO_DEVICE)
    first(data, middle, n).wait()
    second(middle, out, n).wait()  # middle stays on the device: no sync either way
    out.sync(FROM_DEVICE)
    # [end]
    use(out, 0)


def sync_a_part() -> None:
    data, out = buffers(2, count)
    # [cache_syncs]
    fill(data, 0)  # the first n numbers of a larger buffer
    data.sync(TO_DEVICE, 4 * n, 0)  # only the bytes that changed
    kernel(data, out, n).wait()
    out.sync(FROM_DEVICE, 4 * n, 0)  # only those that you read
    # [end]
    use(out, 0)


def set_up_once() -> None:
    data, out = buffers(2)
    # [setup_in_loop load_in_loop]
    context = pyxrt.hw_context(device, device.register_xclbin(pyxrt.xclbin(path)))  # once
    kernel = pyxrt.kernel(context, "vadd")  # once
    for i in range(count):
        fill(data, i); data.sync(TO_DEVICE)
        kernel(data, zeros, out, n).wait()
        out.sync(FROM_DEVICE); use(out, i)
    # [end]


check.check([
    (pipeline, count, 0),
    (start_after_each_upload, count, 0),
    (in_chunks, 8, 0),
    (start_all_then_collect, len(cus), 0),
    (in_batches, count, 0),
    (on_every_cu, count, 0),
    (less_for_the_slow_cu, 1, 0),
    (allocate_once, count, 0),
    (move_only_what_is_needed, 1, 0),
    (wait_without_polling, 1, 0),
    (upload_once, count, weight),
    (stay_on_the_device, 1, 0),
    (sync_a_part, 1, 0),
    (set_up_once, count, 0),
])
