"""The code that findings show is complete, fits a report, and gives right results when it runs."""

from __future__ import annotations

import re
import subprocess
import textwrap
import time
from pathlib import Path

import pytest
from support.card import PYTHON, ROOT, card_environment, execute, host, pocl, xclbin

FOLDER = ROOT / "examples/rewrites"
EVERYWHERE = """serial_loop shallow_pipeline blocking_transfers separate_phases single_pass taking_turns
    small_transfers launch_bound unused_cus uneven_cus slow_cu allocation_in_loop setup_in_loop load_in_loop
    unused_upload unchanged_upload round_trip unwritten_download slow_polling""".split()
ONLY_THERE = {
    "xrt.cpp": ["register_traffic", "cache_syncs", "unaligned_pointer", "pageable_memory"],
    "xrt_c.c": ["register_traffic", "cache_syncs", "unaligned_pointer", "pageable_memory"],
    "opencl.c": ["in_order_queue", "unaligned_pointer", "pageable_memory"],
    "with_pynq.py": ["register_traffic", "cache_syncs"],
    "with_pyopencl.py": ["in_order_queue", "pageable_memory"],
    "with_pyxrt.py": ["cache_syncs"],
}
NOT_THERE = {"with_pyxrt.py": ["blocking_transfers"]}
# The real pyxrt needs a later XRT than the card's: tests/platforms/test_xrt_latest.py runs that one.
RUNNABLE = [name for name in ONLY_THERE if "pyxrt" not in name]
# What a report replaces with its own number.
SETTING_OF = {
    **dict.fromkeys(["serial_loop", "shallow_pipeline", "blocking_transfers"], "sets = 2"),
    **dict.fromkeys(["small_transfers", "launch_bound"], "batch = 16"),
    "single_pass": "chunks = 8",
}


def command(name: str) -> list[Path | str]:
    stem, _, suffix = name.partition(".")
    program = [PYTHON, "-B", FOLDER / name] if suffix == "py" else [host(f"rewrites_{stem}")]
    return [*program, xclbin("rewrites")]


def snippets(name: str) -> list[tuple[list[str], str]]:
    marked = r"^ *(?://|#) \[([a-z_ ]+)\]\n(.*?)^ *(?://|#) \[end\]$"
    found = re.findall(marked, (FOLDER / name).read_text(), re.MULTILINE | re.DOTALL)
    return [(kinds.split(), textwrap.dedent(code)) for kinds, code in found]


@pytest.mark.parametrize("name", ONLY_THERE)
def test_each_kind_has_one_snippet_that_fits(name: str) -> None:
    assert sorted(kind for kinds, _ in snippets(name) for kind in kinds) == sorted(
        kind for kind in EVERYWHERE + ONLY_THERE[name] if kind not in NOT_THERE.get(name, [])
    )
    for kinds, code in snippets(name):
        assert 3 <= len(code.splitlines()) <= 10, kinds
        assert [line for line in code.splitlines() if len(line) > 88] == []
        for kind in kinds:
            settings = re.findall(r"\b(?:sets|batch|chunks) = \w+", code)
            assert settings == ([SETTING_OF[kind]] if kind in SETTING_OF else []), kind


@pytest.mark.parametrize("name", RUNNABLE)
def test_every_snippet_runs_and_is_right(name: str) -> None:
    # With PyOpenCL the kernels are compiled from source, which XRT cannot do.
    runtime = {**pocl(), "PYOPENCL_NO_CACHE": 1} if "pyopencl" in name else None
    # Runs outlast the host's own steps, so a buffer that is used too early gives a wrong result.
    environment = card_environment(env=runtime, NS_PER_ELEMENT=300)
    result = execute(command(name), env=environment)
    assert result.stdout.splitlines()[-1] == f"{len(snippets(name))} rewrites are right"


@pytest.mark.parametrize("name", [name for name in RUNNABLE if "pyopencl" not in name])
def test_the_pipeline_uploads_the_second_item_while_the_first_runs(tmp_path: Path, name: str) -> None:
    """It is each program's first rewrite, and here its first run never ends."""
    log, deadline = tmp_path / "card.log", time.monotonic() + 120
    log.touch()
    with subprocess.Popen(command(name), env=card_environment(log, HANG_RUN=1)) as program:
        try:
            while log.read_text().count("h2d") < 2:
                assert program.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
        finally:
            program.kill()


@pytest.mark.parametrize("name", ["host_thread.cpp", "host_thread.py"])
def test_the_rewrites_for_any_api_fit_and_are_right(name: str) -> None:
    assert [kinds for kinds, _ in snippets(name)] == [["host_function"], ["shared_lock"]]
    for _, code in snippets(name):
        assert len(code.splitlines()) <= 10 and max(map(len, code.splitlines())) <= 88
    assert execute(command(name)).stdout == "2 rewrites are right\n"


def test_the_opencl_snippets_are_also_cpp() -> None:
    execute(["c++", "-x", "c++", "-std=c++17", "-fsyntax-only", FOLDER / "opencl.c"])
