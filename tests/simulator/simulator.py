#!/usr/bin/python3
"""Stands in for Vivado's simulator behind XRT's real libxrt_hwemu: two vadd CUs, each adding one element a cycle.

Like the real one, its clock runs on whatever the host does, and far slower than the wall's. It appends the truth, in
simulated ns, to CARD_LOG, and with CARD_DIE_AT_RUN it dies as that run starts. With CARD_NO_CLOCK it tells
the host no time, like the emulation of a Zynq.
"""

import os
import time
from collections import defaultdict

import rtl
import wire
from wire import ALLOCATE, CLOSE, FREE, FROM_DEVICE, READ, TIMESTAMP, TO_DEVICE, WITHOUT_RESULT, WRITE

SLOWDOWN = int(os.environ.get("CARD_SLOWDOWN", 100))
CYCLE_NS, PROLOGUE_NS = float(os.environ.get("CARD_NS_PER_ELEMENT", 10 / 3)), 200
CUS = {0x1800000: "vadd_1", 0x1810000: "vadd_2"}


def sums_of(a, b):
    """Of 32-bit elements, all at once. Their top bits are added apart, so that none carries into the next."""
    tops = int.from_bytes(b"\0\0\0\x80" * (len(a) // 4), "little")
    x, y = int.from_bytes(a, "little"), int.from_bytes(b, "little")
    return (((x & ~tops) + (y & ~tops)) ^ ((x ^ y) & tops)).to_bytes(len(a), "little")


class Simulator:
    def __init__(self):
        self.began_ns = time.monotonic_ns()
        self.memories = {}
        self.registers = defaultdict(int)
        self.running = {}  # start and end, by the CU's address
        self.runs = 0
        with open("timeline_kernels.csv", "w") as timeline:
            timeline.write(
                "Kernel trace events\nDevice, Binary, Kernel, Compute Unit, Function, Data Type, Index, Start Time (ms), End Time (ms), Value\n"
            )
        self.log("started", "watched" if "xferprof" in os.environ.get("LD_PRELOAD", "") else "alone", 0, 0, 0)

    def now_ns(self):
        return 1 + (time.monotonic_ns() - self.began_ns) // SLOWDOWN

    def log(self, what, where, start_ns, end_ns, size):
        with open(os.environ.get("CARD_LOG", os.devnull), "a") as log:
            print(what, os.getpid(), 0, where, start_ns, end_ns, size, file=log)

    def memory(self, address, size):
        base = max(start for start in self.memories if start <= address)
        return memoryview(self.memories[base])[address - base : address - base + size]

    def start(self, cu):
        self.runs += 1
        if self.runs == int(os.environ.get("CARD_DIE_AT_RUN", 0)):
            self.log("died", "now", 0, 0, 0)
            os._exit(1)
        self.running[cu] = (
            self.now_ns(),
            self.now_ns() + PROLOGUE_NS + round(self.registers[cu + 0x34] * CYCLE_NS),
        )

    def control(self, cu):
        if cu not in self.running:
            return 0x4
        if self.now_ns() < self.running[cu][1]:
            return 0x1
        start_ns, end_ns = self.running.pop(cu)
        size = 4 * self.registers[cu + 0x34]
        a, b, out = (
            self.memory(self.registers[cu + at] | self.registers[cu + at + 4] << 32, size)
            for at in (0x10, 0x1C, 0x28)
        )
        out[:] = sums_of(a, b)
        self.log("run", CUS[cu], start_ns, end_ns, 0)
        with open("timeline_kernels.csv", "a") as timeline:
            timeline.write(
                f"stand_in-0,design,vadd,{CUS[cu]},top,top,0,{start_ns / 1e6:.6f},{end_ns / 1e6:.6f},0\n"
            )
        return 0x6

    def serve(self, kind, fields):
        if kind == ALLOCATE:
            self.memories[fields[1]] = bytearray(fields[2])
        elif kind == FREE:
            self.memories.pop(fields[1], None)
        elif kind == TO_DEVICE:
            self.memory(fields[3] + fields[6], fields[5])[:] = fields[4]
            self.log("h2d", "bank0", self.now_ns(), self.now_ns(), fields[5])
            return [fields[5]]
        elif kind == FROM_DEVICE:
            self.log("d2h", "bank0", self.now_ns(), self.now_ns(), fields[5])
            return [fields[5], self.memory(fields[4] + fields[6], fields[5])]
        elif kind == WRITE:
            for at in range(0, fields[3], 4):
                self.registers[fields[2] + at] = int.from_bytes(fields[4][at : at + 4], "little")
            if fields[2] in CUS and self.registers[fields[2]] & 1:
                self.start(fields[2])
        elif kind == READ:
            value = self.control(fields[2]) if fields[2] in CUS else self.registers[fields[2]]
            return [1, value.to_bytes(4, "little").ljust(fields[3], b"\0")]
        elif kind == TIMESTAMP:
            return [0 if "CARD_NO_CLOCK" in os.environ else self.now_ns()]
        return [] if kind in WITHOUT_RESULT else [1]


def main():
    from_host, to_host = wire.connect(), wire.connect("D2X_unix_sock_")
    simulator = rtl.Testbench() if "CARD_RTL" in os.environ else Simulator()
    for kind, fields in wire.requests(from_host):
        wire.reply(from_host, *simulator.serve(kind, fields))
        if kind == CLOSE:
            to_host.sendall(wire.CLOSING)
            return


if __name__ == "__main__":
    main()
