"""The two places where a program can be run and recorded: in virtual time, and on the software card."""

from __future__ import annotations

import json
import os
import resource
import shutil
import statistics
import time
from pathlib import Path

from card.xclbins import Kernel, xclbin
from oracle.program import Program
from oracle.script import script_of
from support.card import BUILD, XFERPROF, Truth, card_environment, execute, host

RESOURCES = ("link", "compute", "launch", "host")
SPEED_UP = 2
SIMULATION = BUILD / "tests/oracle/oracle_simulation"


def design_with(cus: dict[str, int]) -> bytes:
    return xclbin([Kernel(name, "in1* in2* out* size", [0] * count) for name, count in cus.items()])


class Bench:
    """`faster` names a resource to speed up."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.written: Program | None = None

    def script(self, program: Program) -> Path:
        path = self.scratch / "script.txt"
        if program is not self.written:
            path.write_text(script_of(program))
            self.written = program
        return path

    def arguments(self, program: Program, faster: str | None) -> list[object]:
        return [self.script(program), SPEED_UP if faster == "host" else 1]

    @staticmethod
    def settings(program: Program, faster: str | None) -> dict[str, float]:
        speeds = {} if faster in (None, "host") else {f"{faster.upper()}_SPEED": SPEED_UP}
        return {**program.card, **speeds, "COUNT": program.devices}


class Simulation(Bench):
    repeats = 1
    disturbed_runs = 0

    def facts(self, program: Program, faster: str | None = None, *trace: Path) -> dict[str, int]:
        command = [SIMULATION, *self.arguments(program, faster), *trace]
        return json.loads(execute(command, env=card_environment(**self.settings(program, faster))).stdout)

    def span_ns(self, program: Program, faster: str | None = None) -> int:
        return self.facts(program, faster)["span_ns"]

    def record(self, program: Program, trace: Path) -> None:
        self.facts(program, None, trace)


class SoftwareCard(Bench):
    """Use it inside cpus_awake(), which gives `spinners`.

    The processors' time that went neither to this process and its children nor to the spinners went to something
    else on the machine. A run that lost too much in that way is repeated.

    With `real_time`, which takes privileges, hosts run at a real-time priority and the card's threads above them.
    Without it, the kernel lets two busy threads share a processor for many ms while another is idle, and spans vary by
    a third.
    """

    repeats = 3
    MOST_LOST = 0.1  # of one processor

    def __init__(self, scratch: Path, spinners: list[int], attempts: int, real_time: bool = False) -> None:
        super().__init__(scratch)
        self.priority = ["chrt", "--fifo", 1] if real_time else []
        self.spinners, self.attempts = spinners, attempts
        self.disturbed_runs = 0  # for which every attempt was

    def own_seconds(self) -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        # The id of a process's CPU clock, as clock_getcpuclockid() makes it.
        spun = sum(time.clock_gettime(~pid << 3 | 2) for pid in self.spinners)
        return time.process_time() + children.ru_utime + children.ru_stime + spun

    def run(self, program: Program, faster: str | None, prefix: list[object]) -> int:
        design, log = self.scratch / "design.xclbin", self.scratch / "card.log"
        design.write_bytes(design_with(program.cus))
        command = [*prefix, *self.priority, host("oracle_host"), *self.arguments(program, faster), design]
        environment = card_environment(log, **self.settings(program, faster))
        spans_ns = []
        for _ in range(self.attempts):
            log.unlink(missing_ok=True)
            began, own = time.monotonic(), self.own_seconds()
            execute(command, cwd=self.scratch, env=environment, timeout=120)
            lost = len(os.sched_getaffinity(0)) - (self.own_seconds() - own) / (time.monotonic() - began)
            spans_ns.append(Truth(log).span_ns())
            if lost <= self.MOST_LOST:
                return spans_ns[-1]
        self.disturbed_runs += 1
        return min(spans_ns)

    def span_ns(self, program: Program, faster: str | None = None) -> int:
        return self.run(program, faster, [])

    def record(self, program: Program, trace: Path) -> None:
        """Like every other experiment, it is repeated, and the run of the median span is kept."""
        traces = [self.scratch / f"{number}.db" for number in range(self.repeats)]
        spans_ns = [
            self.run(program, None, [XFERPROF, "run", "-q", "--force", "-o", each, "--"]) for each in traces
        ]
        shutil.move(traces[spans_ns.index(statistics.median_low(spans_ns))], trace)
