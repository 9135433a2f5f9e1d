"""A model of a Zynq, under PYNQ's own classes: DMA engines round a free-running core, HLS kernels, and overlays.

The hardware advances only when a register is touched, so the model needs no thread. `truth` lists what it did.
"""

import asyncio
import ctypes
import json
import time
import types

import numpy
import pynq.interrupt
from pynq import DefaultIP, Overlay, Register
from pynq.buffer import PynqBuffer
from pynq.lib.dma import DMA
from pynq.lib.video.dma import AxiVDMA
from pynq.pl_server.device import Device
from pynq.pl_server.xrt_device import XrtDevice

DMA_ADDRESS, KERNEL_ADDRESSES = 0x40400000, {"idma": 0x43C00000, "odma": 0x43C10000}
CDMA_ADDRESS, VDMA_ADDRESS, BRAM_ADDRESS, PORT_WIDTH_ADDRESS = 0x7E200000, 0x43000000, 0x40000000, 0xFD380000
BUSY_NS = 3_000_000
FRAME_NS = 10**9 // 60
truth = []


class Bus(numpy.ndarray):
    """A mapping of registers, whose reads and writes have effects."""

    def __array_finalize__(self, parent):
        self.mapping = getattr(parent, "mapping", None)

    @property
    def core(self):
        """Whatever the present design has there."""
        return self.mapping.cores[self.mapping.address]

    def offset_of(self, index):
        return self.__array_interface__["data"][0] - self.mapping.pointer + index * self.itemsize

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


class Cdma(Core):
    end_ns = 0

    def write(self, offset, value):
        super().write(offset, value)
        if offset == 0x28:
            self.end_ns = time.monotonic_ns() + BUSY_NS
            truth.append(("copy", self.end_ns - BUSY_NS, self.end_ns))

    def read(self, offset):
        return (time.monotonic_ns() >= self.end_ns) << 1 if offset == 0x04 else super().read(offset)


class Video(Core):
    """Each channel's frame bit is raised 60 times a second, and lowered by writing it."""

    @property
    def end_ns(self):
        return (time.monotonic_ns() // FRAME_NS + 1) * FRAME_NS

    def read(self, offset):
        if offset not in (0x04, 0x34):
            return super().read(offset)
        is_halted = ~super().read(offset - 4) & 1
        return is_halted | (self.end_ns > super().read(offset)) << 12

    def write(self, offset, value):
        if offset not in (0x04, 0x34):
            super().write(offset, value)
        elif value & 0x1000:
            super().write(offset, self.end_ns)


class Mapped:
    def add_core(self, address, core):
        vars(self).setdefault("cores", {})[address] = core
        return core

    def mmap(self, address, length):
        bus = numpy.zeros(length // 4, "u4").view(Bus)
        base = address & ~0xFFFF
        pointer = bus.__array_interface__["data"][0] - (address - base)
        bus.mapping = types.SimpleNamespace(cores=self.cores, address=base, pointer=pointer)
        return bus

    def get_bitfile_metadata(self, path):
        """A bitstream here is its own ip_dict, as JSON."""
        with open(path) as file:
            listed = json.load(file)
        others = (
            "gpio_dict",
            "interrupt_controllers",
            "interrupt_pins",
            "hierarchy_dict",
            "mem_dict",
            "clock_dict",
        )
        return types.SimpleNamespace(ip_dict=listed, systemgraph=None, **{name: {} for name in others})

    def download(self, bitstream, parser=None):
        """As EmbeddedDevice's, which also sets the widths of a ZynqMP's ports."""
        start_ns = time.monotonic_ns()
        for name, block in parser.ip_dict.items():
            gathers = bool(block["parameters"].get("c_include_sg"))
            self.add_core(
                block["phys_addr"], Engine(gathers) if ":axi_dma:" in block["type"] else Kernel(name)
            )
        self.add_core(PORT_WIDTH_ADDRESS, Core())
        Register(PORT_WIDTH_ADDRESS)[1:0] = 1
        if hasattr(self, "xclbin"):
            self._xrt_download(self.xclbin)
        self.post_download(bitstream, parser)
        truth.append(("load", start_ns, time.monotonic_ns()))


class BoardOnXrt(Mapped, XrtDevice):
    """As PYNQ's EmbeddedDevice: XRT allocates and syncs, and the registers are mapped."""

    def __init__(self):
        super().__init__(0, "board{}")
        self.capabilities = {"MEMORY_MAPPED": True}

    def allocate(self, shape, dtype):
        return self.default_memory.allocate(shape, dtype)

    @property
    def device_info(self):
        """From 3.1 on PYNQ reads every sensor here, and the stand-in for the driver has none."""
        return types.SimpleNamespace(name="board")

    @property
    def default_memory(self):
        return self.get_memory({"idx": 0, "size": 1 << 28, "base_address": 0, "streaming": False})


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


class Line:
    """Stands where PYNQ has a /dev/uio device. It is raised when its core ends."""

    def __init__(self, core):
        self.core = core

    def add_event(self, event, number):
        if self.core.end_ns is not None:
            asyncio.get_event_loop().call_later((self.core.end_ns - time.monotonic_ns()) / 1e9, event.set)


def interrupts(board, name, core, *pins):
    """Wires a core's pins to the processor, and returns them as a description has them."""
    for pin in pins:
        lines = pynq.interrupt._InterruptController._uio_devices
        vars(board).setdefault("interrupt_pins", {})[f"{name}/{pin}"] = {
            "parent": "",
            "index": 0,
            "raw_irq": len(lines),
        }
        lines[len(lines)] = Line(core)
    return {pin: {"fullpath": f"{name}/{pin}"} for pin in pins}


def work(seconds):
    """Stands for the host's own code, which a sleep would not."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def open_board(on_xrt):
    Device.active_device = BoardOnXrt() if on_xrt else BoardWithoutXrt()
    return Device.active_device


def dma_parameters(gathers):
    return {
        "c_include_sg": int(gathers),
        "c_sg_length_width": 26,
        "c_include_mm2s": 1,
        "c_include_s2mm": 1,
        "c_m_axi_mm2s_data_width": 32,
        "c_m_axi_s2mm_data_width": 32,
    }


def description(name, address, kind, **more):
    return {
        "fullpath": name,
        "phys_addr": address,
        "addr_range": 0x10000,
        "type": kind,
        "parameters": {},
        **more,
    }


def dma(board, gathers=False):
    model = board.add_core(DMA_ADDRESS, Engine(gathers))
    model.driver = DMA(
        {
            "phys_addr": DMA_ADDRESS,
            "addr_range": 0x10000,
            "parameters": dma_parameters(gathers),
            "interrupts": interrupts(board, "dma", model, "mm2s_introut", "s2mm_introut"),
            "device": board,
        }
    )
    return model.driver


def vdma(board):
    pins = interrupts(board, "vdma", board.add_core(VDMA_ADDRESS, Video()), "mm2s_introut", "s2mm_introut")
    return AxiVDMA({"phys_addr": VDMA_ADDRESS, "addr_range": 0x10000, "interrupts": pins, "device": board})


def write_overlay(name):
    """NAME.bit has only a block of that name: a DMA if it has "dma" in it, and else an HLS kernel."""
    if "dma" in name:
        more = {"parameters": dma_parameters(name == "sg_dma"), "interrupts": {}}
        block = description(name, DMA_ADDRESS, "xilinx.com:ip:axi_dma:7.1", **more)
    else:
        block = description(name, DMA_ADDRESS, f"xilinx.com:hls:{name}:1.0")
    with open(f"{name}.bit", "w") as file:
        json.dump({name: block}, file)


def overlay(name):
    write_overlay(name)
    loaded = Overlay(f"{name}.bit")
    loaded.device.cores[DMA_ADDRESS].driver = getattr(loaded, name)
    return loaded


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

    model = board.add_core(KERNEL_ADDRESSES[name], Kernel(name))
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
            "interrupts": interrupts(board, name, model, "interrupt"),
            "device": board,
        }
    )
