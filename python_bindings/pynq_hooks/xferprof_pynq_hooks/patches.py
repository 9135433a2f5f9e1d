"""Changes to other packages' classes, and their undoing."""

from __future__ import annotations

import contextlib
import functools
from typing import Any, Callable, Iterator

from .library import Library, encode


class Patches(contextlib.ExitStack):  # type: ignore[type-arg,unused-ignore]
    def __init__(self, library: Library) -> None:
        super().__init__()
        self.library = library

    def wrap(self, owner: type, name: str, make: Callable[[Any], Any]) -> None:
        """Replaces a method that the class itself defines with `make(method)`."""
        stored = vars(owner).get(name)
        if stored is not None:
            original = getattr(owner, name)
            wrapper = functools.wraps(original)(make(original))
            setattr(owner, name, staticmethod(wrapper) if isinstance(stored, staticmethod) else wrapper)
            self.callback(setattr, owner, name, stored)

    def add(self, owner: type, name: str, method: Callable[..., Any]) -> None:
        """Gives a class a method that it only inherits."""
        if name not in vars(owner):
            setattr(owner, name, method)
            self.callback(delattr, owner, name)

    def after(self, owner: type, name: str, action: Callable[[Any], object]) -> None:
        """Calls `action(self)` after a method has returned."""

        def make(original: Any) -> Any:
            def wrapper(instance: Any, *arguments: Any, **options: Any) -> Any:
                result = original(instance, *arguments, **options)
                with self.harmless():
                    action(instance)
                return result

            return wrapper

        self.wrap(owner, name, make)

    @contextlib.contextmanager
    def harmless(self) -> Iterator[None]:
        """A failure of ours becomes a diagnostic. The host must not see it."""
        try:
            yield
        except Exception as error:
            self.library.note(b"python_hooks", encode(f"something of PYNQ's may be missing: {error!r}"))
