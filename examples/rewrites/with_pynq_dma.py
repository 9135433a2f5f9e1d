"""The rewrite for a loop round an AXI DMA, with PYNQ: with_pynq_dma.py BITSTREAM

The overlay's axi_dma_0 must get back what it sends. See with_pynq.py for the marks.
"""

# ruff: noqa: E701, E702
# fmt: off
import sys

import pynq
from check import check, count, fill, n, use

dma = pynq.Overlay(sys.argv[1]).axi_dma_0
data, out = ([pynq.allocate(n, "u4") for _ in range(2)] for _ in range(2))


def work_during_packets() -> None:
    # [serial_loop_stream]
    sets = 2  # each has its own data[s] and out[s]
    for i in range(count + 1):
        s, last = i % sets, (i - 1) % sets
        if i < count: fill(data[s], i)  # while the last packet is in flight
        if i > 0: dma.sendchannel.wait(); dma.recvchannel.wait()
        if i < count: dma.recvchannel.transfer(out[s])
        if i < count: dma.sendchannel.transfer(data[s])
        if i > 0: use(out[last], i - 1)  # while this one is
    # [end]


check([(work_during_packets, count, 0)])
