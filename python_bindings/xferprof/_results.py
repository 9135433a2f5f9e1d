"""What a trace's methods return. Each shows itself as the command line would print it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Dict


class Text(str):
    """A string that a notebook or a prompt shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


class Figures(Dict[str, Any]):
    """A JSON object whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Prediction(Figures):
    """The keys of `xferprof whatif --format json`."""

    def __init__(self, figures: dict[str, Any], text: str) -> None:
        super().__init__(figures, trust=Trust(figures["trust"]))
        self.text = text

    def __repr__(self) -> str:
        return self.text


class Trust(Figures):
    """`whole`, and the `doubts`, each with its `kind`, its `message` and its figures."""

    def __repr__(self) -> str:
        return " ".join(doubt["message"] for doubt in self["doubts"]) or "The whole of a run that ended well."


@dataclass(frozen=True, repr=False)
class Check:
    """True if every requirement held."""

    passed: bool
    text: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text
