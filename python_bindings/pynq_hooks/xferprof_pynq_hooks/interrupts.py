"""Follows coroutines that await an interrupt.

Such a wait is not the thread's: other tasks run meanwhile, and may keep it from hearing the interrupt for long. So what
is recorded is the time for which the event loop slept. Had the interrupt come by then, the loop would have woken, which
bounds the operation's end however late its task is resumed.
"""

from __future__ import annotations

import contextlib
import inspect
import selectors
import sys
import threading
import time
import weakref
from typing import Any, Iterator

from .blocks import Block, Blocks
from .engines import RECEIVE, SEND, STATUS
from .mappings import Mappings
from .patches import Patches

# The register that tells what each pin's interrupt is about. A kernel's is its first.
STATUS_OF_PIN = {
    "interrupt": 0,
    "mm2s_introut": SEND + STATUS,
    "s2mm_introut": RECEIVE + STATUS,
    "cdma_introut": STATUS,
}
# A select that returns sooner found something ready, which may have been so for any length of time.
_SHORTEST_SLEEP_NS = 100_000


class _Wait:
    def __init__(self, site: int) -> None:
        self.site = site
        self.woken_ns = 0  # when the loop last woke from a sleep


class _Thread(threading.local):
    def __init__(self) -> None:
        self.waits: list[_Wait] = []
        self.recorded: _Wait | None = None  # the one that the last call was for
        self.site = 0


class Interrupts:
    def __init__(self, patches: Patches, blocks: Blocks, mappings: Mappings) -> None:
        self.patches, self.library, self.blocks, self.mappings = patches, patches.library, blocks, mappings
        self.thread = _Thread()
        self.followed: set[type] = set()
        # The blocks and status registers that each interrupt is about, or else its pin.
        self.sources: weakref.WeakKeyDictionary[Any, set[tuple[Block, int]]] = weakref.WeakKeyDictionary()
        self.pins: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()

    def follow(self) -> None:
        def make(original: Any) -> Any:
            def initialise(interrupt: Any, pinname: str) -> None:
                original(interrupt, pinname)
                with self.patches.harmless():
                    self.pins[interrupt] = pinname

            return initialise

        module = sys.modules["pynq.interrupt"]
        self.patches.wrap(module.Interrupt, "__init__", make)
        self.patches.after(module._InterruptController, "__init__", self.ignore_controller)
        self.follow_class(module.Interrupt)
        self.follow_sleeps()

    def ignore_controller(self, controller: Any) -> None:
        """What PYNQ does to the interrupt controller's registers is part of the wait."""
        self.mappings.unwatch(controller.mmio)

    def connect(self, interrupt: Any, block: Block, status: int) -> None:
        """A driver may be given any object that can be awaited as PYNQ's Interrupt can."""
        if inspect.iscoroutinefunction(getattr(type(interrupt), "wait", None)):
            self.sources.setdefault(interrupt, set()).add((block, status))
            self.follow_class(next(kind for kind in type(interrupt).__mro__ if "wait" in vars(kind)))

    def sources_of(self, interrupt: Any) -> set[tuple[Block, int]]:
        if interrupt not in self.sources and interrupt in self.pins:
            path, _, pin = self.pins[interrupt].rpartition("/")
            status = STATUS_OF_PIN.get(pin)
            named = [block for block in self.blocks.blocks.values() if block.name == path]
            return {(block, status) for block in named} if status is not None else set()
        return self.sources.get(interrupt, set())

    @contextlib.contextmanager
    def on_behalf_of_caller(self) -> Iterator[None]:
        self.thread.site = self.library.site()
        try:
            yield
        finally:
            self.thread.site = 0

    def record(self, wait: _Wait, start_ns: int) -> None:
        self.library.waited_for_interrupt(wait.site, start_ns, self.thread.recorded is wait)
        self.thread.recorded = wait

    def follow_class(self, owner: type) -> None:
        def make(original: Any) -> Any:
            async def wait(interrupt: Any, *arguments: Any, **options: Any) -> Any:
                waits, this = self.thread.waits, _Wait(self.thread.site or self.library.site())
                waits.append(this)
                try:
                    result = await original(interrupt, *arguments, **options)
                finally:
                    waits.remove(this)
                with self.patches.harmless():
                    self.record(this, time.monotonic_ns())
                    for block, status in self.sources_of(interrupt) if this.woken_ns else ():
                        self.library.interrupted(block.handle, status, this.woken_ns)
                return result

            return wait

        if owner not in self.followed:
            self.followed.add(owner)
            self.patches.wrap(owner, "wait", make)

    def follow_sleeps(self) -> None:
        def make(original: Any) -> Any:
            def select(selector: Any, timeout: float | None = None) -> Any:
                waits = self.thread.waits
                if not waits or (timeout is not None and timeout <= 0):
                    return original(selector, timeout)
                start_ns = time.monotonic_ns()
                try:
                    return original(selector, timeout)
                finally:
                    woken_ns = time.monotonic_ns()
                    for wait in waits if woken_ns - start_ns >= _SHORTEST_SLEEP_NS else ():
                        wait.woken_ns = woken_ns
                    for wait in waits[-1:]:
                        self.record(wait, start_ns)

            return select

        self.patches.wrap(selectors.DefaultSelector, "select", make)
