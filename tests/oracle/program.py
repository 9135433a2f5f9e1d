"""The description of a generated host program, and of the card that it runs on."""

from __future__ import annotations

from dataclasses import dataclass

# So slow that even a small buffer has elements enough for a long run, and the card's threads have little to add up.
NS_PER_ELEMENT = 4000
ELEMENT_BYTES = 4


@dataclass(frozen=True)
class Loop:
    """Each iteration is prepared, uploaded, run through each stage, downloaded and consumed.

    serial, pipelined  one thread keeps `depth` iterations in flight
    batched            one thread uploads `depth` iterations, starts them all, waits for all, and downloads all
    threads            `depth` threads each have a serial loop
    requests           each iteration has a new thread, and `depth` of those may be alive
    feeder             a second thread prepares and uploads, up to `depth` iterations ahead
    queues             one thread uploads and starts, another waits and downloads, and the main one does the rest
    """

    shape: str
    iterations: int
    depth: int
    stages: tuple[tuple[str, int], ...]  # a kernel and its elements
    upload_bytes: tuple[int, ...]  # of up to two buffers
    download_bytes: int
    prepare_ns: int = 0
    meanwhile_ns: int = 0  # between the last start and its wait
    consume_ns: int = 0
    sleeps: bool = False  # in place of spinning
    pieces: int = 1  # of each upload
    uneven: bool = False  # iterations differ in size, up to fourfold
    pinned: bool = False  # iterations name their CUs, in turn


@dataclass(frozen=True)
class Transfers:
    """A row of uploads of weights, which later runs read, or of downloads of the last loop's result."""

    verb: str
    count: int
    bytes_each: int
    work_each_ns: int = 0


@dataclass(frozen=True)
class HostTime:
    length_ns: int
    sleeps: bool


@dataclass(frozen=True)
class Program:
    seed: int
    cus: dict[str, int]  # of each kernel
    devices: int  # iterations take them in turn
    wrappers: bool
    before: HostTime
    warm_up: Loop | None
    phases: tuple[Loop | Transfers | HostTime, ...]
    after: HostTime
    card: dict[str, float]  # its settings, without their prefix

    def loops(self) -> list[Loop]:
        return [phase for phase in self.phases if isinstance(phase, Loop)]

    def describe(self) -> list[str]:
        """Everything but the card, whose constants a model must not learn."""
        head = f"devices={self.devices} cus={self.cus} wrappers={self.wrappers}"
        warm_up = [f"warm-up of {self.warm_up.iterations}"] if self.warm_up else []
        return [f"{head} before={self.before} after={self.after}", *warm_up, *map(repr, self.phases)]
