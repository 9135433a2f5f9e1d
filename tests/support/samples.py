"""Made-up traces from tests/synthetic, and the command line to run on them."""

from __future__ import annotations

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any

BUILD = Path(__file__).parents[2] / "build"


def sample(name: str, folder: Path) -> Path:
    path = folder / f"{name}.db"
    subprocess.run([BUILD / "tests/synthetic/sample_trace", path, name], check=True)
    return path


def synthetic(operations: int, folder: Path, shape: str = "pipelined") -> Path:
    path = folder / f"{shape}-{operations}.db"
    subprocess.run([BUILD / "tests/synthetic/synthetic_trace", path, str(operations), shape], check=True)
    return path


def command(*words: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    arguments = [str(word) for word in (BUILD / "bin/xferprof", *words)]
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    return result


def rows(trace: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(trace)) as database:
        return database.execute(sql).fetchall()
