"""The real rewrite, or the changed card, for each option of `whatif` that has one plain meaning for a program."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from oracle.program import NS_PER_ELEMENT, Loop, Program, Transfers


@dataclass
class Change:
    options: str
    program: Program
    resizes: bool = False  # it changes the number of operations, and so turns on their fixed costs


def with_loops(program: Program, rewrite) -> Program:
    phases = (rewrite(phase) if isinstance(phase, Loop) else phase for phase in program.phases)
    return replace(program, phases=tuple(phases))


def is_plain(program: Program) -> bool:
    """Whether all can agree on what an iteration is, and on what keeping more of them in flight means."""
    return program.devices == 1 and all(
        loop.shape in ("serial", "pipelined") and not loop.pinned and not loop.meanwhile_ns
        for loop in program.loops()
    )


def pipelined(program: Program, depth: int, shape: str = "pipelined") -> Program:
    """Every loop is rewritten. The warm-up and single passes stay as they are."""
    return with_loops(
        program, lambda loop: replace(loop, shape=shape, depth=depth) if loop.iterations > 1 else loop
    )


def resized(loop: Loop, factor: float) -> Loop:
    """The same work in iterations that are `factor` times as large."""
    return replace(
        loop,
        iterations=round(loop.iterations / factor),
        stages=tuple((kernel, round(elements * factor)) for kernel, elements in loop.stages),
        upload_bytes=tuple(round(size * factor) for size in loop.upload_bytes),
        download_bytes=round(loop.download_bytes * factor),
        prepare_ns=round(loop.prepare_ns * factor),
        consume_ns=round(loop.consume_ns * factor),
    )


def with_cus(program: Program, kernel: str, cus: int) -> Program:
    return replace(program, cus={**program.cus, kernel: cus})


def busiest_kernel(program: Program) -> str:
    stages = [
        (kernel, elements * loop.iterations) for loop in program.loops() for kernel, elements in loop.stages
    ]
    return max(program.cus, key=lambda name: sum(work for kernel, work in stages if kernel == name))


def card_changes(program: Program, random: Random) -> Iterator[Change]:
    card, kernel = program.card, busiest_kernel(program)
    factor = random.choice([1.5, 2, 3])
    faster = {**card, f"NS_PER_ELEMENT_{kernel}": NS_PER_ELEMENT / factor}
    yield Change(f"--speedup {kernel}={factor}", replace(program, card=faster))

    if any(loop.upload_bytes for loop in program.loops()):
        mbps = random.choice([150, 800, 1200])
        # The ceiling stays the same part of the two rates' sum.
        joint_mbps = 2 * mbps * card["JOINT_MBPS"] / (card["H2D_MBPS"] + card["D2H_MBPS"])
        other_link = {**card, "H2D_MBPS": mbps, "D2H_MBPS": mbps, "JOINT_MBPS": joint_mbps}
        yield Change(f"--link-rate {mbps}MB/s", replace(program, card=other_link))

    users = [loop for loop in program.loops() if kernel in dict(loop.stages)]
    if (
        any(loop.depth > 1 for loop in users)
        and not any(loop.pinned for loop in users)
        and program.cus[kernel] < 4
    ):
        cus = 2 * program.cus[kernel]
        yield Change(f"--cus {kernel}={cus}", with_cus(program, kernel, cus))


def rewrites(program: Program, random: Random) -> Iterator[Change]:
    if not is_plain(program):
        return
    loops, kernel = program.loops(), busiest_kernel(program)
    if any(loop.iterations > 1 for loop in loops):
        depth = max(loop.depth for loop in loops) + random.randint(1, 2)
        yield Change(f"--pipeline {depth}", pipelined(program, depth))
        if program.cus[kernel] == 1:
            more = pipelined(with_cus(program, kernel, 2), depth + 1)
            yield Change(f"--pipeline {depth + 1} --cus {kernel}=2", more)

    # The others would also touch a second loop or a row of transfers, in more ways than one.
    if len(loops) > 1 or any(isinstance(phase, Transfers) and phase.count > 1 for phase in program.phases):
        return
    (loop,) = loops
    if loop.iterations == 1:
        chunks = random.choice([4, 8])
        cut = pipelined(with_loops(program, lambda loop: resized(loop, 1 / chunks)), 2)
        yield Change(f"--chunks {chunks}", cut, resizes=True)
        return
    if loop.upload_bytes and len(loop.stages) == 1:
        depth = max(3, loop.depth)
        yield Change(f"--pipeline {depth} --async-transfers", pipelined(program, depth, "queues"))
    if loop.pieces > 1 and not program.warm_up:
        joined = with_loops(program, lambda loop: replace(loop, pieces=loop.pieces // 8))
        yield Change("--batch 8", joined, resizes=True)
    elif loop.pieces == 1 and loop.iterations >= 48 and not loop.uneven:
        batch = random.choice([4, 8, 16])
        yield Change(f"--batch {batch}", with_loops(program, lambda loop: resized(loop, batch)), resizes=True)


def changes_of(program: Program) -> list[Change]:
    """Two rewrites, or else a change to the card and any one rewrite. Measuring all would take too long."""
    random = Random(program.seed)
    on_card, of_host = list(card_changes(program, random)), list(rewrites(program, random))
    random.shuffle(of_host)
    # Few programs can be batched or cut up, so those rewrites come first.
    chosen = sorted(of_host, key=lambda change: not change.resizes)[:2]
    return chosen if len(chosen) == 2 else [*chosen, random.choice(on_card)]
