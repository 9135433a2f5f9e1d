"""The rewrite for each kind of finding, with PYNQ: with_pynq.py XCLBIN

A report shows the lines between a list of kinds in brackets and the next end mark. None starts a core that is
still running: on a Zynq nothing would queue that start.
"""

# A rewrite has at most 10 lines of 88 columns.
# ruff: noqa: E701, E702
# fmt: off
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pynq
from check import check, count, fill, n, use, weight

# What the rewrites take as given. `data` and `out` have a set for each item.
path = sys.argv[1]
overlay = pynq.Overlay(path)
kernel = overlay.copy_1
cus = [overlay.copy_1, overlay.copy_2]
data, out = ([pynq.allocate(n, "u4") for _ in range(count)] for _ in range(2))


def buffers(number: int, items: int = 1) -> list:
    return [pynq.allocate(items * n, "u4") for _ in range(number)]


def pipeline() -> None:
    run = None
    # [serial_loop shallow_pipeline]
    sets = 2  # each has its own data[s] and out[s]
    for i in range(count + 1):
        s, last = i % sets, (i - 1) % sets
        if i < count: fill(data[s], i); data[s].sync_to_device()  # during the last run
        if i > 0: run.wait()
        if i < count: run = kernel.start(data[s], out[s], n)
        if i > 0: out[last].sync_from_device(); use(out[last], i - 1)  # during this one
    # [end]


def thread_for_each_set() -> None:
    # [blocking_transfers]
    sets = 2  # each has its own thread, so fill() and use() run in parallel
    lock = threading.Lock()  # PYNQ's starts and waits are not safe in parallel
    def work(s: int) -> None:
        for i in range(s, count, sets):
            fill(data[s], i); data[s].sync_to_device()
            with lock: kernel.call(data[s], out[s], n)
            out[s].sync_from_device(); use(out[s], i)
    with ThreadPoolExecutor(sets) as threads:
        list(threads.map(work, range(sets)))
    # [end]


def start_after_each_upload() -> None:
    run = None
    for i in range(count): fill(data[i], i)
    # [separate_phases]
    for i in range(count + 1):
        if i < count: data[i].sync_to_device()  # during the last run
        if i > 0: run.wait()
        if i < count: run = kernel.start(data[i], out[i], n)
        if i > 0: out[i - 1].sync_from_device()  # during this one
    # [end]
    for i in range(count): use(out[i], i)


def in_chunks() -> None:
    run = None
    # [single_pass]
    chunks = 8  # data[c] and out[c] each hold one chunk of the work
    for c in range(chunks + 1):
        if c < chunks: fill(data[c], c); data[c].sync_to_device()  # during the last run
        if c > 0: run.wait()
        if c < chunks: run = kernel.start(data[c], out[c], len(data[c]))
        if c > 0: out[c - 1].sync_from_device(); use(out[c - 1], c - 1)  # during this one
    # [end]


def start_all_then_collect() -> None:
    # [taking_turns]
    runs = []
    for k, cu in enumerate(cus):  # start every CU or card, each on its own buffers
        fill(data[k], k); data[k].sync_to_device()
        runs.append(cu.start(data[k], out[k], n))  # call() would wait
    for k, run in enumerate(runs):  # and only then wait
        run.wait()
        out[k].sync_from_device(); use(out[k], k)
    # [end]


def in_batches() -> None:
    # [small_transfers launch_bound]
    batch = 16
    data, out = pynq.allocate((batch, n), "u4"), pynq.allocate((batch, n), "u4")
    for first in range(0, count, batch):
        items = min(batch, count - first)
        for j in range(items): fill(data[j], first + j)
        data.sync_to_device()
        kernel.call(data, out, items * n)
        out.sync_from_device()
        for j in range(items): use(out[j], first + j)
    # [end]


def on_every_cu() -> None:
    # [unused_cus uneven_cus]
    runs = [None] * len(cus)  # data[k] and out[k] are in the banks of cus[k]
    for i in range(count + len(cus)):
        k = i % len(cus)
        if i >= len(cus):  # finish this CU's last iteration
            runs[k].wait()
            out[k].sync_from_device(); use(out[k], i - len(cus))
        if i < count:
            fill(data[k], i); data[k].sync_to_device()
            runs[k] = cus[k].start(data[k], out[k], n)
    # [end]


def less_for_the_slow_cu() -> None:
    (fast, slow), (data, out) = cus, buffers(2)
    fill(data, 0)
    # [slow_cu]
    cut = n * 2 // 3 // 1024 * 1024  # by the CUs' speeds, and aligned
    data.sync_to_device()
    runs = [fast.start(data[:cut], out[:cut], cut),
            slow.start(data[cut:], out[cut:], n - cut)]
    for run in runs: run.wait()
    out.sync_from_device()
    # [end]
    use(out, 0)


def allocate_once() -> None:
    # [allocation_in_loop]
    data, out = pynq.allocate(n, "u4"), pynq.allocate(n, "u4")  # once
    for i in range(count):
        fill(data, i)  # in place, as by data[:] = ...
        data.sync_to_device()
        kernel.call(data, out, n)
        out.sync_from_device()
        use(out, i)  # copy what you keep: the next run overwrites it
    # [end]


def buffer_for_registers() -> None:
    values, out = buffers(2)
    fill(values, 0)
    # [register_traffic]
    # In the core, the table becomes a pointer on an m_axi port.
    table = pynq.allocate(len(values), "u4")
    table[:] = values  # in place of a write() for each word
    table.sync_to_device()
    kernel.call(table, out, len(table))
    # [end]
    out.sync_from_device()
    use(out, 0)


def move_only_what_is_needed() -> None:
    data, out = buffers(2)
    # [unused_upload unwritten_download]
    fill(data, 0)
    data.sync_to_device()  # only what the kernel reads, once it is filled
    kernel.call(data, out, n)
    out.sync_from_device()  # only what the kernel wrote
    # [end]
    use(out, 0)


def wait_without_polling() -> None:
    data, out = buffers(2)
    fill(data, 0); data.sync_to_device()
    # [slow_polling]
    run = kernel.start(data, out, n)
    run.wait()  # in place of the loop that sleeps until it is done
    out.sync_from_device()
    # [end]
    use(out, 0)


def upload_once() -> None:
    kernel, (data, weights, out) = overlay.vadd_1, buffers(3)
    weights[:] = weight
    # [unchanged_upload]
    weights.sync_to_device()  # once, and again only after a change
    for i in range(count):
        fill(data, i); data.sync_to_device()
        kernel.call(data, weights, out, n)
        out.sync_from_device(); use(out, i)
    # [end]


def stay_on_the_device() -> None:
    (first, second), (data, middle, out) = cus, buffers(3)
    fill(data, 0)
    # [round_trip]
    data.sync_to_device()
    first.call(data, middle, n)
    second.call(middle, out, n)  # middle stays on the device: no sync either way
    out.sync_from_device()
    # [end]
    use(out, 0)


def sync_a_part() -> None:
    data, out = buffers(2, count)
    # [cache_syncs]
    fill(data[:n], 0)  # the first n numbers of a larger buffer
    data[:n].flush()  # only what changed
    kernel.call(data, out, n)
    out[:n].invalidate()  # only what you read
    # [end]
    use(out, 0)


def set_up_once() -> None:
    # [setup_in_loop load_in_loop]
    overlay = pynq.Overlay(path)  # once, with all the kernels
    kernel = overlay.copy_1  # once
    data, out = pynq.allocate(n, "u4"), pynq.allocate(n, "u4")
    for i in range(count):
        fill(data, i); data.sync_to_device()
        kernel.call(data, out, n)
        out.sync_from_device(); use(out, i)
    # [end]


check([
    (pipeline, count, 0),
    (thread_for_each_set, count, 0),
    (start_after_each_upload, count, 0),
    (in_chunks, 8, 0),
    (start_all_then_collect, len(cus), 0),
    (in_batches, count, 0),
    (on_every_cu, count, 0),
    (less_for_the_slow_cu, 1, 0),
    (allocate_once, count, 0),
    (buffer_for_registers, 1, 0),
    (move_only_what_is_needed, 1, 0),
    (wait_without_polling, 1, 0),
    (upload_once, count, weight),
    (stay_on_the_device, 1, 0),
    (sync_a_part, 1, 0),
    (set_up_once, count, 0),
])
