"""Turns a program's description into the steps of its threads, in the language of script.h."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from oracle.program import ELEMENT_BYTES, HostTime, Loop, Program, Transfers

UNEVEN_SIZES = (1, 0.25, 0.625, 0.875, 0.375, 0.75, 0.5)


@dataclass
class Slot:
    """The buffers and runs of one iteration in flight."""

    inputs: list[int]
    runs: list[int]
    output: int


class Script:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.set_up = [f"open {device}" for device in range(program.devices)]
        self.main: list[str] = []
        self.others: list[list[str]] = []
        self.objects = count()
        self.places: dict[object, int] = {}
        self.kernels: dict[tuple[int, str, int], int] = {}
        self.buffers: dict[int, tuple[int, int]] = {}  # the device and bytes of each
        self.bindings: list[str] = []
        self.weights: dict[int, int] = {}  # the buffer on each device
        self.result = 0

    def place(self, *key: object) -> int:
        return self.places.setdefault(key, len(self.places))

    def buffer(self, device: int, size_bytes: int) -> int:
        buffer = next(self.objects)
        self.buffers[buffer] = device, size_bytes
        return buffer

    def grow(self, buffer: int, size_bytes: int) -> int:
        device, before = self.buffers[buffer]
        self.buffers[buffer] = device, max(before, size_bytes)
        return buffer

    def weights_on(self, device: int, size_bytes: int) -> int:
        if device not in self.weights:
            self.weights[device] = self.buffer(device, 0)
        return self.grow(self.weights[device], size_bytes)

    def run(self, device: int, kernel: str, cu: int, *buffers: int) -> int:
        if (device, kernel, cu) not in self.kernels:
            handle = self.kernels[device, kernel, cu] = next(self.objects)
            self.set_up.append(f"kernel {handle} {device} {list(self.program.cus).index(kernel)} {cu}")
        run = next(self.objects)
        self.bindings.append(f"bind {run} {self.kernels[device, kernel, cu]} {' '.join(map(str, buffers))}")
        return run

    def spawn(self, steps: list[str]) -> int:
        self.others.append(steps)
        self.main.append(f"spawn {len(self.others)}")
        return len(self.others)

    def add_transfers(self, phase: int, row: Transfers) -> None:
        total_bytes = row.count * row.bytes_each
        if row.verb == "upload":
            buffers = [self.weights_on(device, total_bytes) for device in range(self.program.devices)]
        else:
            buffers = [self.grow(self.result, total_bytes)]
        for buffer in buffers:
            for offset in range(0, total_bytes, row.bytes_each):
                self.main.append(f"{row.verb} {self.place(phase)} {buffer} {row.bytes_each} {offset}")
                self.main += host_steps(row.work_each_ns, False)

    def text(self) -> str:
        program = self.program
        phases = [program.before, *program.phases, program.after]
        if program.warm_up:
            phases.insert(phases.index(program.loops()[0]), program.warm_up)
        for number, phase in enumerate(phases):
            if isinstance(phase, HostTime):
                self.main += host_steps(phase.length_ns, phase.sleeps)
            elif isinstance(phase, Transfers):
                self.add_transfers(number, phase)
            else:
                getattr(LoopWriter(self, number, phase), phase.shape)()
        lines = [f"design {kernel} {cus}" for kernel, cus in program.cus.items()]
        lines += ["wrappers"] * program.wrappers + ["thread", *self.set_up]
        lines += [f"alloc {buffer} {device} {size}" for buffer, (device, size) in self.buffers.items()]
        lines += [*self.bindings, *self.main, *(f"free {buffer}" for buffer in self.buffers)]
        for steps in self.others:
            lines += ["thread", *steps]
        return "\n".join(lines) + "\n"


def host_steps(length_ns: int, sleeps: bool) -> list[str]:
    return [f"{'sleep' if sleeps else 'work'} {length_ns}"] if length_ns else []


class LoopWriter:
    """It has a method for each shape, made of the parts of iteration `i`."""

    def __init__(self, script: Script, phase: int, loop: Loop) -> None:
        self.script, self.phase, self.loop, self.main = script, phase, loop, script.main
        self.all = range(loop.iterations)
        in_turn = script.program.devices * (script.program.cus[loop.stages[0][0]] if loop.pinned else 1)
        slots = loop.depth if loop.shape == "threads" else max(loop.depth, in_turn)
        self.slots = [self.new_slot(index) for index in range(min(slots, loop.iterations))]
        script.result = self.slots[0].output

    def new_slot(self, index: int) -> Slot:
        script, loop = self.script, self.loop
        turn, device = divmod(index, script.program.devices)
        least_bytes = max(elements for _, elements in loop.stages) * ELEMENT_BYTES
        inputs = [script.buffer(device, max(size, least_bytes)) for size in loop.upload_bytes]
        arguments = list(inputs)
        if len(inputs) < 2 and (device in script.weights or not inputs):
            arguments.append(script.weights_on(device, least_bytes))
        runs = []
        for stage, (kernel, _) in enumerate(loop.stages, 1):
            last = stage == len(loop.stages)
            output = script.buffer(device, max(least_bytes, loop.download_bytes if last else 0))
            cu = turn % script.program.cus[kernel] + 1 if loop.pinned else 0
            runs.append(script.run(device, kernel, cu, arguments[0], arguments[-1], output))
            arguments = [output]
        return Slot(inputs, runs, output)

    def slot(self, i: int) -> Slot:
        return self.slots[i % len(self.slots)]

    def sized(self, amount: int, i: int) -> int:
        return max(1, int(amount * UNEVEN_SIZES[i % len(UNEVEN_SIZES)])) if self.loop.uneven else amount

    def call(self, verb: str, which: int, *numbers: int) -> str:
        return f"{verb} {self.script.place(self.phase, verb, which)} {' '.join(map(str, numbers))}"

    def prepare(self, i: int) -> list[str]:
        return host_steps(self.loop.prepare_ns, self.loop.sleeps)

    def upload(self, i: int) -> list[str]:
        steps = []
        for which, (buffer, size) in enumerate(zip(self.slot(i).inputs, self.loop.upload_bytes)):
            each = self.sized(size, i) // self.loop.pieces
            steps += [self.call("upload", which, buffer, each, n * each) for n in range(self.loop.pieces)]
        return steps

    def start(self, i: int) -> list[str]:
        """Each stage but the last is waited for, as the next reads what it writes."""
        steps = []
        for stage, (run, (_, elements)) in enumerate(zip(self.slot(i).runs, self.loop.stages)):
            steps += [self.call("start", stage, run, self.sized(elements, i)), self.call("wait", stage, run)]
        return steps[:-1] + host_steps(self.loop.meanwhile_ns, self.loop.sleeps)

    def wait(self, i: int) -> list[str]:
        return [self.call("wait", len(self.loop.stages) - 1, self.slot(i).runs[-1])]

    def download(self, i: int) -> list[str]:
        size = self.loop.download_bytes
        return [self.call("download", 0, self.slot(i).output, self.sized(size, i), 0)] if size else []

    def consume(self, i: int) -> list[str]:
        return host_steps(self.loop.consume_ns, self.loop.sleeps)

    def launch(self, i: int) -> list[str]:
        return self.prepare(i) + self.upload(i) + self.start(i)

    def collect(self, i: int) -> list[str]:
        return self.wait(i) + self.download(i) + self.consume(i)

    def keep_in_flight(self, launch, collect) -> None:
        for i in range(self.loop.iterations + self.loop.depth):
            if i >= self.loop.depth:
                self.main += collect(i - self.loop.depth)
            if i < self.loop.iterations:
                self.main += launch(i)

    def beside(self, *threads) -> list[str]:
        """Starts a thread for each series of iterations' steps, and returns the steps that join them."""
        return [
            f"join {self.script.spawn([step for steps in thread for step in steps])}" for thread in threads
        ]

    def pipelined(self) -> None:
        self.keep_in_flight(self.launch, self.collect)

    serial = pipelined

    def batched(self) -> None:
        for first in self.all[:: self.loop.depth]:
            for parts in (
                (self.prepare, self.upload),
                (self.start,),
                (self.wait,),
                (self.download, self.consume),
            ):
                for i in self.all[first : first + self.loop.depth]:
                    self.main += [step for part in parts for step in part(i)]

    def threads(self) -> None:
        shares = [self.all[first :: self.loop.depth] for first in range(self.loop.depth)]
        joins = self.beside(*([self.launch(i) + self.collect(i) for i in share] for share in shares))
        self.main += joins

    def requests(self) -> None:
        joins = {}

        def begin(i: int) -> list[str]:
            joins[i] = self.beside([self.launch(i), self.collect(i)])
            return []

        self.keep_in_flight(begin, joins.pop)

    def feeder(self) -> None:
        room, ready = next(self.script.objects), next(self.script.objects)
        self.main += [f"post {room}"] * self.loop.depth
        joins = self.beside(
            [f"take {room}", *self.prepare(i), *self.upload(i), f"post {ready}"] for i in self.all
        )
        for i in self.all:
            self.main += [f"take {ready}", *self.start(i), *self.collect(i), f"post {room}"]
        self.main += joins

    def queues(self) -> None:
        prepared, started, fetched = (next(self.script.objects) for _ in range(3))
        joins = self.beside(
            ([f"take {prepared}", *self.upload(i), *self.start(i), f"post {started}"] for i in self.all),
            ([f"take {started}", *self.wait(i), *self.download(i), f"post {fetched}"] for i in self.all),
        )
        self.keep_in_flight(
            lambda i: [*self.prepare(i), f"post {prepared}"], lambda i: [f"take {fetched}", *self.consume(i)]
        )
        self.main += joins


def script_of(program: Program) -> str:
    return Script(program).text()
