"""Hosts whose size can be set, for checking projections against the same host at full size."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oracle.program import ELEMENT_BYTES, HostTime, Loop, Program
from support.card import xferprof

HOSTS = ("serial", "pipelined", "two kernels")
# The parts of full size that are recorded: the first is projected, and the second is for --smaller.
FROM_TWO_SIZES = (100, 400)
FROM_ONE_SIZE = (16,)


@dataclass(frozen=True)
class Setting:
    full_elements: int
    card: dict[str, float]
    sleeps: bool = False  # the host does so in place of working


def sized(host: str, part: int, setting: Setting, one_design: bool = False) -> Program:
    """At 1/`part` of full size. One upload, and a part of the host's work, do not grow.

    With `one_design` the second kernel is a second run of vadd, which is all that the stand-in simulator has.
    """
    elements = setting.full_elements // part
    run_ns = int(elements * setting.card["NS_PER_ELEMENT"])
    size = elements * ELEMENT_BYTES
    stages = [("vadd", elements)]
    if host == "two kernels":
        stages.append(("vadd" if one_design else "scale", 2 * elements))
    loop = Loop(
        "serial" if host == "serial" else "pipelined",
        iterations=10,
        depth=1 if host == "serial" else 2,
        stages=tuple(stages),
        upload_bytes=(size, 4096),
        download_bytes=size,
        prepare_ns=run_ns,
        consume_ns=30_000 + run_ns // 3,
        sleeps=setting.sleeps,
    )
    cus = {"vadd": 2} if one_design else {kernel: 1 for kernel, _ in stages}
    nothing = HostTime(0, sleeps=False)
    return Program(0, cus, 1, False, nothing, None, (loop,), nothing, setting.card)


def projection(traces: list[Path], parts: tuple[int, ...], *options: object) -> Any:
    smaller = ["--smaller", traces[1]] if len(traces) > 1 else []
    report = xferprof("report", traces[0], "--scale", parts[0], *smaller, *options, "--format", "json")
    return json.loads(report.stdout)["projection"]
