"""A model of a Zynq's registers, under PYNQ's own classes: an AXI DMA round a free-running core, and HLS kernels.

The hardware advances only when a register is touched, so the model needs no thread. `truth` lists what it did.
"""

import asyncio
import ctypes
import time

import numpy
from pynq import DefaultIP
from pynq.buffer import PynqBuffer
from pynq.lib.dma import DMA
from pynq.pl_server.device import Device
from pynq.pl_server.xrt_device import XrtDevice

DMA_ADDRESS, KERNEL_ADDRESSES = 0x40400000, {"idma": 0x43C00000, "odma": 0x43C10000}
BUSY_NS = 3_000_000
truth = []


class Bus(numpy.ndarray):
    """A mapping of registers, whose reads and writes have effects."""

    def __array_finalize__(self, parent):
        self.core, self.start = getattr(parent, "core", None), getattr(parent, "start", 0)

    def offset_of(self, index):
        return self.__array_interface__["data"][0] - self.start + index * self.itemsize

    def __getitem__(self, index):
        return (
            super().__getitem__(index)
            if isinstance(index, slice)
            else numpy.uint32(self.core.read(self.offset_of(index)))
        )

    def __setitem__(self, index, value):
        self.core.write(self.offset_of(index), int(value))


class Core:
    def __init__(self, name=""):
        self.name, self.values, self.reads = name, {}, 0

    def read(self, offset):
        return self.values.get(offset, 0)

    def write(self, offset, value):
        self.values[offset] = value


class Kernel(Core):
    end_ns = None

    def read(self, offset):
        if offset != 0:
            return super().read(offset)
        self.reads += 1
        if self.end_ns is None or time.monotonic_ns() < self.end_ns:
            return 0x4 if self.end_ns is None else 0x1
        self.end_ns = None  # ap_done is cleared by reading it
        return 0x6

    def write(self, offset, value):
        super().write(offset, value)
        if offset == 0 and value & 1:
            self.end_ns = time.monotonic_ns() + BUSY_NS
            truth.append((self.name, self.end_ns - BUSY_NS, self.end_ns))


class Engine(Core):
    """It returns a quarter of what it is sent."""

    def __init__(self, gathers):
        super().__init__()
        self.gathers, self.sent, self.end_ns, self.armed = gathers, 0, None, set()

    def descriptors(self, channel):
        return (self.driver.recvchannel if channel else self.driver.sendchannel)._descr

    def write(self, offset, value):
        super().write(offset, value)
        channel = offset // 0x30 * 0x30
        if offset - channel == (0x14 if self.gathers else 0x28):
            self.armed.add(channel)
            if channel == 0:
                self.sent = int((self.descriptors(0)[:, 6] & 0x3FFFFFF).sum()) if self.gathers else value
                self.end_ns = time.monotonic_ns() + BUSY_NS
                truth.append(("stream", self.end_ns - BUSY_NS, self.end_ns))
            else:
                self.end_ns = None if 0 not in self.armed else self.end_ns

    def read(self, offset):
        channel = offset // 0x30 * 0x30
        if offset - channel != 0x04:
            return super().read(offset)
        if channel in self.armed and self.end_ns is not None and time.monotonic_ns() >= self.end_ns:
            self.armed.remove(channel)
            self.values[channel + 0x28] = self.sent // 4 if channel else self.sent
            if self.gathers:
                self.descriptors(channel)[0, 7] = self.values[channel + 0x28]
        return (self.values.get(channel, 0) & 1 ^ 1) | (0 if channel in self.armed else 2)


class Mapped:
    def add_core(self, address, core):
        vars(self).setdefault("cores", {})[address] = core
        return core

    def mmap(self, address, length):
        bus = numpy.zeros(length // 4, "u4").view(Bus)
        base = address & ~0xFFFF
        bus.core, bus.start = self.cores[base], bus.__array_interface__["data"][0] - (address - base)
        return bus


class BoardOnXrt(Mapped, XrtDevice):
    """As PYNQ's EmbeddedDevice: XRT allocates and syncs, and the registers are mapped."""

    def __init__(self):
        super().__init__(0, "board{}")
        self.capabilities = {"MEMORY_MAPPED": True}

    def allocate(self, shape, dtype):
        return self.get_memory({"idx": 0, "size": 1 << 28, "base_address": 0, "streaming": False}).allocate(
            shape, dtype
        )


class BoardWithoutXrt(Mapped, Device):
    def __init__(self):
        super().__init__("board")
        self.capabilities, self.used = {"MEMORY_MAPPED": True}, 0x10000000

    def allocate(self, shape, dtype):
        self.used += 1 << 20
        return PynqBuffer(shape, dtype, buffer=bytearray(1 << 20), device=self, device_address=self.used)

    def flush(self, bo, offset, pointer, size):
        ctypes.string_at(pointer, size)

    invalidate = flush


class Interrupt:
    async def wait(self):
        await asyncio.sleep(0.001)


def open_board(on_xrt):
    Device.active_device = BoardOnXrt() if on_xrt else BoardWithoutXrt()
    return Device.active_device


def dma(board, gathers=False):
    model = board.add_core(DMA_ADDRESS, Engine(gathers))
    parameters = {
        "c_include_sg": int(gathers),
        "c_sg_length_width": 26,
        "c_include_mm2s": 1,
        "c_include_s2mm": 1,
        "c_m_axi_mm2s_data_width": 32,
        "c_m_axi_s2mm_data_width": 32,
    }
    engine = DMA(
        {
            "phys_addr": DMA_ADDRESS,
            "addr_range": 0x10000,
            "parameters": parameters,
            "interrupts": {},
            "device": board,
        }
    )
    engine.sendchannel._interrupt = engine.recvchannel._interrupt = Interrupt()
    model.driver = engine
    return engine


def kernel(board, name):
    def register(offset, **fields):
        described = {
            field: {"bit_offset": bit, "bit_width": 1, "description": field, "access": "read-write"}
            for field, bit in fields.items()
        }
        return {
            "address_offset": offset,
            "size": 32,
            "access": "read-write",
            "description": "",
            "fields": described,
        }

    board.add_core(KERNEL_ADDRESSES[name], Kernel(name))
    registers = {
        "CTRL": register(0, AP_START=0, AP_DONE=1, AP_IDLE=2),
        "data_1": register(0x10),
        "data_2": register(0x14),
        "count": register(0x1C),
    }
    return DefaultIP(
        {
            "phys_addr": KERNEL_ADDRESSES[name],
            "addr_range": 0x10000,
            "registers": registers,
            "fullpath": name,
            "device": board,
        }
    )
