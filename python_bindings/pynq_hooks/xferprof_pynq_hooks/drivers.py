"""Learns from PYNQ's drivers what the registers alone do not say: a block's description, its interrupts, a video frame."""

from __future__ import annotations

import functools
import inspect
import math
import sys
from typing import Any, Callable

from .blocks import Blocks, Description
from .engines import RECEIVE, SEND, STATUS
from .interrupts import STATUS_OF_PIN, Interrupts
from .mappings import block_of
from .patches import Patches
from .video import AxiVdma


class Drivers:
    def __init__(self, patches: Patches, blocks: Blocks, interrupts: Interrupts) -> None:
        self.patches, self.blocks, self.interrupts = patches, blocks, interrupts

    def follow_ips(self) -> None:
        def make(original: Any) -> Any:
            def initialise(ip: Any, description: Any) -> None:
                original(ip, description)
                with self.patches.harmless():
                    self.describe_ip(ip, description)

            return initialise

        def set_attribute(ip: Any, name: str, value: Any) -> None:
            super(default_ip, ip).__setattr__(name, value)
            if name in STATUS_OF_PIN:
                with self.patches.harmless():
                    self.connect_pins(ip)

        default_ip = sys.modules["pynq.overlay"].DefaultIP
        self.patches.wrap(default_ip, "__init__", make)
        self.patches.add(default_ip, "__setattr__", set_attribute)

    def describe_ip(self, ip: Any, description: Description | None = None) -> None:
        block = block_of(vars(ip).get("mmio"))
        if block is not None:
            self.blocks.describe_ip(block, ip, description)
            self.connect_pins(ip)

    def connect_pins(self, ip: Any) -> None:
        block = block_of(vars(ip).get("mmio"))
        if block is not None:
            for pin, status in STATUS_OF_PIN.items():
                self.interrupts.connect(vars(ip).get(pin), block, status)

    def connect_channel(self, channel: Any, first_register: int) -> Any:
        """Returns its block's engine, or None."""
        block = block_of(channel._mmio)
        if block is not None:
            self.interrupts.connect(channel._interrupt, block, first_register + STATUS)
        return block and block.engine

    def around(self, owner: type, name: str, before: Callable[[Any], Callable[[Any], object]]) -> None:
        """`before(self)` returns what to call afterwards, with the method's result."""

        def begin(instance: Any) -> Callable[[Any], object]:
            with self.patches.harmless():
                return before(instance)
            return _nothing

        def make(original: Any) -> Any:
            def plain(instance: Any, *arguments: Any, **options: Any) -> Any:
                after = begin(instance)
                # It awaits the interrupt in a task of its own, in which this line cannot be found.
                with self.interrupts.on_behalf_of_caller():
                    result = original(instance, *arguments, **options)
                with self.patches.harmless():
                    after(result)
                return result

            async def awaited(instance: Any, *arguments: Any, **options: Any) -> Any:
                after = begin(instance)
                result = await original(instance, *arguments, **options)
                with self.patches.harmless():
                    after(result)
                return result

            return awaited if inspect.iscoroutinefunction(original) else plain

        self.patches.wrap(owner, name, make)

    def follow_dma(self) -> None:
        def before(channel: Any) -> Any:
            self.connect_channel(channel, channel._offset)
            return _nothing

        for name in ("_SDMAChannel", "_SGDMAChannel"):
            self.around(getattr(sys.modules["pynq.lib.dma"], name), "wait_async", before)

    def follow_video(self) -> None:
        def before(channel: Any, first_register: int) -> Any:
            engine = self.connect_channel(channel, first_register)
            if not isinstance(engine, AxiVdma):
                return _nothing
            engine.await_frame(first_register)
            size_bytes, shown = math.prod(channel._mode.shape), engine.shown_address()
            return lambda captured: engine.moved(
                first_register, captured.device_address if first_register == RECEIVE else shown, size_bytes
            )

        vdma = sys.modules["pynq.lib.video.dma"].AxiVDMA
        for owner, name, first in (
            (vdma.S2MMChannel, "readframe", RECEIVE),
            (vdma.MM2SChannel, "writeframe", SEND),
        ):
            for method in (name, f"{name}_async"):
                self.around(owner, method, functools.partial(before, first_register=first))


def _nothing(result: Any) -> None:
    pass
