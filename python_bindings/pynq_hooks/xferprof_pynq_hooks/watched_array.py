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
from typing import Any, Callable, Protocol

import numpy

# The library keeps no more of a block's values: arguments lie at its start.
_KNOWN_ELEMENTS = 128
# Whatever a subclass makes of `view`.
_view_as: Callable[[Any, Any], Any] = numpy.ndarray.view
_BINARY = "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor".split()
_OTHER_OPERATORS = "lt le eq ne gt ge neg pos abs invert contains".split()


class Observer(Protocol):
    """The registers of one core. Offsets count bytes from its first."""

    active: bool
    length: int

    def read(self, start_ns: int, offset: int, value: int) -> None: ...
    def wrote(self, start_ns: int, offset: int, value: int) -> None: ...
    def wrote_many(self, start_ns: int, offset: int, stride: int, count: int, first_values: Any) -> None: ...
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
    """What assigning `value` has put into the first elements. They stay 0 where finding out would read a register,
    run the host's code again, or repeat a warning."""
    first = numpy.zeros(min(count, _KNOWN_ELEMENTS), dtype)
    if type(value) in (list, tuple):
        head = value[: len(first)]
        if not all(isinstance(item, (int, numpy.integer)) for item in head):
            return first
        value = numpy.array([int(item) % 2**64 for item in head], "u8")
    elif isinstance(value, (int, numpy.integer)) or type(value) is float and math.isfinite(value):
        value = numpy.array(int(value) % 2**64, "u8")
    elif not isinstance(value, numpy.ndarray) or value.dtype.kind not in "biu":
        return first
    elif value.base is not None and observer.is_mapped(pointer_of(value)):
        return first
    first[:] = numpy.asarray(value).flat[: len(first)]
    return first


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

    def _offset(self: Any, position: int) -> int | None:
        """Of an element. None if this is no row of registers, or the recording has ended."""
        observer = self._observer
        if observer is None or not observer.active or self.ndim != 1 or self.dtype.kind not in "iu":
            return None
        if self._first == -1:
            self._first = pointer_of(self) - self._origin
        offset = self._first + position % len(self) * self.strides[0]
        return offset if 0 <= offset < observer.length else None

    def __getitem__(self: Any, index: Any) -> Any:
        if type(index) is not int and not isinstance(index, numpy.integer) or self.ndim != 1:
            return self._watch_if_view(plain(self)[plain(index)])
        start_ns = monotonic_ns()
        value = self._plain_class.__getitem__(self, index)
        offset = self._offset(int(index))
        for word in range((self.itemsize + 3) // 4) if offset is not None else ():
            self._observer.read(start_ns, offset + 4 * word, int(value) >> 32 * word & 0xFFFFFFFF)
        return value

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        start_ns = monotonic_ns()
        self._plain_class.__setitem__(self, index, value)
        if type(index) is int or isinstance(index, numpy.integer):
            offset = self._offset(int(index))
            if offset is None:
                return
            if not isinstance(value, (int, numpy.integer)):
                value = _first_values(value, 1, self.dtype, self._observer)[0]
            for word in range((self.itemsize + 3) // 4):
                self._observer.wrote(start_ns, offset + 4 * word, int(value) >> 32 * word & 0xFFFFFFFF)
        elif (type(index) is slice or index is Ellipsis) and self.ndim == 1:
            positions = range(len(self))[slice(None) if index is Ellipsis else index]
            offset = self._offset(positions[0]) if positions else None
            if offset is not None:
                first = _first_values(value, len(positions), self.dtype, self._observer)
                stride = positions.step * self.strides[0] if len(positions) > 1 else 0
                self._observer.wrote_many(start_ns, offset, stride, len(positions), first)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _on_plain(getattr(ufunc, method), *inputs, **options)

    def __array_function__(self: Any, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        # Not `function` itself, which would come back here for an array in a container of another kind.
        def implementation(*plain_arguments: Any, **plain_options: Any) -> Any:
            plain_types = tuple(getattr(kind, "_plain_class", kind) for kind in types)
            return plain(self).__array_function__(function, plain_types, plain_arguments, plain_options)

        return _on_plain(implementation, *arguments, **options)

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


def _forwarded(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: _on_plain(function, *arguments, **options)


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: _on_plain(function, other, self)


@functools.lru_cache(maxsize=None)
def _watched_class(base: Any) -> Any:
    public = {name for name in dir(numpy.ndarray) if name[0] != "_" and callable(getattr(base, name))}
    # The first two change the very array that they are called on.
    methods = public - {"setflags", "resize", "view"} | {"__iter__", "__reduce__", "__reduce_ex__"}
    functions: dict[str, Any] = {name: getattr(base, name) for name in methods}
    # Through the operators, so that Python still gives the other operand's class its turn.
    for name in [*_BINARY, *(f"i{name}" for name in _BINARY), *_OTHER_OPERATORS]:
        functions[f"__{name}__"] = getattr(operator, f"__{name}__")
    functions.update(__repr__=repr, __str__=str, __copy__=copy.copy, __deepcopy__=base.__deepcopy__)
    members: dict[str, Any] = {name: _forwarded(function) for name, function in functions.items()}
    members.update({f"__r{name}__": _reflected(functions[f"__{name}__"]) for name in _BINARY})
    members.update(
        _plain_class=base, __slots__=("_observer", "_origin", "_first"), __module__=base.__module__
    )
    return type(base.__name__, (_Watched, base), members)
