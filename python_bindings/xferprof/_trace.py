"""A trace, and the questions that can be asked of it."""

from __future__ import annotations

import html
import json
import os
from collections import namedtuple
from typing import Any, Mapping, Sequence, Union

from . import _core, _parquet, _plot
from ._results import Check, Prediction, Text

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
        range: str | None = None,
        device: int | str | None = None,
        link_rate: str | float | None = None,
        link_from: PathLike | None = None,
    ) -> None:
        self.path = os.path.abspath(path)
        selection = [_words(start, "ns"), _words(end, "ns"), _words(range), _words(device)]
        self._core = _core.Trace(
            os.fsencode(path), selection, _words(link_rate, "B/s"), os.fsencode(link_from or "")
        )

    def _rows(
        self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        rows: list[tuple[Any, ...]] = []
        positional, named = (
            ([], dict(parameters)) if isinstance(parameters, Mapping) else (list(parameters), {})
        )
        return self._core.query(sql, positional, named, 0, rows.extend), rows

    def query(
        self,
        sql: str | None = None,
        parameters: Sequence[Any] | Mapping[str, Any] = (),
        *,
        named: str | None = None,
    ) -> Any:
        """Runs SQL that only reads, or one of the queries that `xferprof query --list` names."""
        if (sql is None) == (named is None):
            raise TypeError("give either SQL or the name of a query")
        return _table(*self._rows(_core.named_query(str(named)) if sql is None else sql, parameters))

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

    def whatif(
        self,
        *,
        pipeline: int | None = None,
        chunks: int | None = None,
        batch: int | None = None,
        async_transfers: bool = False,
        link_rate: str | float | None = None,
        cus: Mapping[str, int] | None = None,
        speedup: Mapping[str, float] | None = None,
        output: PathLike | None = None,
        force: bool = False,
    ) -> Prediction:
        """Predicts what a change would gain, as `xferprof whatif` does. `output` gets the predicted schedule."""
        counts = {"pipeline": pipeline, "chunks": chunks, "batch": batch}
        for name, count in counts.items():
            if count is not None and not 1 <= count <= 1_000_000:
                raise _core.Error(f"{name} must be from 1 to 1,000,000, not {count}")
        per_kernel = [
            [f"{kernel}={value}" for kernel, value in (given or {}).items()] for given in (cus, speedup)
        ]
        text, figures = self._core.predict(
            [count or 0 for count in counts.values()],
            async_transfers,
            _words(link_rate, "B/s"),
            per_kernel[0],
            per_kernel[1],
            os.fsencode(output or ""),
            force,
        )
        return Prediction(json.loads(figures), text)

    def buffer(self, name: int | str, format: str = "text") -> Text:
        """The life of one buffer, given by name or id."""
        return Text(self._core.buffer(str(name), format))

    def diff(self, after: Trace | PathLike, format: str = "text") -> Text:
        """What changed from this trace to another."""
        other = after if isinstance(after, Trace) else Trace(after)
        return Text(self._core.diff(other._core, format))

    def check(self, *requirements: str) -> Check:
        """Whether requirements such as "overlap_efficiency>=0.8" hold."""
        return Check(*self._core.check(requirements))

    def export(self, path: PathLike, format: str, *, time: str = "auto", force: bool = False) -> None:
        """Writes "html", "perfetto", "chrome" or "vcd" to a file, or "csv" or "parquet" to a folder."""
        if format == "parquet":
            _parquet.export(self._core, os.fspath(path), force)
        elif format in ("html", "perfetto", "chrome", "vcd", "csv"):
            self._core.export(os.fsencode(path), format, time, force)
        else:
            raise _core.Error(f"unknown format {format!r}: use html, perfetto, chrome, vcd, csv or parquet")

    def html(self) -> str:
        """The viewer's self-contained page."""
        return self._core.page(os.fsencode(os.path.basename(self.path)), False)

    def plot(self, axes: Any = None) -> Any:
        """Draws the timeline with matplotlib, and returns its axes."""
        return _plot.timeline(lambda sql: self._rows(sql)[1], axes)

    def __repr__(self) -> str:
        # A notebook saves this beside the page.
        return self._core.redacted().report("text")

    def _repr_html_(self) -> str:
        # The report stands outside the frame, so that it is still there where a saved notebook's scripts may not run.
        report = html.escape(repr(self))
        page = self._core.page(os.fsencode(os.path.basename(self.path)), True)
        return (
            f"<pre>{report}</pre>"
            f'<iframe sandbox="allow-scripts" title="xferprof timeline" srcdoc="{html.escape(page)}" '
            'style="width:100%;height:720px;border:1px solid #8884;resize:vertical"></iframe>'
        )


def open(
    path: PathLike,
    *,
    start: Time = None,
    end: Time = None,
    range: str | None = None,
    device: int | str | None = None,
    link_rate: str | float | None = None,
    link_from: PathLike | None = None,
) -> Trace:
    """Opens a trace, even one that is still being recorded.

    `start` and `end` (ns, or a text such as "1.5ms"), `range` and `device` select a part of it. For hardware
    emulation, `link_rate` (such as "12GB/s") or `link_from` (a trace of a board) sets the projection's link.
    """
    return Trace(
        path, start=start, end=end, range=range, device=device, link_rate=link_rate, link_from=link_from
    )
