"""Writes a trace's views as Parquet, for questions over many traces."""

from __future__ import annotations

import os
import tempfile
from typing import Any

from . import _core

BATCH_ROWS = 100_000
REALS = {"hidden_fraction", "hidden_fraction_min", "hidden_fraction_max", "overlap_efficiency"}
INTEGERS = {
    "id",
    "arg_index",
    "bytes",
    "count",
    "exit_status",
    "implicit",
    "line",
    "pid",
    "rank",
    "result",
    "shared_memory",
}


def _type_of(column: str, pyarrow: Any) -> Any:
    """By its name, so that a column that is all NULL in one trace has the type that it has in others."""
    if column in INTEGERS or column.endswith(("_id", "_ns", "_bytes")):
        return pyarrow.int64()
    return pyarrow.float64() if column in REALS else pyarrow.string()


def _write_view(trace: _core.Trace, view: str, path: str) -> None:
    import pyarrow
    import pyarrow.parquet

    columns = trace.query(f"select * from {view} limit 0", [], {}, 0, len)
    schema = pyarrow.schema([(column, _type_of(column, pyarrow)) for column in columns])
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:

        def write(rows: list[tuple[Any, ...]]) -> None:
            if rows:
                writer.write_table(pyarrow.table(list(map(list, zip(*rows))), schema=schema))

        trace.query(f"select * from {view}", [], {}, BATCH_ROWS, write)


def export(trace: _core.Trace, folder: str, force: bool) -> None:
    try:
        import pyarrow  # noqa: F401
    except ImportError as error:
        raise _core.Error(f"writing Parquet needs pyarrow (pip install pyarrow): {error}") from None
    if os.path.lexists(folder) and not force:
        raise _core.Error(f"{folder} exists: force=True replaces the files in it")
    parent = os.path.dirname(os.path.abspath(folder))
    if not os.access(parent, os.W_OK | os.X_OK) or os.path.isfile(folder):
        raise _core.Error(
            f"cannot write {folder}: it must be a folder, in one that exists and can be written"
        )
    with tempfile.TemporaryDirectory(prefix=".xferprof-", dir=parent) as staging:
        for view in _core.views():
            _write_view(trace, view, os.path.join(staging, f"{view}.parquet"))
        os.makedirs(folder, exist_ok=True)
        for name in os.listdir(staging):
            os.replace(os.path.join(staging, name), os.path.join(folder, name))
