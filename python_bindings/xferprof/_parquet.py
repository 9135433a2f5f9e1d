"""Writes a trace's views as Parquet, for questions over many traces."""

from __future__ import annotations

import os
from typing import Any

from . import _core

BATCH_ROWS = 100_000
REALS = {"hidden_fraction", "hidden_fraction_min", "hidden_fraction_max", "overlap_efficiency"}
INTEGERS = {
    "id",
    "arg_index",
    "bursts",
    "bytes",
    "computing",
    "count",
    "cycles",
    "depth",
    "downloading",
    "exit_status",
    "implicit",
    "iterations",
    "line",
    "number",
    "peak_bytes_per_second",
    "pid",
    "position",
    "rank",
    "result",
    "shared_memory",
    "uploading",
}


def _type_of(column: str, pyarrow: Any) -> Any:
    """By its name, so that a column that is all NULL in one trace has the type that it has in others."""
    if column in INTEGERS or column.endswith(("_id", "_ns", "_bytes")):
        return pyarrow.int64()
    return pyarrow.float64() if column in REALS else pyarrow.string()


def _write_view(trace: _core.Trace, view: str, path: bytes) -> None:
    import pyarrow
    import pyarrow.parquet

    columns = trace.query(f"select * from {view} limit 0", [], {}, 0, len, {})
    schema = pyarrow.schema([(column, _type_of(column, pyarrow)) for column in columns])
    with open(path, "wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:

        def write(rows: list[tuple[Any, ...]]) -> None:
            if rows:
                writer.write_table(pyarrow.table(list(map(list, zip(*rows))), schema=schema))

        trace.query(f"select * from {view}", [], {}, BATCH_ROWS, write, {})


def export(trace: _core.Trace, folder: str, force: bool) -> None:
    try:
        import pyarrow  # noqa: F401
    except ImportError as error:
        raise _core.Error(f"writing Parquet needs pyarrow (pip install pyarrow): {error}") from None
    if os.path.lexists(folder) and not force:
        raise _core.Error(f"{folder} exists: force=True replaces the files in it")
    shared = trace.redacted()
    try:
        _core.write_parquet_folder(
            os.fsencode(folder), force, lambda view, path: _write_view(shared, view, path)
        )
    except OSError as error:
        raise _core.Error(f"cannot write {folder}: {error.strerror or error}") from None
