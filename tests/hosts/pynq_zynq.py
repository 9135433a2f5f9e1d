"""PYNQ on the modelled Zynq: pynq_zynq.py SCENARIO ON_XRT [TRACE]. With a trace, it records its own loop.

It prints what the model did, as JSON.
"""

import asyncio
import contextlib
import json
import sys

import zynq_board
from pynq import MMIO, allocate


def streaming(board, gathers=False, asynchronous=False):
    """As hls4ml's driver."""
    global samples, scores  # where a recording that begins later finds their names
    dma = zynq_board.dma(board, gathers)
    samples = allocate(1024, "u4")
    scores = allocate(1024, "u4")
    yield
    for _ in range(3):
        dma.recvchannel.transfer(scores)
        dma.sendchannel.transfer(samples)
        for channel in (dma.sendchannel, dma.recvchannel):
            asyncio.get_event_loop().run_until_complete(
                channel.wait_async()
            ) if asynchronous else channel.wait()
        assert dma.recvchannel.transferred == 1024


def gathering(board):
    return streaming(board, gathers=True)


def asynchronous(board):
    return streaming(board, asynchronous=True)


def polling(board):
    """It never calls wait(), and asks how much arrived only the second time."""
    dma = zynq_board.dma(board)
    samples, scores = allocate(1024, "u4"), allocate(1024, "u4")
    yield
    for asks in (False, True):
        dma.recvchannel.transfer(scores)
        dma.sendchannel.transfer(samples)
        while not (dma.sendchannel.idle and dma.recvchannel.idle):
            pass
        if asks:
            dma.mmio.read(0x58)


def movers(board):
    """As FINN's driver: only the last mover is polled, and Python packs the data."""
    global packed, results
    idma, odma = zynq_board.kernel(board, "idma"), zynq_board.kernel(board, "odma")
    packed = allocate(4096, "u4")
    results = allocate(1024, "u4")
    yield
    for _ in range(3):
        zynq_board.work(0.02)
        packed.flush()
        odma.write(0x10, results.device_address & 0xFFFFFFFF)
        odma.write(0x14, results.device_address >> 32)
        odma.write(0, 1)
        idma.write(0x10, packed.device_address + 64 & 0xFFFFFFFF)
        idma.write(0x14, packed.device_address >> 32)
        idma.write(0, 1)
        while not odma.read(0) & 2:
            pass
        results.invalidate()
    assert board.cores[idma.mmio.base_addr].reads == 0


def routes(board):
    """The three ways to a register, and a block that is no kernel."""
    ip = zynq_board.kernel(board, "idma")
    control = ip.register_map.CTRL
    board.add_core(0x41200000, zynq_board.Core())
    leds = MMIO(0x41200008, 4)
    yield
    control.AP_START = 1
    while not control.AP_DONE:
        pass
    ip.mmio.array[0] = 1
    while not ip.mmio.array[0] & 2:
        pass
    raw = MMIO(ip.mmio.base_addr, 0x100)
    raw.write(0x40, bytes(4 * 40))
    raw.write(0, 1)
    while not raw.read(0) & 2:
        pass
    leds.write(0, 1)
    zynq_board.truth.append(("reads", board.cores[ip.mmio.base_addr].reads, 0))


def hanging(board):
    dma = zynq_board.dma(board)
    yield
    dma.recvchannel.transfer(allocate(1024, "u4"))
    assert not dma.recvchannel.idle


def main(scenario, on_xrt, trace=None):
    steps = globals()[scenario](zynq_board.open_board(on_xrt == "1"))
    next(steps)
    with __import__("xferprof").record(trace) if trace else contextlib.nullcontext():
        next(steps, None)
    print(json.dumps(zynq_board.truth))


if __name__ == "__main__":
    main(*sys.argv[1:])
