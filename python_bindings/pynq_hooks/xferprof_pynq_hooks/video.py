"""Follows the frames that a program takes from an AXI VDMA, and gives to it.

The engine moves frames all the time, and tells only of each one's end. So a frame's row is written when the host has
seen that end, and reaches back to the one before.
"""

from __future__ import annotations

import time

from .engines import COMPLETED, CONTROL, RECEIVE, RUN, SEND, STATUS, Engine, Registers
from .library import UNKNOWN, Direction, Role, TransferFlags

_PARK_POINTERS, _SENT_FRAME_BITS, _SENT_FRAMES = 0x28, 0x1F, 0x5C


class AxiVdma(Engine):
    def __init__(self, block: Registers) -> None:
        super().__init__(block)
        # By channel: when the host saw the last frame's end, and the present one's.
        self.began_ns: dict[int, int] = {}
        self.ended_ns: dict[int, int] = {}
        self.tell_of(SEND + CONTROL, RECEIVE + CONTROL)

    def wrote(self, start_ns: int, offset: int, value: int) -> bool:
        if not value & RUN:
            self.ended_ns.pop(offset - CONTROL, None)
        return False

    def read(self, offset: int, value: int) -> None:
        self.ended_ns[offset - STATUS] = time.monotonic_ns()

    def shown_address(self) -> int:
        return self.word_at(_SENT_FRAMES + 4 * (self.word_at(_PARK_POINTERS) & _SENT_FRAME_BITS)) or UNKNOWN

    def await_frame(self, channel: int) -> None:
        self.began_ns[channel] = self.ended_ns.pop(channel, 0) or time.monotonic_ns()
        self.library.await_status(self.block.handle, channel + STATUS, COMPLETED)

    def moved(self, channel: int, address: int, size_bytes: int) -> None:
        """Of the frame that has arrived, or was being shown."""
        name, direction = (
            ("readframe", Direction.D2H) if channel == RECEIVE else ("writeframe", Direction.H2D)
        )
        self.library.called(self.library.function_named(f"VDMA.{name}", Role.ENQUEUE), time.monotonic_ns())
        op = self.library.transfer_began(
            self.block.device,
            address,
            size_bytes,
            direction,
            TransferFlags.STREAM,
            0,
            self.began_ns.pop(channel),
        )
        if op:
            self.library.transfer_ended(op, self.block.handle, channel + STATUS, False)
