"""What a trace's methods return. Each shows itself as the command line would print it."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any, Callable, Dict


def framed(page: str) -> str:
    """The viewer's page for a notebook."""
    return (
        f'<iframe sandbox="allow-scripts" title="xferprof timeline" srcdoc="{html.escape(page)}" '
        'style="width:100%;height:720px;border:1px solid #8884;resize:vertical"></iframe>'
    )


def folded(title: str, text: str, shown: bool = False) -> str:
    """A text outside the frame, so that it is still there where a saved notebook's scripts may not run."""
    opening = "<details open>" if shown else "<details>"
    return f"{opening}<summary>{title} as text</summary><pre>{html.escape(text)}</pre></details>"


class Drawn:
    """A result that a notebook shows as two timelines. They are drawn only if it asks."""

    _draw: Callable[[], str] | None = None

    def _repr_html_(self) -> str | None:
        return None if self._draw is None else self._draw()

    def __getstate__(self) -> dict[str, Any]:
        # A copy cannot take the open traces with it.
        return {name: value for name, value in vars(self).items() if name != "_draw"}


class Text(str):
    """A string that a notebook or a prompt shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


class Diff(Drawn, Text):
    """What `xferprof diff` prints."""


class Figures(Dict[str, Any]):
    """A JSON object whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Prediction(Drawn, Figures):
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
