"""Tells the capture library of devices and buffers, and names the buffers."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import time
import weakref
from typing import Any, Mapping

from .library import Direction, Role, TransferFlags, encode
from .names import assigned_name, named_values
from .patches import Patches


def address_of(function: Any) -> ctypes.c_void_p:
    """The place in which ctypes keeps a function's address."""
    return ctypes.c_void_p.from_address(ctypes.addressof(function))


def handle_of(device: Any) -> Any:
    """An int for the xcl interface, a pyxrt.device, or None where XRT does not serve the device."""
    handle = getattr(device, "handle", None)
    return (
        ctypes.cast(handle, ctypes.c_void_p).value
        if isinstance(handle, (ctypes._Pointer, ctypes.c_void_p))
        else handle
    )


def is_a(value: object, module: str, name: str) -> bool:
    """It imports nothing, and runs no code of the value's."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and issubclass(type(value), kind)


def _wrapped_pointer(value: Any) -> int | None:
    """Of the C++ object in one of pyxrt's. pybind11 keeps it right behind the head, unless there are several bases."""
    kind = type(value)
    while kind.__module__ != "pyxrt" and len(kind.__bases__) == 1:
        kind = kind.__bases__[0]
    if kind.__module__ != "pyxrt" or type(kind).__name__ != "pybind11_type":
        raise TypeError(f"the C++ object in a {type(value).__name__} cannot be found")
    return ctypes.c_void_p.from_address(id(value) + object.__basicsize__).value


def _is_whole_buffer(value: object) -> bool:
    """A slice lacks the attribute."""
    return is_a(value, "pynq.buffer", "PynqBuffer") and "freed" in vars(value)


def _can_be_named(value: object) -> bool:
    kinds = [("pyopencl", "MemoryObjectHolder"), ("pyxrt", "bo"), ("pyxrt", "device")]
    return _is_whole_buffer(value) or any(is_a(value, *kind) for kind in kinds)


class Objects:
    def __init__(self, patches: Patches) -> None:
        self.patches = patches
        self.library = patches.library
        self.device_keys: dict[int, tuple[Any, int]] = {}
        self.named: set[int] = set()
        self.by_address: weakref.WeakValueDictionary[int, Any] = (
            weakref.WeakValueDictionary()
        )  # PYNQ's buffers
        self.syncs_are_wrapped = False

    def device_key(self, device: Any) -> int:
        if device.has_capability("REMOTE"):
            self.library.note(
                b"remote_device",
                b"a remote device of PYNQ is not recorded: run the program on the board itself",
            )
            return 0
        handle = handle_of(device)
        known = self.device_keys.get(id(device))
        if known is not None and (known[0] is handle or isinstance(handle, int) and known[0] == handle):
            return known[1]
        key = handle if isinstance(handle, int) else self.key_of_pyxrt_device(handle) or id(device)
        self.device_keys[id(device)] = handle, key
        path = str(vars(device).get("bitfile_name") or vars(device).get("_bitfile_name") or "")
        if not path and hasattr(device, "_client"):  # up to 2.7 a server keeps it
            path = str(device.bitfile_name or "")
        info = vars(device).get("_info")
        name = getattr(info, "mName", None) or encode(getattr(info, "name", ""))
        shared = device.has_capability("MEMORY_MAPPED")
        self.library.device(
            key,
            getattr(device, "_index", -1),
            name,
            shared,
            os.fsencode(path) if path.endswith("xclbin") else b"",
        )
        if handle is None and shared:
            self.wrap_syncs()
        return key

    def key_of_pyxrt_device(self, device: Any) -> int:
        pointer = _wrapped_pointer(device) if is_a(device, "pyxrt", "device") else None
        return int(self.library.pyxrt_device(pointer)) if pointer else 0

    def buffer_at(self, address: int) -> Any:
        """PYNQ's buffer that holds this address of the device's, or None."""
        buffer = self.by_address.get(address)
        if buffer is None:
            holding = (each for first, each in self.by_address.items() if 0 <= address - first < each.nbytes)
            buffer = next(holding, None)
        return None if buffer is None or buffer.freed else buffer

    def pointer_to(self, address: int, size_bytes: int) -> int:
        """Where the host has these bytes of the device's. 0 unless one buffer has them all."""
        buffer = self.buffer_at(address)
        if buffer is None or address + size_bytes > buffer.device_address + buffer.nbytes:
            return 0
        return int(buffer.virtual_address + address - buffer.device_address)

    def buffer_key(self, buffer: Any, allocated_now: bool = False) -> int:
        """Tells the library of the buffer. 0 if it is none."""
        if is_a(buffer, "pyopencl", "MemoryObjectHolder"):
            return int(buffer.int_ptr)
        if is_a(buffer, "pyxrt", "bo"):
            pointer = _wrapped_pointer(buffer)
            return int(self.library.pyxrt_buffer(pointer)) if pointer else 0
        if (
            not is_a(buffer, "pynq.buffer", "PynqBuffer")
            or not vars(buffer).get("device_address")
            or vars(buffer).get("freed")
        ):
            return 0
        device, handle = (
            self.device_key(buffer.device) if buffer.device else 0,
            handle_of(buffer.device),
        )
        is_news = _is_whole_buffer(buffer) and self.by_address.get(buffer.device_address) is not buffer
        if is_news:
            self.by_address[buffer.device_address] = buffer
            self.library.buffer_address(buffer.device_address)
        if isinstance(handle, int):
            shim = address_of(sys.modules["pynq._3rdparty.xrt"].libc.xclGetBOProperties)
            return int(
                self.library.xcl_buffer(handle, buffer.bo, buffer.virtual_address - buffer.offset, shim)
            )
        if handle is not None:
            return self.buffer_key(buffer.bo)
        if is_news:
            self.library.buffer(device, buffer.device_address, buffer.nbytes, allocated_now)
            weakref.finalize(buffer, self.library.buffer_freed, buffer.device_address).atexit = False
        return int(buffer.device_address - buffer.offset)

    def name(self, key: int, name: str) -> None:
        self.named.add(key)
        self.library.name_buffer(key, encode(name))

    def name_from(self, namespace: Mapping[str, Any]) -> None:
        """Buffers that have no name yet take those that they have there."""
        for name, value in named_values(namespace, _can_be_named):
            self.key_of_pyxrt_device(value)
            key = self.buffer_key(value)
            if key and key not in self.named:
                self.name(key, name)

    def follow_allocations(self) -> None:
        def make(original: Any) -> Any:
            def wrapper(*arguments: Any, **options: Any) -> Any:
                buffer = original(*arguments, **options)
                with self.patches.harmless():
                    key = self.buffer_key(buffer, allocated_now=True)
                    self.named.discard(key)
                    name = assigned_name(sys._getframe(1))
                    if key and name:
                        self.name(key, name)
                return buffer

            return wrapper

        self.patches.wrap(sys.modules["pynq.buffer"].PynqBuffer, "__new__", make)

    def wrap_syncs(self) -> None:
        """For a device that XRT does not serve. Otherwise its hooks see them."""
        if self.syncs_are_wrapped:
            return
        self.syncs_are_wrapped = True

        def make(original: Any, name: str, direction: Direction) -> Any:
            function = self.library.function_named(f"PynqBuffer.{name}", Role.TRANSFER)

            def wrapper(buffer: Any, *arguments: Any, **options: Any) -> Any:
                start_ns = time.monotonic_ns()
                result = original(buffer, *arguments, **options)
                with self.patches.harmless():
                    if buffer.coherent is False and handle_of(buffer.device) is None:
                        device = self.device_key(buffer.device)
                        moved = buffer.device_address, buffer.nbytes, direction, TransferFlags.SYNC
                        self.library.transferred(function, device, *moved, start_ns)
                return result

            return wrapper

        for name, direction in (("flush", Direction.H2D), ("invalidate", Direction.D2H)):
            self.patches.wrap(
                sys.modules["pynq.buffer"].PynqBuffer,
                name,
                functools.partial(make, name=name, direction=direction),
            )
