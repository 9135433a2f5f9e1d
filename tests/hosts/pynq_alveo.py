"""PYNQ on an Alveo-like card: pynq_alveo.py SCENARIO XCLBIN [name=number...]. It knows nothing of xferprof."""

import sys

import pynq


def one_pass(kernel, a, b, total, value, start="call"):
    a[:] = value
    b[:] = 2 * value
    a.sync_to_device()
    b.sync_to_device()
    handle = getattr(kernel, start)(a, b, total, len(total))
    if handle is not None:
        handle.wait()
    total.sync_from_device()
    assert total[0] == total[-1] == 3 * value


def serial(overlay, elements=65536, iterations=12):
    a = pynq.allocate(elements, "u4")
    b = pynq.allocate(elements, "u4")
    total = pynq.allocate(elements, "u4")
    for value in range(iterations):
        one_pass(overlay.vadd_1, a, b, total, value, ["call", "start", "start_sw"][value % 3])


def slices(overlay, elements=65536):
    memory = pynq.allocate((3, elements), "u4")
    one_pass(overlay.vadd_2, memory[0], memory[1], memory[2], 5)


if __name__ == "__main__":
    options = {name: int(value) for name, value in (word.split("=") for word in sys.argv[3:])}
    globals()[sys.argv[1]](pynq.Overlay(sys.argv[2]), **options)
