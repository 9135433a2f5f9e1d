"""What a trace's methods return. Each shows itself as the command line would print it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Dict


class Text(str):
    """A string that a notebook or a prompt shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


class Prediction(Dict[str, Any]):
    """The keys of `xferprof whatif --format json`, which are attributes too."""

    def __init__(self, figures: dict[str, Any], text: str) -> None:
        super().__init__(figures)
        self.text = text

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Check:
    """True if every requirement held."""

    passed: bool
    text: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text
