"""Knows which trace a notebook's cell wrote, so that running the cell again may replace that one and no other."""

from __future__ import annotations

import contextlib
import hashlib
import os

# It outlasts the kernel, where the file system keeps such attributes.
_ATTRIBUTE = "user.xferprof.cell"

_written: dict[str, tuple[str | None, tuple[int, int]]] = {}  # by path: the cell's id, and the file's state


def _state_of(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_mtime_ns


class Cell:
    """Not every front end gives a cell an id, and its text changes, so either may show that it is the same."""

    def __init__(self, identifier: str | None, text: str) -> None:
        self._identifier = identifier
        self._marks = {
            hashlib.sha256(mark.encode(errors="replace")).hexdigest() for mark in (identifier, text) if mark
        }

    def wrote(self, path: str) -> bool:
        try:
            if _written.get(os.path.abspath(path)) == (self._identifier, _state_of(path)):
                return True
            return not self._marks.isdisjoint(os.getxattr(path, _ATTRIBUTE).decode(errors="replace").split())
        except OSError:
            return False

    def claim(self, path: str) -> None:
        with contextlib.suppress(OSError):
            _written[os.path.abspath(path)] = self._identifier, _state_of(path)
            os.setxattr(path, _ATTRIBUTE, " ".join(self._marks).encode())
