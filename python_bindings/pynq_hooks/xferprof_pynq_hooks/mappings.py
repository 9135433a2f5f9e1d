"""Watches the registers that PYNQ maps on a Zynq. It never reads one itself.

MMIO's methods, register_map and the user's own indexing all go through one numpy array or a view of it. That array
is exchanged for a view whose class reports each access. MMIO's read and write get a faster way round it.
"""

from __future__ import annotations

import ctypes
import sys
import time
import types
import weakref
from typing import Any

from .blocks import Block, Blocks
from .patches import Patches


def _arrays() -> Any:
    """It needs numpy, which PYNQ has loaded by the time that there are registers, and other hosts may lack."""
    from . import watched_array

    return watched_array


def block_of(mmio: Any) -> Block | None:
    block: Block | None = _arrays().observer_of(getattr(mmio, "array", None))
    return block


class _BareMmio:
    """All that MMIO's read and write use of it."""

    def __init__(self, array: Any) -> None:
        self.array = array


class _Binding(ctypes.Structure):
    """As in core/capture/mmio_methods.cpp."""

    _names = "attributes array_name watched_array int_type function bare_mmio otherwise tell".split()
    _fields_ = [
        ("block", ctypes.c_void_p),
        ("first_offset_bytes", ctypes.c_size_t),
        *((name, ctypes.py_object) for name in _names),
    ]


class Mappings:
    def __init__(self, patches: Patches, blocks: Blocks) -> None:
        self.patches, self.blocks = patches, blocks
        # For each MMIO and Register, the attributes that were exchanged.
        self.holders: weakref.WeakKeyDictionary[Any, list[str]] = weakref.WeakKeyDictionary()
        patches.callback(self.restore)

    def follow(self) -> None:
        pynq = sys.modules["pynq"]
        self.patches.after(pynq.mmio.MMIO, "__init__", self.watch_mmio)
        self.patches.after(pynq.registers.Register, "__init__", self.watch_register)

    def watch_mmio(self, mmio: Any) -> None:
        if not (mmio.device.has_capability("MEMORY_MAPPED") and hasattr(mmio.array, "__array_interface__")):
            return
        block, plain = self.blocks.at(mmio.device, mmio.base_addr, mmio.length), _arrays().plain(mmio.array)
        first, pointer = mmio.base_addr - block.address, _arrays().pointer_of(plain)
        self.blocks.mapped[pointer] = plain.nbytes, block, pointer - first
        mmio.array = _arrays().watch(plain, block, pointer - first)
        self.holders[mmio] = ["array"]
        if plain.dtype == "u4" and plain.ndim == 1:
            self.wrap_methods(mmio, block, first, plain)

    def wrap_methods(self, mmio: Any, block: Block, first: int, plain: Any) -> None:
        """Only where they are PYNQ's own, which core/capture/mmio_methods.cpp knows."""
        pynqs = sys.modules["pynq.mmio"].MMIO
        read, write = vars(mmio).get("read"), vars(mmio).get("write")

        bare = _BareMmio(plain)

        def wrapped(writes: bool, function: Any, on_watched_array: Any, tell: Any) -> Any:
            def otherwise(values: list[Any], names: tuple[str, ...] = ()) -> Any:
                positional = len(values) - len(names)
                return on_watched_array(*values[:positional], **dict(zip(names, values[positional:])))

            binding = _Binding(
                block.handle, first, vars(mmio), "array", mmio.array, int, function, bare, otherwise, tell
            )
            return self.patches.library.mmio_method(writes, (ctypes.addressof(binding), binding))

        def write_bytes_at_once(*arguments: Any, **options: Any) -> Any:
            assert write is not None
            offset, data = arguments if len(arguments) == 2 and not options else (None, None)
            if type(offset) is not int or type(data) is not bytes or block_of(mmio) is not block:
                return write(*arguments, **options)
            start_ns = time.monotonic_ns()
            pynqs.write_mm(bare, offset, data)
            with self.patches.harmless():
                block.wrote_many(start_ns, first + offset, 4, len(data) // 4, 4, memoryview(data).cast("I"))
            return None

        if getattr(read, "__func__", None) is pynqs.read:
            mmio.read = wrapped(False, pynqs.read, read, block.told_of_read)
            self.holders[mmio].append("read")
        if getattr(write, "__func__", None) is pynqs.write_mm:
            mmio.write = wrapped(True, pynqs.write_mm, write_bytes_at_once, block.told_of_write)
            self.holders[mmio].append("write")

    def watch_register(self, register: Any) -> None:
        if not hasattr(register._buffer, "__array_interface__"):
            return
        mapping = self.blocks.mapping_of(_arrays().pointer_of(register._buffer))
        if mapping is not None:
            register._buffer = _arrays().watch(register._buffer, *mapping)
            self.holders[register] = ["_buffer"]

    def unwatch(self, holder: Any) -> None:
        pynqs, attributes = sys.modules["pynq.mmio"].MMIO, vars(holder)
        for name in self.holders.pop(holder, []):
            if name not in ("read", "write"):
                attributes[name] = _arrays().plain(attributes.get(name))
            elif isinstance(attributes.get(name), types.BuiltinFunctionType):
                attributes[name] = types.MethodType(pynqs.read if name == "read" else pynqs.write_mm, holder)

    def restore(self) -> None:
        for holder in list(self.holders):
            self.unwatch(holder)
