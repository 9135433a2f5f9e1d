"""Does the same random things to `mmio.array` and to a plain array, and fails at the first difference.

mmio_like_numpy.py CASES
"""

import copy
import operator
import pickle
import random
import sys
import warnings

import numpy
import zynq_board
from pynq import MMIO

WORDS = 24


def any_index(chance):
    def bound():
        return chance.choice([None, chance.randint(-WORDS - 2, WORDS + 2)])

    return chance.choice(
        [
            chance.randint(-WORDS - 1, WORDS),
            numpy.int64(chance.randrange(4)),
            slice(bound(), bound(), chance.choice([None, 1, 2, -1, -3])),
            slice(0, 4),
            slice(4, 0, -1),
            [0, 2, 2, 1],
            numpy.array(1),
            numpy.arange(WORDS) % 6 == 0,
            (slice(0, 4),),
            (0, 1),
            *(..., None, True, (), "field", 1.5),
        ]
    )


def any_value(chance):
    row = numpy.arange(4) * chance.randrange(9)
    return chance.choice(
        [
            *(0, 1, 7, -1, 2**32 + 5, 2**70, 2.5, float("nan"), 1j, True, "12", "text", None),
            *(numpy.uint32(3), numpy.float32(1.5), numpy.array(3), numpy.array([3]), [5], [], range(4)),
            *(
                row,
                row.reshape(1, 4),
                row.reshape(2, 2),
                row / 2,
                row.tolist(),
                [row.tolist()],
                (1, 2.5, 3, 4),
            ),
            *(numpy.arange(WORDS, dtype="u4"), numpy.ma.masked_less(numpy.arange(WORDS), 3)),
        ]
    )


USES = """
a.sum(); a.max(); a.mean(); a.std(); a.argmax(); a.any(); a.cumsum(); a.dot(a); a.nonzero(); a.clip(1, 50)
a.copy(); a.flatten(); a.astype('f4'); a.astype('u4', copy=False); a.byteswap(); a.take([1]); a.repeat(2)
a.tolist(); a.tobytes(); a.item(0); a.round(); a.argsort(); a.sort(); a.fill(3); a.put(1, 9); a.sum(axis=0)
a.view('u1'); a.view('u8'); a.view('f4'); a.view(numpy.ndarray); a.reshape(2, -1); a.ravel(); a.T; a.squeeze()
a.T.ravel(); a.flat[1:3]; a.real; a.shape; a.dtype; a.strides; a.flags.writeable; a.setflags(write=False)
len(a); list(a); list(reversed(a)); 3 in a; int(a); bool(a); hash(a); sum(a); divmod(a, 3); abs(a); -a; ~a
repr(a); str(a); f'{a}'; bytes(a); memoryview(a).format; type(a).__name__; isinstance(a, numpy.ndarray)
{a.max(): 1}; round(a.mean()); pickle.loads(pickle.dumps(a)); copy.copy(a); copy.deepcopy(a); a.no_such_thing
numpy.sum(a); numpy.median(a); numpy.unique(a); numpy.concatenate([a, a]); numpy.zeros_like(a); numpy.array(a)
numpy.where(a > 9, a, 0); numpy.split(a, 2); numpy.sqrt(a); numpy.add(a, 1, out=a); numpy.add.reduce(a)
numpy.add.at(a, [0, 0], 1); numpy.copyto(a, 5); numpy.flip(a); numpy.array_equal(a, a); numpy.asarray(a)[:]
numpy.ma.masked_less(a, 9).sum(); numpy.frombuffer(a, 'u1'); numpy.arange(200)[a % 200]; numpy.diff(a); a[a > 9]
operator.setitem(a, slice(0, 2), a[2:4]); numpy.stack((a, a)); numpy.sort(a); a @ a; numpy.modf(a)
"""
OPERATORS = "add sub mul truediv floordiv mod lshift and_ or_ xor lt eq ne iadd ior imul itruediv".split()


def any_step(chance):
    """Its text, and itself."""
    index, value, name = any_index(chance), any_value(chance), chance.choice(OPERATORS)
    use = chance.choice(USES.strip().replace("\n", "; ").split("; "))
    return chance.choice(
        [
            (f"a[{index!r}]", lambda a: a[index]),
            (f"a[{index!r}] = {value!r}", lambda a: operator.setitem(a, index, value)),
            (f"{name}(a, {value!r})", lambda a: getattr(operator, name)(a, value)),
            (f"{name}({value!r}, a)", lambda a: getattr(operator, name)(copy.deepcopy(value), a)),
            *2
            * [
                (
                    use,
                    lambda a: eval(
                        use, {"a": a, "numpy": numpy, "copy": copy, "pickle": pickle, "operator": operator}
                    ),
                )
            ],
        ]
    )


def described(result, memory):
    """All that a host can tell of it. A view of the registers may be of a subclass with the same name."""
    if isinstance(result, (list, tuple)):
        return type(result), [described(item, memory) for item in result]
    if isinstance(result, numpy.ndarray):
        is_view = numpy.may_share_memory(numpy.asarray(result), memory)
        kind = type(result).__name__ if is_view or result.size == 0 else type(result)
        return kind, is_view, result.dtype, result.shape, repr(result)
    return type(result), repr(result)


def outcome(step, array, memory):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            result = step(array)
        except Exception as error:
            result = type(error)
    seen = (
        described(result, memory),
        result is array,
        [str(warning.message) for warning in warned],
        memory.tolist(),
    )
    return result, seen


def main(cases):
    board = zynq_board.open_board(False)
    for case in range(cases):
        chance = random.Random(case)
        mapped = numpy.array([chance.randrange(100) for _ in range(WORDS)], "u4")
        unmapped = mapped.copy()
        board.mmap = lambda address, length, mapped=mapped: mapped[:]
        watched, plain, history = MMIO(0x40000000, 4 * WORDS).array, unmapped[:], []
        assert type(watched) is not numpy.ndarray, "it is not being recorded"
        for _ in range(6):
            text, step = any_step(chance)
            history.append(text)
            (ours, got), (numpys, wanted) = outcome(step, watched, mapped), outcome(step, plain, unmapped)
            assert got == wanted, f"after {history}:\n{got}\nin place of\n{wanted}"
            if type(numpys) is numpy.ndarray and numpy.may_share_memory(numpys, unmapped):
                watched, plain = ours, numpys


if __name__ == "__main__":
    main(int(sys.argv[1]))
