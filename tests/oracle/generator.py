"""Makes a program and its unfriendly card from a seed. It aims at no answer: only experiment says what limits it."""

from __future__ import annotations

import math
from dataclasses import replace
from random import Random

from oracle.program import ELEMENT_BYTES, NS_PER_ELEMENT, HostTime, Loop, Program, Transfers

US, MS = 1_000, 1_000_000
SHAPES = {"serial": 8, "pipelined": 3, "batched": 2, "threads": 2, "requests": 1, "feeder": 2, "queues": 1}
# The mean of the sizes in script.py, as a part of the largest.
UNEVEN_MEAN = 0.625
# About what a run and a transfer cost beside their work. They serve only to choose a number of iterations.
LAUNCH_NS, LATENCY_NS = 80 * US, 20 * US


def unfriendly_card(random: Random, seed: int) -> dict[str, float]:
    """The fixed costs and the rates' proportions are those published for Alveo cards and the Ryzen AI NPU.

    The rates themselves are far lower, so that the card's own copying needs little of a processor.
    """
    h2d_mbps = random.uniform(200, 400)
    d2h_mbps = h2d_mbps * random.uniform(1.3, 1.7)
    settings = {
        "SEED": seed,
        "H2D_MBPS": h2d_mbps,
        "D2H_MBPS": d2h_mbps,
        "JOINT_MBPS": (h2d_mbps + d2h_mbps) * random.uniform(0.72, 0.82),
        "DMA_US": random.uniform(10, 25),
        "DISPATCH_US": random.uniform(12, 63),
        "QUEUED_DISPATCH_US": random.uniform(3, 8),
        "INTERRUPT_US": random.uniform(10, 50),
        "LATE_SHARE": random.uniform(0.01, 0.03),
        "LATE_US": random.uniform(110, 330),
        "JITTER": random.uniform(0.02, 0.08),
        "OUTLIER_SHARE": random.uniform(0.005, 0.02),
        "OUTLIER_US": random.uniform(300, 1000),
        "CONTENTION": random.uniform(0.04, 0.15),
        "FIRST_READY": 1,
        "NS_PER_ELEMENT": NS_PER_ELEMENT,
    }
    return {name: round(value, 4) for name, value in settings.items()}


class Generator:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = Random(seed)
        self.card = unfriendly_card(self.random, seed)
        self.cus = {name: self.pick({1: 5, 2: 3, 4: 2}) for name in ("encode", "filter", "reduce")}
        self.cus = dict(list(self.cus.items())[: self.pick({1: 4, 2: 4, 3: 2})])
        self.devices = self.pick({1: 6, 2: 1})
        self.grain = self.pick({"long": 11, "middling": 4, "tiny": 5})

    def pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def between(self, least: float, most: float) -> int:
        """Each decade is as likely as another."""
        return int(math.exp(self.random.uniform(math.log(least), math.log(most))))

    def bytes_in(self, length_ns: float, verb: str) -> int:
        mbps = self.card["H2D_MBPS" if verb == "upload" else "D2H_MBPS"]
        return max(1, round(length_ns * mbps / 1000 / 256)) * 256

    def lengths_ns(self, largest_ns: float, least_ns: float) -> dict[str, float]:
        """One part of an iteration is the largest, and the others lie anywhere below it."""
        lead = self.pick({"upload": 2, "download": 1, "run": 7, "host": 6})
        # Both directions count as the link, which would otherwise limit most programs.
        most_percent = {"upload": 50, "download": 40, "run": 95, "host": 95}
        lengths = {
            part: largest_ns * self.between(most / 8, most) / 100 for part, most in most_percent.items()
        }
        lengths[lead] = largest_ns
        if lead != "host" and self.chance(0.3):
            lengths["host"] = 0
        return {part: length if part == "host" else max(length, least_ns) for part, length in lengths.items()}

    def iteration(self, lengths_ns: dict[str, float], least_ns: float) -> Loop:
        """A loop of one. No part is cut into operations shorter than `least_ns`."""
        chained = len(self.cus) > 1 and lengths_ns["run"] > 3 * least_ns and self.chance(0.3)
        kernels = self.random.sample(list(self.cus), 2 if chained else 1)
        first = self.random.uniform(0.35, 0.65) if chained else 1
        elements = [max(1, int(lengths_ns["run"] * share / NS_PER_ELEMENT)) for share in (first, 1 - first)]
        inputs = 2 if lengths_ns["upload"] > 2 * least_ns and self.chance(0.4) else 1
        least_bytes = max(elements) * ELEMENT_BYTES
        prepared = self.random.choice([0, 1, self.random.random()])
        return Loop(
            shape="serial",
            iterations=1,
            depth=1,
            stages=tuple(zip(kernels, elements)),
            upload_bytes=(max(least_bytes, self.bytes_in(lengths_ns["upload"] / inputs, "upload")),) * inputs,
            download_bytes=max(least_bytes, self.bytes_in(lengths_ns["download"], "download")),
            prepare_ns=int(lengths_ns["host"] * prepared),
            consume_ns=int(lengths_ns["host"] * (1 - prepared)),
            sleeps=lengths_ns["host"] > 300 * US and self.chance(0.25),
        )

    def loop(self, length_ns: float) -> Loop:
        grain = self.grain if self.chance(0.9) else self.pick({"long": 1, "middling": 1, "tiny": 1})
        largest, least_ns = {
            "long": ((1.6 * MS, min(7 * MS, max(3 * MS, length_ns / 8))), 600 * US),
            "middling": ((100 * US, 1 * MS), 20 * US),
            "tiny": ((8 * US, 60 * US), 2 * US),
        }[grain]
        loop = self.iteration(self.lengths_ns(self.between(*largest), least_ns), least_ns)
        shape = self.pick(SHAPES)
        loop = replace(loop, shape=shape, depth=1 if shape == "serial" else self.random.randint(2, 4))
        if self.chance(0.55 if grain == "tiny" else 0.08) and shape not in ("feeder", "queues"):
            loop = replace(loop, upload_bytes=(), download_bytes=0)
        elif grain != "tiny" and self.chance(0.1):
            loop = replace(loop, pieces=self.random.choice([8, 16, 32]))
        elif grain != "tiny" and self.chance(0.15):
            loop = replace(loop, uneven=True)
        if shape in ("serial", "threads") and self.chance(0.15):
            loop = replace(loop, meanwhile_ns=loop.consume_ns, consume_ns=0)
        # Spinning on more threads than a small machine has processors would measure its scheduler.
        if shape in ("threads", "requests") and loop.depth > 2:
            loop = replace(loop, sleeps=True) if grain == "long" else replace(loop, depth=2)
        loop = replace(loop, pinned=self.cus[loop.stages[0][0]] > 1 and self.chance(0.25))
        iterations = max(2 * loop.depth, 4, round(length_ns / self.period_ns(loop)))
        return replace(loop, iterations=iterations if iterations < 48 else iterations // 16 * 16)

    def period_ns(self, loop: Loop) -> float:
        """Roughly, so that programs come out about as long as was meant."""
        size = UNEVEN_MEAN if loop.uneven else 1
        up = sum(
            size * each * 1000 / self.card["H2D_MBPS"] + loop.pieces * LATENCY_NS
            for each in loop.upload_bytes
        )
        down = size * loop.download_bytes * 1000 / self.card["D2H_MBPS"] + (
            LATENCY_NS if loop.download_bytes else 0
        )
        run = sum(size * elements * NS_PER_ELEMENT + LAUNCH_NS for _, elements in loop.stages)
        host = loop.prepare_ns + loop.meanwhile_ns + loop.consume_ns
        spread_run = run / min(loop.depth, self.cus[loop.stages[-1][0]] * self.devices)
        by_shape = {
            "pipelined": up + down + host,
            "batched": up + down + host + spread_run,
            "feeder": max(up + loop.prepare_ns, run + down + loop.consume_ns),
            "queues": max(up, down, host),
        }
        return max(
            by_shape.get(loop.shape, up / self.devices), spread_run, (up + down + run + host) / loop.depth
        )

    def single_pass(self, length_ns: float) -> Loop:
        lengths_ns = {**self.lengths_ns(1, 0), "host": 0}
        scale = length_ns / sum(lengths_ns.values())
        return self.iteration({part: length * scale for part, length in lengths_ns.items()}, 600 * US)

    def transfers(self, verb: str, length_ns: float) -> Transfers:
        each_ns = self.between(700 * US, 8 * MS) if self.grain == "long" else self.between(25 * US, 3 * MS)
        work_ns = int(each_ns * self.random.choice([0, 0, self.random.random()]))
        devices = self.devices if verb == "upload" else 1
        count = max(1, round(length_ns / devices / (each_ns + LATENCY_NS + work_ns)))
        return Transfers(verb, count, self.bytes_in(each_ns, verb), work_ns)

    def host_time(self, length_ns: float) -> HostTime:
        return HostTime(int(length_ns), self.chance(0.4))

    def phases(self) -> tuple[Loop | Transfers | HostTime, ...]:
        """Each has a maker and a weight, by which they share out the span."""
        plan = []
        if self.chance(0.3):
            plan.append((lambda length_ns: self.transfers("upload", length_ns), self.between(5, 120)))
        for index in range(self.pick({1: 6, 2: 3, 3: 1})):
            if index > 0 and self.chance(0.4):
                plan.append((self.host_time, self.between(5, 120)))
            plan.append((self.single_pass if self.chance(0.14) else self.loop, self.between(50, 150)))
        if self.chance(0.25):
            plan.append((lambda length_ns: self.transfers("download", length_ns), self.between(4, 60)))
        # Mostly near the lower end, as every program is run a dozen times.
        span_ns = 58 * MS * 2.9 ** (self.random.random() ** 3)
        total = sum(weight for _, weight in plan)
        return tuple(make(span_ns * weight / total) for make, weight in plan)

    def program(self) -> Program:
        phases = self.phases()
        first = next(phase for phase in phases if isinstance(phase, Loop))
        warm_up = replace(first, shape="serial", depth=1, iterations=self.random.randint(1, 2))
        return Program(
            seed=self.seed,
            cus=self.cus,
            devices=self.devices,
            wrappers=self.chance(0.25),
            before=self.host_time(self.between(100 * US, 10 * MS)),
            warm_up=warm_up if first.iterations >= 12 and self.chance(0.35) else None,
            phases=phases,
            after=self.host_time(self.between(100 * US, 10 * MS)),
            card=self.card,
        )


def generate(seed: int) -> Program:
    return Generator(seed).program()
