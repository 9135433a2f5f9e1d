"""A view of mapped registers that reports what is indexed, and is a plain numpy array in every other respect.

Numpy hands a subclass on to whatever is computed from it, so that a sum would be a 0-d array of that class. Each
operation is therefore done on a plain view, and only a result that is still a view of the registers is watched again.
"""

from __future__ import annotations

import copy
import functools
import math
import operator
from time import monotonic_ns
from typing import Any, Callable, Protocol, Sequence

import numpy

# The library keeps no more of a block's values: arguments lie at its start.
_KNOWN_ELEMENTS = 128
# To work out where an arbitrary index points costs time in proportion to the array. A block of registers is no larger.
_MOST_LOCATED_ELEMENTS = 0x10000
# Whatever a subclass makes of `view`.
_view_as: Callable[[Any, Any], Any] = numpy.ndarray.view
_BINARY = "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor".split()
# These copy all of an array. Numpy calls no hook for numpy.array() or for an assignment from one.
_READING_METHODS = {"copy", "astype", "flatten", "tobytes", "tolist"}
_OTHER_OPERATORS = "lt le eq ne gt ge neg pos abs invert contains".split()


class Observer(Protocol):
    """The registers of one core. Offsets count bytes from its first."""

    active: bool
    length: int

    def read(self, start_ns: int, offset: int, value: int) -> None: ...
    def wrote(self, start_ns: int, offset: int, value: int) -> None: ...
    def wrote_many(
        self,
        start_ns: int,
        offset: int,
        stride: int,
        count: int,
        item_bytes: int,
        first_values: Sequence[int],
    ) -> None: ...
    def wrote_each(
        self, start_ns: int, offsets: Sequence[int], item_bytes: int, values: Sequence[int]
    ) -> None: ...
    def read_many(self, start_ns: int, offset: int, count: int, item_bytes: int) -> None: ...
    def is_mapped(self, pointer: int) -> bool:
        """Whether this is the address of any core's register."""


def pointer_of(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def observer_of(array: Any) -> Any:
    """None unless the array is watched."""
    return array._observer if isinstance(array, _Watched) else None


def watch(array: Any, observer: Observer, origin: int) -> Any:
    """`origin` is the pointer at which the observer's offset 0 would lie."""
    array = plain(array)
    plain_class: Any = type(array)
    watched = _view_as(array, _watched_class(plain_class))
    watched._observer, watched._origin = observer, origin
    return watched


def plain(value: Any) -> Any:
    return _view_as(value, value._plain_class) if isinstance(value, _Watched) else value


def _plain_throughout(value: Any, exchanged: list[tuple[Any, Any]]) -> Any:
    """Also within lists and tuples, as in numpy.concatenate([a, b]). It notes what stands in for what."""
    if isinstance(value, _Watched):
        exchanged.append((plain(value), value))
        return exchanged[-1][0]
    if type(value) in (list, tuple) and not set(map(type, value)) <= {int, float}:
        return type(value)(_plain_throughout(item, exchanged) for item in value)
    return value


def _on_plain(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    exchanged: list[tuple[Any, Any]] = []
    result = function(
        *[_plain_throughout(value, exchanged) for value in arguments],
        **{name: _plain_throughout(value, exchanged) for name, value in options.items()},
    )
    for stand_in, watched in exchanged:
        if result is stand_in:  # as of `out=` and `+=`
            return watched
    return exchanged[0][1]._watch_if_view(result) if exchanged else result


def _first_values(value: Any, count: int, dtype: Any, observer: Observer) -> Any:
    """What assigning `value` has put into the first elements. It is empty where finding out would read a register,
    run the host's code again, or repeat a warning."""
    first = numpy.zeros(min(count, _KNOWN_ELEMENTS), dtype)
    if dtype.kind not in "iu":
        return first[:0]
    if type(value) in (list, tuple):
        head = value[: len(first)]
        if not all(isinstance(item, (int, numpy.integer)) for item in head):
            return first[:0]
        value = numpy.array([int(item) % 2**64 for item in head], "u8")
    elif isinstance(value, (int, numpy.integer)) or type(value) is float and math.isfinite(value):
        value = numpy.array(int(value) % 2**64, "u8")
    elif not isinstance(value, numpy.ndarray) or value.dtype.kind not in "biu":
        return first[:0]
    elif value.base is not None and observer.is_mapped(pointer_of(value)):
        return first[:0]
    first[:] = numpy.asarray(value).flat[: len(first)]
    return first


def _is_same_view(one: Any, other: Any) -> bool:
    return isinstance(other, _Watched) and one.__array_interface__ == plain(other).__array_interface__


class _Watched:
    """Mixed into the class of the array that PYNQ mapped."""

    __slots__ = ()
    _plain_class: Any
    _observer: Observer | None
    _origin: int
    _first: int  # the offset of its first element; -1 until it is needed

    def __array_finalize__(self: Any, parent: Any) -> None:
        finalize = getattr(self._plain_class, "__array_finalize__", None)
        if finalize is not None:
            finalize(self, parent)
        self._observer = observer_of(parent)
        self._origin, self._first = parent._origin if self._observer else 0, -1

    def _watch_if_view(self: Any, result: Any) -> Any:
        observer = self._observer
        if type(result) is not self._plain_class or result.base is None or not (observer and observer.active):
            return result
        is_view = result.ndim > 0 and 0 <= pointer_of(result) - self._origin < observer.length
        return watch(result, observer, self._origin) if is_view else result

    def _start(self: Any) -> int | None:
        """The offset of its first element. None if this is no view of registers, or the recording has ended."""
        observer = self._observer
        if observer is None or not observer.active or self.size == 0:
            return None
        if self._first == -1:
            self._first = pointer_of(self) - self._origin
        return int(self._first) if 0 <= self._first < observer.length else None

    def _offsets(self: Any, index: Any) -> Any:
        """Of the elements that any index selects, in its shape. It touches no register."""
        steps = numpy.indices(self.shape, sparse=True) if self.size <= _MOST_LOCATED_ELEMENTS else ()
        offsets = numpy.broadcast_to(self._first, self.shape)[index]
        for positions, stride in zip(steps, self.strides):
            offsets = offsets + numpy.broadcast_to(positions * stride, self.shape)[index]
        return numpy.asarray(offsets)

    def _report_read(self: Any, start_ns: int, count: int) -> None:
        if count and (start := self._start()) is not None:
            self._observer.read_many(start_ns, start, count, self.itemsize)

    def _report_write(self: Any, start_ns: int, index: Any, value: Any) -> None:
        """`value` is None if it is not known."""
        start = self._start()
        if start is None:
            return
        if type(index) is int and self.ndim == 1:
            index = slice(index, index + 1 or None)
        if (type(index) is slice or index is Ellipsis) and self.ndim == 1:
            positions = range(len(self))[slice(None) if index is Ellipsis else index]
            if positions:
                first = _first_values(value, len(positions), self.dtype, self._observer)
                offset, stride = start + positions[0] * self.strides[0], positions.step * self.strides[0]
                self._observer.wrote_many(start_ns, offset, stride, len(positions), self.itemsize, first)
            return
        offsets = self._offsets(plain(index))
        if offsets.size > _KNOWN_ELEMENTS or (offsets.size and self.size > _MOST_LOCATED_ELEMENTS):
            self._observer.wrote_many(
                start_ns, int(offsets.min()), self.itemsize, offsets.size, self.itemsize, ()
            )
        elif offsets.size:
            # Other shapes are broadcast.
            is_in_order = (
                numpy.size(value) in (1, offsets.size)
                if isinstance(value, numpy.ndarray)
                else offsets.ndim <= 1
            )
            first = _first_values(value if is_in_order else None, offsets.size, self.dtype, self._observer)
            self._observer.wrote_each(start_ns, offsets.ravel().tolist(), self.itemsize, first)

    def __getitem__(self: Any, index: Any) -> Any:
        start_ns = monotonic_ns()
        if type(index) is not int and not isinstance(index, numpy.integer) or self.ndim != 1:
            result = self._watch_if_view(plain(self)[plain(index)])
            if type(index) is not slice and not isinstance(result, _Watched):
                self._report_read(start_ns, numpy.size(result))
            return result
        value = self._plain_class.__getitem__(self, index)
        start = self._start()
        if start is not None and self.dtype.kind in "iu":
            offset = start + int(index) % len(self) * self.strides[0]
            for word in range((self.itemsize + 3) // 4):
                self._observer.read(start_ns, offset + 4 * word, int(value) >> 32 * word & 0xFFFFFFFF)
        else:
            self._report_read(start_ns, 1)
        return value

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        start_ns = monotonic_ns()
        self._plain_class.__setitem__(self, index, value)
        if type(index) is int and type(value) is int and self.ndim == 1 and self.dtype == numpy.uint32:
            if (start := self._start()) is not None:
                self._observer.wrote(
                    start_ns, start + index % len(self) * self.strides[0], value & 0xFFFFFFFF
                )
        elif type(index) is not slice or not isinstance(value, _Watched):
            self._report_write(start_ns, int(index) if isinstance(index, numpy.integer) else index, value)
        elif not _is_same_view(plain(self)[index], value):  # as after `a[:2] |= 1`, when numpy copies nothing
            self._report_write(start_ns, index, None)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        start_ns, function = monotonic_ns(), getattr(ufunc, method)
        outputs = options.get("out", ())
        if (
            method == "__call__"
            and len(outputs) == 1
            and "where" not in options
            and _is_few_registers(outputs[0])
        ):
            # To learn the values without reading them back, they are computed aside and then stored.
            values = numpy.empty(outputs[0].shape, outputs[0].dtype)
            _on_plain(function, *inputs, **{**options, "out": (values,)})
            for position, value in enumerate(values):
                plain(outputs[0])[position] = value
            outputs[0]._report_write(start_ns, ..., values)
            return outputs[0]
        result = _on_plain(function, *inputs, **options)
        if method == "at" and isinstance(inputs[0], _Watched):
            inputs[0]._report_write(start_ns, inputs[1], None)
        for output in outputs:
            if isinstance(output, _Watched):
                output._report_write(start_ns, ..., None)
        return result

    def __array_function__(self: Any, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        # Not `function` itself, which would come back here for an array in a container of another kind.
        def implementation(*plain_arguments: Any, **plain_options: Any) -> Any:
            plain_types = tuple(getattr(kind, "_plain_class", kind) for kind in types)
            return plain(self).__array_function__(function, plain_types, plain_arguments, plain_options)

        start_ns = monotonic_ns()
        result = _on_plain(implementation, *arguments, **options)
        first, second = (*arguments, None, None)[:2]
        if function is numpy.copyto and isinstance(first, _Watched):
            first._report_write(start_ns, ..., None if options or len(arguments) > 2 else second)
        elif function is numpy.copyto and second is self or function is numpy.copy:
            self._report_read(start_ns, self.size)
        return result

    def fill(self: Any, *arguments: Any, **options: Any) -> None:
        start_ns = monotonic_ns()
        plain(self).fill(*arguments, **options)
        self._report_write(start_ns, ..., arguments[0] if arguments else None)

    @property
    def flat(self) -> Any:
        return plain(self).flat

    @flat.setter
    def flat(self, value: Any) -> None:
        plain(self).flat = value

    def view(self, *arguments: Any, **options: Any) -> Any:
        result = plain(self).view(*arguments, **options)
        asks_for_class = any(value is type(result) for value in (*arguments, *options.values()))
        return result if asks_for_class else self._watch_if_view(result)


def _is_few_registers(array: Any) -> bool:
    is_watched = observer_of(array) is not None
    return bool(is_watched and array.ndim == 1 and array.size <= _KNOWN_ELEMENTS and array.flags.writeable)


def _reading(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        start_ns = monotonic_ns()
        result = _on_plain(function, self, *arguments, **options)
        if result is not self:
            self._report_read(start_ns, self.size)
        return result

    return method


def _forwarded(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: _on_plain(function, *arguments, **options)


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: _on_plain(function, other, self)


@functools.lru_cache(maxsize=None)
def _watched_class(base: Any) -> Any:
    public = {name for name in dir(numpy.ndarray) if name[0] != "_" and callable(getattr(base, name))}
    # The first two change the very array that they are called on.
    methods = public - {"setflags", "resize", "view", "fill"} | {"__iter__", "__reduce__", "__reduce_ex__"}
    functions: dict[str, Any] = {name: getattr(base, name) for name in methods}
    # Through the operators, so that Python still gives the other operand's class its turn.
    for name in [*_BINARY, *_OTHER_OPERATORS]:
        functions[f"__{name}__"] = getattr(operator, f"__{name}__")
    functions.update(__repr__=repr, __str__=str, __copy__=copy.copy, __deepcopy__=base.__deepcopy__)
    members: dict[str, Any] = {name: _forwarded(function) for name, function in functions.items()}
    members.update({name: _reading(functions[name]) for name in _READING_METHODS})
    members.update({f"__r{name}__": _reflected(functions[f"__{name}__"]) for name in _BINARY})
    members.update(
        _plain_class=base, __slots__=("_observer", "_origin", "_first"), __module__=base.__module__
    )
    return type(base.__name__, (_Watched, base), members)
