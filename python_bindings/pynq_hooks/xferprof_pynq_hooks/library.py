"""The capture library's C functions (core/capture/python_interface.cpp)."""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_int, c_int64, c_uint32, c_uint64, c_void_p
from typing import Any

SIGNATURES: dict[str, list[Any]] = {  # the result, and then the arguments
    "start": [c_int, c_char_p],
    "stop": [None],
    "failed": [None, c_uint32],
    "is_active": [c_int],
    "set_paused": [None, c_int],
    "replacement": [c_void_p, c_char_p, c_void_p],
    "probed": [c_uint64],
    "range_begin": [None, c_uint64, c_char_p],
    "range_end": [None, c_uint64],
    "name_buffer": [None, c_uint64, c_char_p],
    "note": [None, c_char_p, c_char_p],
    "alias_file": [None, c_char_p, c_char_p],
    "device": [None, c_uint64, c_int, c_char_p, c_int, c_char_p],
    "buffer": [None, c_uint64, c_uint64, c_uint64, c_int],
    "buffer_freed": [None, c_uint64],
    "cache_sync": [None, c_uint64, c_uint64, c_uint64, c_int, c_int64],
    "core": [c_void_p, c_uint64, c_uint64, c_char_p, c_int],
    "name_register": [None, c_char_p, c_uint32, c_char_p],
    "wrote": [None, c_void_p, c_int64, c_uint64, c_uint32],
    "wrote_many": [None, c_void_p, c_int64, c_uint64, c_int64, c_uint64, c_char_p, c_uint32, c_uint32],
    "read": [None, c_void_p, c_int64, c_uint64, c_uint32],
    "stream_armed": [c_uint32, c_uint64, c_uint64, c_uint64, c_int, c_int64],
    "stream_polled": [None, c_uint32, c_int64, c_int64, c_int],
    "stream_moved": [None, c_uint32, c_uint64],
    "xcl_packet": [None, c_void_p, c_uint32, c_void_p],
    "xcl_buffer": [c_uint64, c_void_p, c_uint32, c_void_p, c_void_p],
}


class Library:
    """Calls keep the interpreter's lock, so that the library can find the line that they came from."""

    def __init__(self, path: str | None) -> None:
        # Globally, so that libraries that are loaded later announce themselves to it.
        handle = ctypes.PyDLL(path, ctypes.RTLD_GLOBAL)  # type: ignore[arg-type,unused-ignore]
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(handle, f"xferprof_capture_{name}")
            function.restype, function.argtypes = result, arguments
            setattr(self, name, function)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


def encode(text: object) -> bytes:
    return str(text).encode(errors="backslashreplace")
