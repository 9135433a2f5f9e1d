"""What a trace says of how its program was started, recorded and ended."""

from __future__ import annotations

from pathlib import Path

import pytest
from support.card import host, profile, run_python, xclbin


@pytest.mark.parametrize("count", [1, 3])
def test_a_run_keeps_the_count_that_it_was_started_with(tmp_path: Path, count: int) -> None:
    run = profile(tmp_path, [host("layers"), "counted", xclbin("mailbox"), f"iterations={count}"])
    assert run.column("select iterations from _runs") == [count]


def test_a_plain_run_has_no_count(tmp_path: Path) -> None:
    run = profile(tmp_path, [host("layers"), "requests", xclbin("basic"), "requests=0"])
    assert run.column("select iterations from _runs") == [None]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ([], []),
        (["--duration", "1000s"], []),
        (["--duration", "1ms"], ["--duration"]),
        (["--delay", "1ms"], ["--delay"]),
        (["--delay", "1ms", "--duration", "1ms"], ["--delay", "--duration"]),
    ],
)
def test_a_recording_of_a_part_of_the_program_says_so(
    tmp_path: Path, options: list[str], named: list[str]
) -> None:
    run = profile(tmp_path, ["sleep", "0.05"], ["--quiet", *options])
    said = run.rows("select severity, message from diagnostics where kind = 'window'")
    assert len(said) == len(named)
    for row, flag in zip(said, named):
        assert row.severity == "info" and flag in row.message


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", None),
        ("1 / 0", 1),
        ("raise KeyboardInterrupt", 130),
        ("sys.exit(3)", 3),
        ("sys.exit()", None),
    ],
)
def test_a_python_block_that_fails_has_an_exit_status(
    tmp_path: Path, ending: str, status: int | None
) -> None:
    script = f"""
        import contextlib, sys, xferprof
        with contextlib.suppress(BaseException), xferprof.record("trace.db"), xferprof.range("work"):
            {ending}
        """
    assert run_python(tmp_path, script).column("select exit_status from processes") == [status]
