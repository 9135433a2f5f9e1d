"""Tells the capture library of devices and buffers, and names the buffers."""

from __future__ import annotations

import ctypes
import dis
import functools
import os
import sys
import time
import weakref
from types import CodeType, FrameType
from typing import Any, Mapping

from .library import encode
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


@functools.lru_cache(maxsize=1024)
def _assigned_name(code: CodeType, position: int) -> str | None:
    """The variable or attribute in which the call at this position stores its result.

    It is "" if the result is returned, so that the caller may name it.
    """
    following = [step for step in dis.get_instructions(code) if step.offset > position]
    steps = [step for step in following[:8] if step.opname not in ("EXTENDED_ARG", "CALL")]
    if steps and steps[0].opname.startswith(("STORE_FAST", "STORE_NAME", "STORE_GLOBAL", "STORE_DEREF")):
        return str(steps[0].argval[0] if isinstance(steps[0].argval, tuple) else steps[0].argval)
    if len(steps) > 1 and steps[0].opname.startswith("LOAD_") and steps[1].opname == "STORE_ATTR":
        return str(steps[1].argval)
    return "" if steps and steps[0].opname == "RETURN_VALUE" else None


def _name_in_caller(frame: FrameType | None) -> str | None:
    while frame is not None:
        in_pynq = str(frame.f_globals.get("__name__")).partition(".")[0] == "pynq"
        name = "" if in_pynq else _assigned_name(frame.f_code, frame.f_lasti)
        if name != "":
            return name
        frame = frame.f_back
    return None


class Objects:
    def __init__(self, patches: Patches) -> None:
        self.patches = patches
        self.library = patches.library
        self.device_keys: dict[int, tuple[Any, int]] = {}
        self.named: set[int] = set()
        self.syncs_are_wrapped = False

    def device_key(self, device: Any) -> int:
        handle = handle_of(device)
        known = self.device_keys.get(id(device))
        if known is not None and (known[0] is handle or isinstance(handle, int) and known[0] == handle):
            return known[1]
        key = handle if isinstance(handle, int) else self.key_of_pyxrt_device(handle) or id(device)
        self.device_keys[id(device)] = handle, key
        path = str(vars(device).get("bitfile_name") or vars(device).get("_bitfile_name") or "")
        if not path and hasattr(device, "_client"):  # up to 2.7 a server keeps it
            path = str(device.bitfile_name or "")
        name = getattr(getattr(device, "_info", None), "mName", b"")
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
        if not is_a(device, "pyxrt", "device"):
            return 0
        device.get_xclbin_uuid()
        return int(self.library.probed())

    def buffer_key(self, buffer: Any, allocated_now: bool = False) -> int:
        """Tells the library of the buffer. 0 if it is none."""
        if is_a(buffer, "pyopencl", "MemoryObjectHolder"):
            return int(buffer.int_ptr)
        if is_a(buffer, "pyxrt", "bo"):
            buffer.address()
            return int(self.library.probed())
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
        if isinstance(handle, int):
            shim = address_of(sys.modules["pynq._3rdparty.xrt"].libc.xclGetBOProperties)
            return int(
                self.library.xcl_buffer(handle, buffer.bo, buffer.virtual_address - buffer.offset, shim)
            )
        if handle is not None:
            return self.buffer_key(buffer.bo)
        if "freed" in vars(buffer):  # a slice lacks it
            self.library.buffer(device, buffer.device_address, buffer.nbytes, allocated_now)
            weakref.finalize(buffer, self.library.buffer_freed, buffer.device_address)
        return int(buffer.device_address - buffer.offset)

    def name(self, key: int, name: str) -> None:
        self.named.add(key)
        self.library.name_buffer(key, encode(name))

    def name_from(self, namespace: Mapping[str, Any]) -> None:
        """Buffers that have no name yet take those of variables, or of places in short lists."""
        candidates: list[tuple[str, Any]] = [
            item for item in list(namespace.items()) if not str(item[0]).startswith("_")
        ]
        for name, value in candidates:  # it grows
            if type(value) in (list, tuple) and len(value) <= 64 and name.count("[") < 2:
                candidates.extend((f"{name}[{index}]", item) for index, item in enumerate(value))
            elif is_a(value, "pyxrt", "device"):
                self.key_of_pyxrt_device(value)
            elif not (is_a(value, "pynq.buffer", "PynqBuffer") and "freed" not in vars(value)):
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
                    name = _name_in_caller(sys._getframe(1))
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

        def make(original: Any, to_device: bool) -> Any:
            def wrapper(buffer: Any, *arguments: Any, **options: Any) -> Any:
                start_ns = time.monotonic_ns()
                result = original(buffer, *arguments, **options)
                with self.patches.harmless():
                    if buffer.coherent is False and handle_of(buffer.device) is None:
                        device = self.device_key(buffer.device)
                        self.library.cache_sync(
                            device, buffer.device_address, buffer.nbytes, to_device, start_ns
                        )
                return result

            return wrapper

        for name in ("flush", "invalidate"):
            self.patches.wrap(
                sys.modules["pynq.buffer"].PynqBuffer,
                name,
                functools.partial(make, to_device=name == "flush"),
            )
