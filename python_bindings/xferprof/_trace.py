"""A trace, and the questions that can be asked of it."""

from __future__ import annotations

import json
import os
from collections import namedtuple
from typing import Any, Mapping, Sequence, Union

from . import _core, _parquet, _plot
from ._results import Check, Diff, Prediction, Text, Trust, folded, framed

PathLike = Union[str, "os.PathLike[str]"]
Time = Union[str, int, None]


def _words(value: object, unit: str = "") -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value}{unit}"


def _table(columns: list[str], rows: list[tuple[Any, ...]]) -> Any:
    try:
        import pandas
    except ImportError:
        row_type = namedtuple("Row", columns, rename=True)  # type: ignore[misc]
        return [row_type(*row) for row in rows]
    frame = pandas.DataFrame.from_records(rows, columns=columns)
    for index, dtype in enumerate(frame.dtypes):
        # A NULL would turn a column of integers into floats.
        if (
            dtype.kind == "f"
            and not any(isinstance(row[index], float) for row in rows)
            and columns.count(columns[index]) == 1
        ):
            frame[columns[index]] = pandas.array([row[index] for row in rows], dtype="Int64")
    return frame


class Trace:
    """A recorded trace, or the part of it that was selected. `xferprof.open` makes one.

    Each view of the schema is an attribute, as in `trace.transfers`: a pandas frame, or without pandas a list of
    named tuples. In a notebook a trace shows as its report and its timeline.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        start: Time = None,
        end: Time = None,
        last: Time = None,
        range: str | None = None,
        device: int | str | None = None,
        phase: int | None = None,
        skip: str | Sequence[str] = (),
        link_rate: str | float | None = None,
        link_from: PathLike | None = None,
        scale: float | None = None,
        smaller: PathLike | None = None,
        board: PathLike | None = None,
        calibration: PathLike | None = None,
    ) -> None:
        self.path = os.path.abspath(path)
        self._name = os.fsencode(os.path.basename(self.path))
        selection = _core.Selection(
            start=_words(start, "ns"),
            end=_words(end, "ns"),
            last=_words(last, "ns"),
            range=_words(range),
            device=_words(device),
            phase=_words(phase),
            skip=[skip] if isinstance(skip, str) else list(skip),
            calibration=os.fsencode(calibration or ""),
        )
        target = _core.Target(
            scale=_words(scale),
            smaller=os.fsencode(smaller or ""),
            board=os.fsencode(board or ""),
            link_rate=_words(link_rate, "B/s"),
            link_from=os.fsencode(link_from or ""),
        )
        self._core = _core.Trace(os.fsencode(path), selection, target)
        self._part: dict[str, Any] = dict(
            start=start, end=end, last=last, range=range, device=device, phase=phase
        )

    def _other(self, given: Trace | PathLike) -> Trace:
        """Of a path, the same part is selected as of this trace."""
        return given if isinstance(given, Trace) else Trace(given, **self._part)

    def _rows(
        self,
        sql: str,
        parameters: Sequence[Any] | Mapping[str, Any] = (),
        others: Mapping[str, Trace | PathLike] | None = None,
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        rows: list[tuple[Any, ...]] = []
        positional, named = (
            ([], dict(parameters)) if isinstance(parameters, Mapping) else (list(parameters), {})
        )
        traces = {name: self._other(other)._core for name, other in (others or {}).items()}
        return self._core.query(sql, positional, named, 0, rows.extend, traces), rows

    def query(
        self,
        sql: str | None = None,
        parameters: Sequence[Any] | Mapping[str, Any] = (),
        *,
        named: str | None = None,
        with_: Mapping[str, Trace | PathLike] | None = None,
    ) -> Any:
        """Runs SQL that only reads, or one of the queries that `xferprof query --list` names.

        With `with_={"before": "before.db"}`, that trace's views are `before.transfers` and so on.
        """
        if (sql is None) == (named is None):
            raise TypeError("give either SQL or the name of a query")
        return _table(*self._rows(_core.named_query(str(named)) if sql is None else sql, parameters, with_))

    def __getattr__(self, name: str) -> Any:
        if name not in _core.views():
            raise AttributeError(f"a trace has no attribute or view called {name!r}")
        return self.query(f"select * from {name}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_core.views()]

    def report(self, format: str = "text") -> Text:
        """The verdict, the figures and the findings, as "text", "markdown" or "json"."""
        return Text(self._core.report(format))

    def summary(self) -> dict[str, Any]:
        """All of the report, with the keys of its JSON form."""
        return dict(json.loads(self._core.report("json")))

    @property
    def trust(self) -> Trust:
        """Whether this is the whole of a real run that ended well, and if not, why."""
        return Trust(json.loads(self._core.trust()))

    def whatif(
        self, *, output: PathLike | None = None, force: bool = False, phase: int | None = None, **changes: Any
    ) -> Prediction:
        """Predicts what changes would gain, as `xferprof whatif` does, in one `phase` or in all.

        `output` gets the predicted schedule. The changes, of which those for a kernel take a dictionary:
        """
        options = []
        for name, value in changes.items():
            if name not in _core.change_options():
                raise TypeError(
                    f"whatif() has no argument {name!r}: it has {', '.join(_core.change_options())}"
                )
            if isinstance(value, Mapping):
                options += [(name, f"{kernel}={each}") for kernel, each in value.items()]
            elif value is not None and value is not False:
                options.append(
                    (name, "" if value is True else _words(value, "B/s" if name.endswith("_rate") else ""))
                )
        text, figures = self._core.predict(options, _words(phase), os.fsencode(output or ""), force)
        prediction = Prediction(json.loads(figures), text)
        if prediction["predicted_ns"] is not None:
            prediction._draw = lambda: (
                framed(self._core.prediction_page(self._name, options, _words(phase)))
                + folded("The prediction", text, shown=True)
            )
        return prediction

    def buffer(self, name: int | str, format: str = "text") -> Text:
        """The life of one buffer, given by name or id."""
        return Text(self._core.buffer(str(name), format))

    def diff(self, after: Trace | PathLike, format: str = "text") -> Diff:
        """What changed from this trace to another. A notebook draws the two on one axis.

        For the other to be projected too, pass it opened with its own `scale` or `board`.
        """
        other = self._other(after)
        diff = Diff(self._core.diff(other._core, format))
        if format == "text":
            diff._draw = lambda: (
                framed(self._core.page(self._name, True, False, other._core, other._name))
                + folded("The difference", diff)
            )
        return diff

    def check(
        self,
        *requirements: str,
        baseline: Trace | PathLike | None = None,
        max_regression: str | float | None = None,
    ) -> Check:
        """Whether requirements such as "overlap_efficiency>=0.8" hold, and nothing is worse than in `baseline`.

        `max_regression` is by how much a time, a rate or the bytes may be worse: "5%" by default, or 0.05.
        """
        if baseline is None:
            if max_regression is not None:
                raise TypeError("max_regression needs a baseline")
            return Check(*self._core.check(requirements, None, b"", ""))
        other = self._other(baseline)
        return Check(*self._core.check(requirements, other._core, other._name, _words(max_regression)))

    def export(
        self, path: PathLike, format: str, *, time: str = "auto", waveform: PathLike = "", force: bool = False
    ) -> None:
        """Writes "html", "perfetto", "chrome" or "vcd" to a file, or "csv" or "parquet" to a folder.

        With `waveform`, a simulator's VCD, "vcd" writes a copy of that with the host's signals in it.
        """
        if waveform and format != "vcd":
            raise _core.Error(f"a waveform goes with the format vcd, not {format}")
        if format == "parquet":
            _parquet.export(self._core, os.fspath(path), force)
        elif format in ("html", "perfetto", "chrome", "vcd", "csv"):
            self._core.export(os.fsencode(path), format, time, os.fsencode(waveform), force)
        else:
            raise _core.Error(f"unknown format {format!r}: use html, perfetto, chrome, vcd, csv or parquet")

    def html(self, *, compare: Trace | PathLike | None = None, source: bool = False) -> str:
        """The viewer's self-contained page; with another trace on its axis, or the host's source files, if asked."""
        if compare is None:
            return self._core.page(self._name, False, source, None, b"")
        other = self._other(compare)
        return self._core.page(self._name, False, source, other._core, other._name)

    def plot(self, axes: Any = None) -> Any:
        """Draws the timeline with matplotlib, and returns its axes."""
        axes = _plot.timeline(lambda sql: self._rows(sql)[1], axes)
        if not self.trust.whole:
            axes.set_title(str(self.trust), loc="left", wrap=True, parse_math=False)
        return axes

    def __repr__(self) -> str:
        # A notebook saves this beside the page.
        return self._core.redacted().report("text")

    def _repr_html_(self) -> str:
        page = self._core.page(self._name, True, False, None, b"")
        return framed(page) + folded("The report", self._core.redacted().report("text"))


Trace.whatif.__doc__ = (Trace.whatif.__doc__ or "") + "".join(
    f"    {name}: {text}\n        " for name, text in _core.change_options().items()
)


def open(
    path: PathLike,
    *,
    start: Time = None,
    end: Time = None,
    last: Time = None,
    range: str | None = None,
    device: int | str | None = None,
    phase: int | None = None,
    skip: str | Sequence[str] = (),
    link_rate: str | float | None = None,
    link_from: PathLike | None = None,
    scale: float | None = None,
    smaller: PathLike | None = None,
    board: PathLike | None = None,
    calibration: PathLike | None = None,
) -> Trace:
    """Opens a trace, even one that is still being recorded.

    `start`, `end` and `last` (ns, or a text such as "1.5ms"), `range`, `device` and `phase` select a part of it.
    No place names a file or function that matches a pattern of `skip`. For hardware emulation,
    `link_rate` (such as "12GB/s") or `link_from` (a trace of a board) sets the projection's link.
    `scale` projects onto buffers so many times as large, `smaller` (the same host at a smaller size) shows what
    grows, and `board` (such as "u250") names the board. Reports, predictions, checks and pages then use these.
    `calibration` is a file of `xferprof calibrate`, which gives the device's costs.
    """
    return Trace(
        path,
        start=start,
        end=end,
        last=last,
        range=range,
        device=device,
        phase=phase,
        skip=skip,
        link_rate=link_rate,
        link_from=link_from,
        scale=scale,
        smaller=smaller,
        board=board,
        calibration=calibration,
    )
