"""The rewrite for each kind of finding, with PyOpenCL, on any device that compiles OpenCL C.

A report shows the lines between a list of kinds in brackets and the next end mark. They keep the event of
each copy that does not block, because PyOpenCL waits for the copy when its event is dropped. None calls
flush(), which on XRT waits for the queue as finish() does.
"""

# A rewrite has at most 10 lines of 88 columns.
# ruff: noqa: E701, E702
# fmt: off
import numpy
import pyopencl as cl
from check import check, count, fill, n, use, weight

# What the rewrites take as given. There is a set for each item: an in-order queue, buffers and host memory.
source = """
kernel void copy(global const int* a, global int* b) { b[get_global_id(0)] = a[get_global_id(0)]; }
kernel void vadd(global const int* a, global const int* b, global int* c) {
  const size_t j = get_global_id(0);
  c[j] = a[j] + b[j];
}"""
context = cl.create_some_context(interactive=False)
program = cl.Program(context, source).build()
kernel = cl.Kernel(program, "copy")
cus = 2


def buffer(items: int = 1) -> cl.Buffer:
    return cl.Buffer(context, cl.mem_flags.READ_WRITE, items * n * 4)


def one_set(items: int = 1) -> tuple:
    return cl.CommandQueue(context), buffer(items), buffer(items), *numpy.zeros((2, items * n), "i4")


queue, inp, out, data, result = zip(*(one_set() for _ in range(count)))


def pipeline() -> None:
    # [serial_loop shallow_pipeline blocking_transfers]
    sets = 2; sent, back = {}, {}  # each has a queue, buffers, host memory and its events
    for i in range(count + sets):
        s = i % sets
        if i >= sets: back[s].wait(); use(result[s], i - sets)
        if i >= count: continue
        fill(data[s], i)
        sent[s] = cl.enqueue_copy(queue[s], inp[s], data[s], is_blocking=False)
        kernel(queue[s], (n,), None, inp[s], out[s])
        back[s] = cl.enqueue_copy(queue[s], result[s], out[s], is_blocking=False)
    # [end]


def ordered_by_events() -> None:
    for i in range(count): fill(data[i], i)
    # [separate_phases in_order_queue]
    any_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    queue = cl.CommandQueue(context, properties=any_order)
    events = []  # an event that is dropped waits
    for i in range(count):  # each has its own buffers, and waits only for itself
        sent = cl.enqueue_copy(queue, inp[i], data[i], is_blocking=False)
        ran = kernel(queue, (n,), None, inp[i], out[i], wait_for=[sent])
        back = cl.enqueue_copy(queue, result[i], out[i], is_blocking=False, wait_for=[ran])
        events += [sent, back]
    queue.finish()
    # [end]
    for i in range(count): use(result[i], i)


def in_chunks() -> None:
    # [single_pass]
    chunks = 8  # each has a queue, and buffers for its part of the work
    events = []  # an event that is dropped waits
    for c in range(chunks):
        fill(data[c], c)
        events.append(cl.enqueue_copy(queue[c], inp[c], data[c], is_blocking=False))
        kernel(queue[c], data[c].shape, None, inp[c], out[c])
        events.append(cl.enqueue_copy(queue[c], result[c], out[c], is_blocking=False))
    for c in range(chunks): queue[c].finish(); use(result[c], c)
    # [end]


def start_all_then_collect() -> None:
    # [taking_turns]
    events = []  # an event that is dropped waits
    for k in range(cus):  # start every CU or card, each on its own queue
        fill(data[k], k)
        events.append(cl.enqueue_copy(queue[k], inp[k], data[k], is_blocking=False))
        kernel(queue[k], (n,), None, inp[k], out[k])
        events.append(cl.enqueue_copy(queue[k], result[k], out[k], is_blocking=False))
    for k in range(cus): queue[k].finish(); use(result[k], k)  # and only then wait
    # [end]


def in_batches() -> None:
    queue, inp, out, *_ = one_set(count)
    # [small_transfers launch_bound]
    batch = 16  # inp and out hold this many items of n numbers
    data, result = numpy.empty((batch, n), "i4"), numpy.empty((batch, n), "i4")
    for first in range(0, count, batch):
        items = min(batch, count - first)
        for j in range(items): fill(data[j], first + j)
        cl.enqueue_copy(queue, inp, data[:items])
        kernel(queue, (items * n,), None, inp, out)
        cl.enqueue_copy(queue, result[:items], out)
        for j in range(items): use(result[j], first + j)
    # [end]


def on_every_cu() -> None:
    kernel = [cl.Kernel(program, "copy") for _ in range(cus)]
    # [unused_cus uneven_cus]
    sent, back = [None] * cus, [None] * cus  # each CU has a kernel, a queue and buffers
    for i in range(count + cus):
        k = i % cus
        if i >= cus: back[k].wait(); use(result[k], i - cus)
        if i >= count: continue
        fill(data[k], i)
        sent[k] = cl.enqueue_copy(queue[k], inp[k], data[k], is_blocking=False)
        kernel[k](queue[k], (n,), None, inp[k], out[k])
        back[k] = cl.enqueue_copy(queue[k], result[k], out[k], is_blocking=False)
    # [end]


def less_for_the_slow_cu() -> None:
    kernel = [cl.Kernel(program, "copy") for _ in range(cus)]
    data, result = numpy.zeros((2, n), "i4")
    fill(data, 0)
    # [slow_cu]
    cut, events = n * 2 // 3, []  # by the CUs' speeds; each has a kernel and a queue
    for k, part in enumerate([slice(0, cut), slice(cut, n)]):
        events.append(cl.enqueue_copy(queue[k], inp[k], data[part], is_blocking=False))
        kernel[k](queue[k], data[part].shape, None, inp[k], out[k])
        events.append(cl.enqueue_copy(queue[k], result[part], out[k], is_blocking=False))
    for event in events: event.wait()
    # [end]
    use(result, 0)


def allocate_once() -> None:
    queue, _, _, data, result = one_set()
    # [allocation_in_loop]
    inp = cl.Buffer(context, cl.mem_flags.READ_ONLY, data.nbytes)  # once
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, result.nbytes)  # once
    for i in range(count):
        fill(data, i); cl.enqueue_copy(queue, inp, data)
        kernel(queue, (n,), None, inp, out)
        cl.enqueue_copy(queue, result, out); use(result, i)
    # [end]


def set_up_once() -> None:
    _, inp, out, data, result = one_set()
    # [setup_in_loop load_in_loop]
    program = cl.Program(context, source).build()  # once
    kernel = cl.Kernel(program, "copy")  # once: each program.copy would make another
    queue = cl.CommandQueue(context)  # once
    for i in range(count):
        fill(data, i); cl.enqueue_copy(queue, inp, data)
        kernel(queue, (n,), None, inp, out)
        cl.enqueue_copy(queue, result, out); use(result, i)
    # [end]


def pinned() -> None:
    queue, inp, out, _, result = one_set()
    # [pageable_memory]
    pinned = cl.Buffer(context, cl.mem_flags.ALLOC_HOST_PTR, inp.size)
    both = cl.map_flags.READ | cl.map_flags.WRITE  # map once; results too
    data, _ = cl.enqueue_map_buffer(queue, pinned, both, 0, (n,), "i4")
    fill(data, 0)  # in place of an array of numpy's own
    cl.enqueue_copy(queue, inp, data)
    # [end]
    kernel(queue, (n,), None, inp, out)
    cl.enqueue_copy(queue, result, out)
    use(result, 0)


def upload_only_inputs() -> None:
    queue, inp, _, data, result = one_set()
    # [unused_upload]
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, result.nbytes)  # with no hostbuf
    fill(data, 0)
    cl.enqueue_copy(queue, inp, data)  # only what the kernel reads, once it is filled
    kernel(queue, (n,), None, inp, out)
    # [end]
    cl.enqueue_copy(queue, result, out)
    use(result, 0)


def map_without_download() -> None:
    queue, inp, out, _, result = one_set()
    # [unwritten_download]
    flags = cl.map_flags.WRITE_INVALIDATE_REGION  # spares the download of the old bytes
    data, _ = cl.enqueue_map_buffer(queue, inp, flags, 0, (n,), "i4")
    fill(data, 0)  # so it must write every byte that was mapped
    data.base.release(queue)
    # [end]
    kernel(queue, (n,), None, inp, out)
    cl.enqueue_copy(queue, result, out)
    use(result, 0)


def wait_without_polling() -> None:
    queue, inp, out, data, result = one_set()
    fill(data, 0); cl.enqueue_copy(queue, inp, data)
    # [slow_polling]
    done = kernel(queue, (n,), None, inp, out)
    done.wait()  # in place of the loop round command_execution_status
    cl.enqueue_copy(queue, result, out)
    # [end]
    use(result, 0)


def upload_once() -> None:
    queue, inp, out, data, result = one_set()
    kernel, weights, values = cl.Kernel(program, "vadd"), buffer(), numpy.full(n, weight, "i4")
    # [unchanged_upload]
    cl.enqueue_copy(queue, weights, values)  # once, and again only after a change
    for i in range(count):
        fill(data, i); cl.enqueue_copy(queue, inp, data)
        kernel(queue, (n,), None, inp, weights, out)
        cl.enqueue_copy(queue, result, out); use(result, i)
    # [end]


def stay_on_the_device() -> None:
    queue, inp, out, data, result = one_set()
    first, second, middle = kernel, cl.Kernel(program, "copy"), buffer()
    fill(data, 0)
    # [round_trip]
    cl.enqueue_copy(queue, inp, data)
    made = first(queue, (n,), None, inp, middle)  # middle stays on the device
    done = second(queue, (n,), None, middle, out, wait_for=[made])
    cl.enqueue_copy(queue, result, out, wait_for=[done])
    # [end]
    use(result, 0)


check([
    (pipeline, count, 0),
    (ordered_by_events, count, 0),
    (in_chunks, 8, 0),
    (start_all_then_collect, cus, 0),
    (in_batches, count, 0),
    (on_every_cu, count, 0),
    (less_for_the_slow_cu, 1, 0),
    (allocate_once, count, 0),
    (set_up_once, count, 0),
    (pinned, 1, 0),
    (upload_only_inputs, 1, 0),
    (map_without_download, 1, 0),
    (wait_without_polling, 1, 0),
    (upload_once, count, weight),
    (stay_on_the_device, 1, 0),
])
