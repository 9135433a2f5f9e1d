"""Watches the registers that PYNQ maps on a Zynq, and its DMA engines. It never reads one itself.

MMIO's methods, register_map and the user's own indexing all go through one numpy array or a view of it. That array
is exchanged for a view whose class reports each access.
"""

from __future__ import annotations

import sys
import weakref
from typing import Any, Callable

from .library import Library, encode
from .objects import Objects
from .patches import Patches

HALTED, IDLE, ERRORS = 0x1, 0x2, 0x770
# From a channel's first register.
STATUS, TAIL_HIGH, LENGTH = 0x04, 0x14, 0x28
UNKNOWN_BYTES = 2**64 - 1


def _arrays() -> Any:
    """It needs numpy, which PYNQ has loaded by the time that there are registers, and other hosts may lack."""
    from . import watched_array

    return watched_array


class Channel:
    """One direction of an AXI DMA."""

    def __init__(self, offset: int, to_device: bool, gathers: bool) -> None:
        self.trigger = offset + (TAIL_HIGH if gathers else LENGTH)
        self.done_bits = IDLE | HALTED if gathers else IDLE
        self.to_device, self.gathers = to_device, gathers
        self.asked: tuple[int, int] | None = None  # address and bytes, while transfer() runs
        self.op = self.ended_op = self.last_busy_ns = 0


class Block:
    """The registers of one core."""

    def __init__(
        self, library: Library, device: int, address: int, length: int, is_mapped: Callable[[int], bool]
    ) -> None:
        self.is_mapped = is_mapped
        self.library, self.device, self.address, self.length = library, device, address, length
        self.channels: dict[int, Channel] = {}  # by the offset of their status
        self.active = True
        # With nothing known of it, a block that begins a page is taken for an HLS kernel's.
        self.core = library.core(device, address, b"", address % 0x1000 == 0)

    def describe(self, description: dict[str, Any]) -> None:
        name = encode(description.get("fullpath", ""))
        registers = description.get("registers") or {}
        first = [
            (label, register) for label, register in registers.items() if register["address_offset"] == 0
        ]
        fields = {field.upper() for _, register in first for field in register.get("fields") or {}}
        is_vendors_ip = ":ip:" in str(description.get("type", ""))
        has_control = "AP_START" in fields or (
            not fields
            and not is_vendors_ip
            and all(label.upper() in ("CTRL", "CONTROL") for label, _ in first)
            and (bool(first) or not registers)
        )
        self.core = self.library.core(self.device, self.address, name, has_control)
        for label, register in registers.items() if has_control else ():
            # HLS gives an address two registers, NAME_1 and NAME_2.
            self.library.name_register(
                name, register["address_offset"], encode(label[:-2] if label.endswith("_1") else label)
            )

    def wrote(self, start_ns: int, offset: int, value: int) -> None:
        for channel in self.channels.values():
            if channel.asked and offset == channel.trigger:
                channel.op = self.library.stream_armed(
                    self.device, *channel.asked, channel.to_device, start_ns
                )
                channel.last_busy_ns = 0
                return
        self.library.wrote(self.core, start_ns, offset, value)

    def wrote_many(self, start_ns: int, offset: int, stride: int, count: int, first_values: Any) -> None:
        data = first_values.tobytes()
        self.library.wrote_many(
            self.core, start_ns, offset, stride, count, data, first_values.itemsize, len(first_values)
        )

    def read(self, start_ns: int, offset: int, value: int) -> None:
        receiver = self.channels.get(offset - LENGTH + STATUS)
        if receiver and receiver.ended_op and not (receiver.op or receiver.to_device or receiver.gathers):
            self.library.stream_moved(receiver.ended_op, value)
        channel = self.channels.get(offset)
        if channel is None or not channel.op:
            self.library.read(self.core, start_ns, offset, value)
            return
        outcome = -1 if value & ERRORS else 1 if value & channel.done_bits else 0
        self.library.stream_polled(channel.op, start_ns, channel.last_busy_ns, outcome)
        channel.last_busy_ns = start_ns
        if outcome:
            if not channel.to_device:  # until the host asks how many arrived
                self.library.stream_moved(channel.op, UNKNOWN_BYTES)
            channel.op, channel.ended_op = 0, channel.op


class Registers:
    def __init__(self, patches: Patches, objects: Objects) -> None:
        self.patches, self.objects = patches, objects
        self.blocks: dict[tuple[int, int], Block] = {}
        self.holders: list[tuple[weakref.ref[Any], str]] = []  # of watched arrays
        self.mappings: list[tuple[int, int, Block, int]] = []  # pointer, bytes, block and origin
        patches.callback(self.restore)

    def block_at(self, mmio: Any) -> Block:
        device = self.objects.device_key(mmio.device)
        for block in self.blocks.values():
            if block.device == device and block.address <= mmio.base_addr < block.address + block.length:
                block.length = max(block.length, mmio.base_addr + mmio.length - block.address)
                return block
        for description in (vars(mmio.device).get("ip_dict") or {}).values():
            if (
                0
                <= mmio.base_addr - description.get("phys_addr", -(2**64))
                < description.get("addr_range", 0)
            ):
                block = Block(
                    self.patches.library,
                    device,
                    description["phys_addr"],
                    description["addr_range"],
                    self.is_mapped,
                )
                block.describe(description)
                break
        else:
            block = Block(self.patches.library, device, mmio.base_addr, mmio.length, self.is_mapped)
        self.blocks[device, block.address] = block
        return block

    def is_mapped(self, pointer: int) -> bool:
        return any(start <= pointer < start + length for start, length, _, _ in self.mappings)

    def exchange(self, holder: Any, attribute: str, block: Block, origin: int) -> None:
        vars(holder)[attribute] = _arrays().watch(getattr(holder, attribute), block, origin)
        self.holders.append((weakref.ref(holder), attribute))

    def watch_mmio(self, mmio: Any) -> None:
        if mmio.device.has_capability("MEMORY_MAPPED") and hasattr(mmio.array, "__array_interface__"):
            block = self.block_at(mmio)
            origin = _arrays().pointer_of(mmio.array) - (mmio.base_addr - block.address)
            self.mappings.append((_arrays().pointer_of(mmio.array), mmio.array.nbytes, block, origin))
            self.exchange(mmio, "array", block, origin)

    def watch_register(self, register: Any) -> None:
        pointer = (
            _arrays().pointer_of(register._buffer) if hasattr(register._buffer, "__array_interface__") else 0
        )
        for start, length, block, origin in reversed(self.mappings):
            if start <= pointer < start + length:
                return self.exchange(register, "_buffer", block, origin)

    def describe_ip(self, ip: Any) -> None:
        block = _arrays().observer_of(getattr(getattr(ip, "mmio", None), "array", None))
        if block is not None and vars(ip).get("_registers"):
            block.describe({"fullpath": ip._fullpath, "registers": ip._registers})

    def channel_of(self, pynq_channel: Any) -> Channel | None:
        block: Block | None = _arrays().observer_of(pynq_channel._mmio.array)
        if block is None:
            return None
        offset = pynq_channel._offset
        if offset + STATUS not in block.channels:
            block.channels[offset + STATUS] = Channel(offset, offset == 0, hasattr(pynq_channel, "_descr"))
            block.core = block.library.core(block.device, block.address, b"", False)
        return block.channels[offset + STATUS]

    def follow_dma(self) -> None:
        def make_transfer(original: Any) -> Any:
            def transfer(pynq_channel: Any, array: Any, *arguments: Any, **options: Any) -> Any:
                channel = None
                with self.patches.harmless():
                    given = {"start": 0, "nbytes": 0, **dict(zip(("start", "nbytes"), arguments)), **options}
                    channel = self.channel_of(pynq_channel)
                    if channel and getattr(array, "physical_address", None) is not None:
                        channel.asked = (
                            array.physical_address + given["start"],
                            given["nbytes"] or array.nbytes - given["start"],
                        )
                try:
                    return original(pynq_channel, array, *arguments, **options)
                finally:
                    if channel:
                        channel.asked = None

            return transfer

        def waited(pynq_channel: Any) -> None:
            channel = self.channel_of(pynq_channel)
            if channel and channel.ended_op and not channel.to_device:
                self.patches.library.stream_moved(channel.ended_op, int(pynq_channel.transferred))

        def make_wait_async(original: Any) -> Any:
            async def wait_async(pynq_channel: Any) -> None:
                await original(pynq_channel)
                with self.patches.harmless():
                    waited(pynq_channel)

            return wait_async

        def make_start(original: Any) -> Any:
            def start(pynq_channel: Any) -> Any:  # it writes a 1 where a kernel has ap_start
                with self.patches.harmless():
                    self.channel_of(pynq_channel)
                return original(pynq_channel)

            return start

        for name in ("_SDMAChannel", "_SGDMAChannel"):
            channel_class = getattr(sys.modules["pynq.lib.dma"], name)
            self.patches.wrap(channel_class, "start", make_start)
            self.patches.wrap(channel_class, "transfer", make_transfer)
            self.patches.wrap(channel_class, "wait_async", make_wait_async)
            self.patches.after(channel_class, "wait", waited)

    def restore(self) -> None:
        for block in self.blocks.values():
            block.active = False
        for reference, attribute in self.holders:
            holder = reference()
            array = vars(holder).get(attribute) if holder is not None else None
            if array is not None:
                vars(holder)[attribute] = _arrays().plain(array)
