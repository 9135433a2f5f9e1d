"""The capture library's C functions (core/capture/python_interface.cpp and python_board_interface.cpp)."""

from __future__ import annotations

import ctypes
import enum
from ctypes import c_char_p, c_int, c_int64, c_uint32, c_uint64, c_void_p, py_object
from typing import Any

SIGNATURES: dict[str, list[Any]] = {  # the result, and then the arguments
    "start": [c_int, c_char_p],
    "stop": [None],
    "failed": [None, c_uint32],
    "is_active": [c_int],
    "set_paused": [None, c_int],
    "replacement": [c_void_p, c_char_p, c_void_p],
    "range_begin": [None, c_uint64, c_char_p],
    "range_end": [None, c_uint64],
    "name_buffer": [None, c_uint64, c_char_p],
    "note": [None, c_char_p, c_char_p],
    "alias_file": [None, c_char_p, c_char_p],
    "device": [None, c_uint64, c_int, c_char_p, c_int, c_char_p],
    "buffer": [None, c_uint64, c_uint64, c_uint64, c_int],
    "buffer_freed": [None, c_uint64],
    "function": [c_void_p, c_char_p, c_int],
    "buffer_address": [None, c_uint64],
    "block": [c_void_p, c_uint64, c_uint64, c_char_p, c_int],
    "rule_out_kernel": [c_int, c_void_p],
    "name_register": [None, c_char_p, c_uint32, c_char_p],
    "mmio_method": [py_object, c_int, py_object],
    "wrote": [c_int, c_void_p, c_int64, c_uint64, c_uint32],
    "read": [c_int, c_void_p, c_int64, c_uint64, c_uint32],
    "accessed": [None, c_void_p, c_int64, c_uint32],
    "last_written": [c_uint32, c_void_p, c_uint64],
    "tell_of": [None, c_void_p, c_uint64, c_int, c_int],
    "await_status": [None, c_void_p, c_uint64, c_uint32],
    "acknowledged": [c_int, c_void_p, c_uint64, c_int64],
    "called": [None, c_void_p, c_int64],
    "transfer_began": [c_uint32, c_uint64, c_uint64, c_uint64, c_int, c_int, c_uint64, c_int64],
    "transfer_ended": [None, c_uint32, c_void_p, c_uint64, c_int],
    "transfer_stopped": [None, c_uint32, c_int64],
    "transfer_moved": [None, c_uint32, c_uint64],
    "transferred": [None, c_void_p, c_uint64, c_uint64, c_uint64, c_int, c_int, c_int64],
    "site": [c_uint32],
    "waited_for_interrupt": [None, c_uint32, c_int64, c_int],
    "interrupted": [None, c_void_p, c_uint64, c_int64],
    "load_began": [c_int, c_void_p, c_uint64, c_char_p],
    "load_ended": [None, c_uint64, c_char_p, c_int],
    "pyxrt_buffer": [c_uint64, c_void_p],
    "pyxrt_device": [c_uint64, c_void_p],
    "xcl_packet": [None, c_void_p, c_uint32, c_void_p],
    "xcl_buffer": [c_uint64, c_void_p, c_uint32, c_void_p, c_void_p],
}
UNKNOWN = 2**64 - 1  # an address, or a number of bytes


# These three are numbered as in core/journal/records.h.
class Role(enum.IntEnum):
    SETUP, LOAD, TRANSFER, ENQUEUE = 1, 2, 5, 6


class Direction(enum.IntEnum):
    H2D, D2H, D2D = range(3)


class TransferFlags(enum.IntEnum):
    SYNC, STREAM, COPY = range(3)


class Library:
    """Calls keep the interpreter's lock, so that the library can find the line that they came from."""

    def __init__(self, path: str | None) -> None:
        # Globally, so that libraries that are loaded later announce themselves to it.
        handle = ctypes.PyDLL(path, ctypes.RTLD_GLOBAL)  # type: ignore[arg-type,unused-ignore]
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(handle, f"xferprof_capture_{name}")
            function.restype, function.argtypes = result, arguments
            setattr(self, name, function)
        self._functions: dict[bytes, int] = {}  # it keeps the names, to which the library points

    def function_named(self, name: str, role: Role) -> int:
        """What calls are recorded under."""
        text = name.encode()
        if text not in self._functions:
            if (function := self.function(text, role)) is None:
                raise MemoryError
            self._functions[text] = function
        return self._functions[text]

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


def encode(text: object) -> bytes:
    return str(text).encode(errors="backslashreplace")
