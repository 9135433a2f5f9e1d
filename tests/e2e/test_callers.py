"""A call's site leads outwards through the user's own frames, past those of libraries."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from support.card import ROOT, Trace, host, profile, run_python, xclbin, xferprof

SOURCE = ROOT / "tests/hosts/layers.cpp"


def chains(trace: Trace, source: Path, role: str) -> Counter[str]:
    """How many calls came by each way. A frame in `source` is its line's last comment; others are left out."""
    lines = source.read_text().splitlines()
    sites = {
        row.id: row
        for row in trace.rows("select s.*, t.text from _sites s left join _texts t on t.id = file")
    }
    found: Counter[str] = Counter()
    for site in trace.column("select site from _calls join calls using (id) where role = ?", role):
        names = []
        while site is not None:
            frame = sites[site]
            assert not (frame.text or "").startswith("/usr/")
            if frame.text == str(source):
                *code, comment = lines[frame.line - 1].replace("//", "#").split("  # ")
                names += [comment] if code else []
            site = frame.outer_site
        found[" < ".join(names)] += 1
    return found


@pytest.mark.parametrize("program", ["layers", "layers_O0"])
def test_wrappers_inlined_functions_and_large_frames_lead_to_their_callers(
    tmp_path: Path, program: str
) -> None:
    run = profile(tmp_path, [host(program), "requests", xclbin("basic")])
    assert chains(run, SOURCE, "transfer") == {
        "put < stage < first < warm-up": 1,
        "put < stage < second < warm-up": 1,
        "put < stage < first < loop": 5,
        "put < stage < second < loop": 5,
    }
    assert chains(run, SOURCE, "start") == {"launch < third < warm-up": 1, "launch < third < loop": 5}
    lines = json.loads(xferprof("query", run.path, "--named", "call_sites", "--format", "json").stdout)
    assert [line["calls"] for line in lines if line["name"] == "xrt::bo::sync"] == [12]


def test_the_viewers_table_of_calls_has_one_row_for_a_line(tmp_path: Path) -> None:
    run = profile(tmp_path, [host("layers"), "requests", xclbin("basic")])
    xferprof("view", run.path, "-o", "page.html")
    rows = re.findall(r'"name":"xrt::bo::sync","site":"[^"]*","count":(\d+)', Path("page.html").read_text())
    assert rows == ["12"]


def test_a_merge_keeps_the_callers_and_has_each_site_once(tmp_path: Path) -> None:
    command = [host("layers"), "requests", xclbin("basic")]
    first, second = (profile(tmp_path, command, name=name) for name in "ab")
    xferprof("merge", first.path, second.path, "-o", "all.db")
    merged = Trace(tmp_path / "all.db")
    assert chains(merged, SOURCE, "transfer") == chains(first, SOURCE, "transfer") + chains(
        second, SOURCE, "transfer"
    )
    assert (
        merged.rows(
            "select 1 from _sites group by file, function, line, outer_site, sampled having count(*) > 1"
        )
        == []
    )


@pytest.mark.parametrize("coroutine", [0, 1])
def test_a_frame_that_shrinks_leads_no_read_beyond_the_stack(tmp_path: Path, coroutine: int) -> None:
    run = profile(tmp_path, [host("layers"), "shrinking", xclbin("basic"), f"coroutine={coroutine}"])
    assert chains(run, SOURCE, "transfer") == {"put < beneath": 3}


def test_python_lines_lead_to_their_callers(tmp_path: Path) -> None:
    script = f"""
        import contextlib, threading, pynq, xferprof
        overlay = pynq.Overlay("{xclbin("vadd_x1")}")
        a = pynq.allocate(8)
        def put():
            a.sync_to_device()  # put
        @contextlib.contextmanager
        def staged():
            put()  # staged
            yield
        def request():
            put()  # plain
            with staged():  # with
                pass
        def descend(depth):
            return descend(depth - 1) if depth else put()  # descend
        with xferprof.record("trace.db"):
            for _ in range(3):
                request()  # loop
            descend(50)
            thread = threading.Thread(target=request)
            thread.start()
            thread.join()
        """
    assert chains(run_python(tmp_path, script), tmp_path / "script.py", "transfer") == {
        "put < plain < loop": 3,
        "put < staged < with < loop": 3,
        "put < descend < descend < descend": 1,
        "put < plain": 1,
        "put < staged < with": 1,
    }
