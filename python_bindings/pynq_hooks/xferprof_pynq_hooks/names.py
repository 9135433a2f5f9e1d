"""Finds the names by which a program knows its buffers. It runs none of the program's code."""

from __future__ import annotations

import collections
import dis
import functools
import types
from typing import Any, Callable, Iterator, Mapping

# So that a notebook's namespace, whatever it holds, is searched in a few milliseconds.
_MOST_VALUES, _MOST_MEMBERS, _DEEPEST = 4000, 64, 3
_VARIABLES = ("FAST", "NAME", "GLOBAL", "DEREF")
_NOT_SEARCHED = (types.ModuleType, types.FunctionType, type)
_FOREIGN_PACKAGES = {"IPython", "ipykernel", "matplotlib", "pandas", "pynq", "xferprof"}


def _variables_of(step: dis.Instruction, verb: str) -> list[str]:
    """From Python 3.13 on, one instruction may name two."""
    if not step.opname.startswith(tuple(f"{verb}_{kind}" for kind in _VARIABLES)):
        return []
    return list(step.argval) if isinstance(step.argval, tuple) else [step.argval]


@functools.lru_cache(maxsize=1024)
def _target_of(code: types.CodeType, position: int) -> tuple[tuple[str, Any], ...] | None:
    """Where the call at this position stores its result. It is empty if the result is returned.

    Each part is a "variable", an "attribute", a "key", or a "key in" a variable.
    """
    stack: list[tuple[tuple[str, Any], ...]] = []
    for step in dis.get_instructions(code):
        if step.offset <= position or step.opname in ("EXTENDED_ARG", "CALL", "DUP_TOP", "COPY"):
            continue
        if not stack and (stored := _variables_of(step, "STORE")):
            return (("variable", stored[0]),)
        if loaded := _variables_of(step, "LOAD"):
            stack += [(("variable", name),) for name in loaded]
        elif step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            stack.append((("key", step.argval),))
        elif step.opname in ("LOAD_ATTR", "STORE_ATTR") and stack:
            stack[-1] += (("attribute", step.argval),)
        elif (
            (step.opname.endswith("_SUBSCR") or step.argrepr == "[]")
            and len(stack) > 1
            and len(stack[-1]) == 1
        ):
            ((kind, key),) = stack.pop()
            stack[-1] += (("key" if kind == "key" else "key in", key),)
        else:
            return () if step.opname == "RETURN_VALUE" and not stack else None
        if step.opname.startswith("STORE_"):
            return stack[0] if len(stack) == 1 else None
    return None


def _spelt(target: tuple[tuple[str, Any], ...], frame: types.FrameType) -> str:
    name = ""
    for kind, part in target:
        if kind == "key in":
            value = frame.f_locals.get(part, frame.f_globals.get(part))
            name += f"[{value!r}]" if type(value) in (int, str) else f"[{part}]"
        else:
            name += {"variable": part, "attribute": f".{part}", "key": f"[{part!r}]"}[kind]
    return name


def assigned_name(frame: types.FrameType | None) -> str | None:
    """What the call that this frame is making will be assigned to, there or by whoever it is returned to."""
    while frame is not None:
        is_ours = str(frame.f_globals.get("__name__")).partition(".")[0] in ("pynq", __package__)
        target = () if is_ours else _target_of(frame.f_code, frame.f_lasti)
        if target != ():
            return _spelt(target, frame) if target else None
        frame = frame.f_back
    return None


def _members(name: str, value: Any) -> list[tuple[str, Any]]:
    kind = type(value)
    if kind in (list, tuple) and len(value) <= _MOST_MEMBERS:
        return [(f"{name}[{index}]", item) for index, item in enumerate(value)]
    if issubclass(kind, dict) and dict.__len__(value) <= _MOST_MEMBERS:
        return [
            (f"{name}[{key!r}]", item) for key, item in list(dict.items(value)) if type(key) in (int, str)
        ]
    if issubclass(kind, _NOT_SEARCHED) or not kind.__dictoffset__:
        return []
    if str(kind.__module__).partition(".")[0] in _FOREIGN_PACKAGES:
        return []
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return []
    return [(f"{name}.{key}", item) for key, item in list(attributes.items())]


def named_values(namespace: Mapping[str, Any], is_wanted: Callable[[Any], bool]) -> Iterator[tuple[str, Any]]:
    """Those in variables, and in their attributes, lists and dictionaries; the shortest way to each comes first."""
    queue = collections.deque(
        (str(name), value, 0) for name, value in list(namespace.items()) if not str(name).startswith("_")
    )
    budget = _MOST_VALUES
    while queue:
        name, value, depth = queue.popleft()
        if is_wanted(value):
            yield name, value
        elif depth < _DEEPEST and budget > 0:
            members = _members(name, value)
            budget -= len(members)
            queue.extend((*member, depth + 1) for member in members)
