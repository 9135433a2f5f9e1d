"""A PYNQ host and its rewrites, for the accuracy of `whatif`: whatif_pynq.py loop XCLBIN [name=number...]"""

import sys
import time

import pynq


def loop(overlay, iterations=24, depth=1, elements=131072, cus=1, slices=0, host_us=0):
    """With depth=1 it is the serial original. With slices=1 each iteration has its part of three buffers."""
    kernels = [getattr(overlay, f"vadd_{number + 1}") for number in range(cus)]
    if slices:
        wholes = [pynq.allocate((iterations, elements), "u4") for _ in range(3)]
        sets = [[whole[i] for whole in wholes] for i in range(iterations)]
    else:
        sets = [[pynq.allocate(elements, "u4") for _ in range(3)] for _ in range(depth)]
    handles = [None] * depth
    for i in range(iterations + depth):
        if i >= depth:
            total = sets[(i - depth) % len(sets)][2]
            handles[i % depth].wait()
            total.sync_from_device()
            assert total[-1] == 2 * (i - depth)
            end = time.monotonic() + host_us / 1e6
            while time.monotonic() < end:
                pass
        if i < iterations:
            a, b, total = sets[i % len(sets)]
            a[-1] = b[-1] = i
            a.sync_to_device()
            b.sync_to_device()
            handles[i % depth] = kernels[i % cus].start(a, b, total, elements)


if __name__ == "__main__":
    options = {name: int(value) for name, value in (word.split("=") for word in sys.argv[3:])}
    globals()[sys.argv[1]](pynq.Overlay(sys.argv[2]), **options)
