"""The blocks of a Zynq's design: what each is, as far as the overlay that is loaded says."""

from __future__ import annotations

import enum
import time
from typing import Any, Mapping, Sequence

from .engines import AxiCdma, AxiDma, Engine, Unknown
from .library import Direction, Role, TransferFlags, encode
from .objects import Objects
from .patches import Patches
from .video import AxiVdma

Description = Mapping[str, Any]

_ENGINES: dict[str, type[Engine]] = {"axi_dma": AxiDma, "axi_cdma": AxiCdma, "axi_vdma": AxiVdma}
_PAGE_BYTES = 0x1000
# A kernel's arguments seldom take more. From here on, a write or a read at once moves data.
_BULK_BYTES = 256
# HLS puts an array that is an argument at a multiple of its size, so one of that size lies beyond here.
_CONTROL_AND_SCALARS_BYTES = 0x80


class Kind(enum.IntEnum):
    """MappedBlock::Kind. The library judges an unknown block by how it answers."""

    PLAIN, KERNEL, UNKNOWN, DRIVEN = range(4)


def _kind_of(description: Description) -> Kind:
    library = str(description.get("type")).split(":")[1:2]  # of vendor:library:name:version
    registers = description.get("registers") or {}
    first = {label.upper(): each for label, each in registers.items() if each["address_offset"] == 0}
    fields = {field.upper() for register in first.values() for field in register.get("fields") or {}}
    if "AP_START" in fields:
        return Kind.KERNEL
    if fields or library == ["ip"] or (registers and not first):
        return Kind.PLAIN
    return Kind.KERNEL if library == ["hls"] or "cu_name" in description else Kind.UNKNOWN


def _is_memory(description: Description) -> bool:
    return description.get("memtype") == "MEMORY" or ":axi_bram_ctrl:" in str(description.get("type"))


def _listed_at(device: Any, address: int) -> Description:
    """The entry of the overlay that is loaded, if it has one."""
    for listing, more in (("ip_dict", {}), ("mem_dict", {"memtype": "MEMORY"})):
        for entry in (vars(device).get(listing) or {}).values():
            first, length = entry.get("phys_addr"), entry.get("addr_range")
            if isinstance(first, int) and isinstance(length, int) and first <= address < first + length:
                return {**entry, **more}
    return {}


def _identity(description: Description) -> tuple[Any, Any]:
    return description.get("fullpath"), description.get("type")


class Block:
    """The registers at one address. It outlasts an overlay, as the program's MMIO for that address may."""

    def __init__(self, blocks: Blocks, device: int, address: int, listed: Description) -> None:
        self.patches, self.library, self.objects = blocks.patches, blocks.patches.library, blocks.objects
        self.is_mapped = blocks.is_mapped
        self.device, self.address, self.length = device, address, 0
        self.active = True
        self.engine = Engine(self)
        self.listed = _identity(listed)
        self.describe(listed)

    def describe(self, description: Description) -> None:
        engine = _ENGINES.get("".join(str(description.get("type")).split(":")[2:3]))
        self.name = str(description.get("fullpath") or "")
        self.is_memory = _is_memory(description)
        self.kind = Kind.PLAIN if engine or self.is_memory else _kind_of(description)
        if engine is AxiVdma:
            self.kind = Kind.DRIVEN
        self.engine.end_all()
        name = encode(self.name)
        self.handle = self.library.block(self.device, self.address, name, self.kind)
        if self.handle is None:
            raise MemoryError
        self.engine = (engine or (Unknown if self.kind == Kind.UNKNOWN else Engine))(self)
        for label, register in (
            (description.get("registers") or {}).items() if self.kind != Kind.PLAIN else ()
        ):
            # HLS gives an address two registers, NAME_1 and NAME_2.
            label = label[:-2] if label.endswith("_1") else label
            self.library.name_register(name, register["address_offset"], encode(label))

    def follow_listing(self, listed: Description, is_new_design: bool = False) -> None:
        if is_new_design or _identity(listed) != self.listed:
            self.listed = _identity(listed)
            self.describe(listed)

    def told_of_write(self, start_ns: int, offset: int, value: int) -> None:
        with self.patches.harmless():
            if not self.engine.wrote(start_ns, offset, value):
                self.library.accessed(self.handle, start_ns, 1)

    def told_of_read(self, start_ns: int, offset: int, value: int) -> None:
        with self.patches.harmless():
            self.engine.read(offset, value)

    def wrote(self, start_ns: int, offset: int, value: int) -> None:
        if self.library.wrote(self.handle, start_ns, offset, value):
            self.told_of_write(start_ns, offset, value)

    def read(self, start_ns: int, offset: int, value: int) -> None:
        if self.library.read(self.handle, start_ns, offset, value):
            self.told_of_read(start_ns, offset, value)

    def copied(self, start_ns: int, offset: int, size_bytes: int, direction: Direction) -> bool:
        """Records it as a transfer, if it is one."""
        is_data = size_bytes >= _BULK_BYTES or (self.is_memory and size_bytes > 4)
        if not is_data or (self.kind == Kind.KERNEL and offset < _CONTROL_AND_SCALARS_BYTES):
            return False
        name = "MMIO bulk write" if direction == Direction.H2D else "MMIO bulk read"
        function, address = self.library.function_named(name, Role.TRANSFER), self.address + offset
        self.library.transferred(
            function, self.device, address, size_bytes, direction, TransferFlags.COPY, start_ns
        )
        return True

    def wrote_many(
        self,
        start_ns: int,
        offset: int,
        stride: int,
        count: int,
        item_bytes: int,
        first_values: Sequence[int],
    ) -> None:
        lowest = min(offset, offset + stride * (count - 1))
        if not self.copied(start_ns, lowest, count * item_bytes, Direction.H2D):
            offsets = range(offset, offset + stride * count, stride) if count > 1 else [offset][:count]
            self.wrote_each(start_ns, offsets, item_bytes, first_values)

    def wrote_each(
        self, start_ns: int, offsets: Sequence[int], item_bytes: int, values: Sequence[int]
    ) -> None:
        """There may be fewer values than offsets. The others are not known."""
        words = (item_bytes + 3) // 4
        known = [
            (offset + 4 * word, int(value) >> 32 * word & 0xFFFFFFFF)
            for offset, value in zip(offsets, values if item_bytes >= 4 else ())
            for word in range(words)
        ]
        if len(offsets) * words > len(known):
            self.library.accessed(self.handle, start_ns, len(offsets) * words - len(known))
            start_ns = time.monotonic_ns()
            unknown = offsets[len(known) // words :]
            if (self.kind == Kind.KERNEL and 0 in unknown) or any(
                at in unknown for at in self.engine.triggers
            ):
                self.library.note(
                    b"python_hooks",
                    encode(
                        f"runs or transfers of {self.name or hex(self.address)} may be missing: it was written to "
                        "through mmio.array in a way that does not show the value; assign an integer to an element"
                    ),
                )
        # A start comes last, after the arguments that were written with it.
        for offset, value in sorted(known, key=lambda pair: pair[0] == 0 and self.kind != Kind.PLAIN):
            self.wrote(start_ns, offset, value)
            start_ns = time.monotonic_ns()

    def read_many(self, start_ns: int, offset: int, count: int, item_bytes: int) -> None:
        if not self.copied(start_ns, offset, count * item_bytes, Direction.D2H):
            self.library.accessed(self.handle, start_ns, count * ((item_bytes + 3) // 4))


class Blocks:
    def __init__(self, patches: Patches, objects: Objects) -> None:
        self.patches, self.objects = patches, objects
        self.blocks: dict[tuple[int, int], Block] = {}
        self.mapped: dict[int, tuple[int, Block, int]] = {}  # by pointer: bytes, block and origin
        patches.callback(self.retire)

    def at(self, device: Any, address: int, length: int) -> Block:
        key, listed = self.objects.device_key(device), _listed_at(device, address)
        holding = (
            block.address
            for block in self.blocks.values()
            if block.device == key and 0 <= address - block.address < block.length
        )
        first = listed["phys_addr"] if listed else next(holding, address - address % _PAGE_BYTES)
        if (key, first) not in self.blocks:
            self.blocks[key, first] = Block(self, key, first, listed)
        block = self.blocks[key, first]
        block.follow_listing(listed)
        block.length = max(block.length, address + length - first)
        return block

    def describe_ip(self, block: Block, ip: Any, description: Description | None) -> None:
        """Without a description the driver is older than the recording, and may be of an earlier overlay."""
        listed = _listed_at(ip.mmio.device, block.address)
        if description is None and listed:
            return
        kept = {"fullpath": vars(ip).get("_fullpath"), "registers": vars(ip).get("_registers")}
        bound = {"type": next(iter(getattr(type(ip), "bindto", ())), None)}
        merged = {**kept, **bound, **listed, **(description or {})}
        # A second driver for the same block must not end what the first has begun.
        if not listed or _identity(merged) != _identity(listed) or _kind_of(merged) != _kind_of(listed):
            block.describe(merged)

    def follow_design(self, device: Any, is_new_design: bool) -> None:
        key = self.objects.device_key(device)
        for block in self.blocks.values():
            if block.device == key:
                listed = _listed_at(device, block.address)
                block.follow_listing(
                    listed if listed.get("phys_addr") == block.address else {}, is_new_design
                )

    def mapping_of(self, pointer: int) -> tuple[Block, int] | None:
        for start, (length, block, origin) in reversed(self.mapped.items()):
            if start <= pointer < start + length:
                return block, origin
        return None

    def is_mapped(self, pointer: int) -> bool:
        return self.mapping_of(pointer) is not None

    def retire(self) -> None:
        for block in self.blocks.values():
            block.active = False
