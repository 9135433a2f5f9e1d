"""A window clips bytes with time. In the sample, each upload to DDR[0] moves 4 MB in 2 ms, from 1, 11 and 21 ms."""

import csv
import json
import sys
from pathlib import Path

import pytest
from support.samples import BUILD, command, sample

sys.path.insert(0, str(BUILD / "python"))
import xferprof  # noqa: E402

WINDOW = ["--from", "1250us", "--to", "1750us"]


@pytest.fixture
def trace(tmp_path):
    return sample("awkward", tmp_path)


def query(trace, *words):
    return json.loads(command("query", trace, *words, "--format", "json").stdout)


@pytest.mark.parametrize("name", ["bandwidth", "transfer_sizes"])
def test_a_rate_is_the_same_in_any_window(trace, name):
    assert [(row["bytes"], row["gb_per_s"]) for row in query(trace, "--named", name, *WINDOW)] == [
        (1_000_000, 2)
    ]


def test_every_reader_gives_the_same_share(trace):
    command("export", trace, "--format", "csv", "-o", "csv", *WINDOW)
    assert [row["bytes"] for row in csv.DictReader(Path("csv/transfers.csv").read_text().splitlines())] == [
        "1000000"
    ]
    command("export", trace, "--format", "chrome", "-o", "chrome", *WINDOW)
    events = json.loads(Path("chrome").read_text())["traceEvents"]
    assert [event["args"]["bytes"] for event in events if event["name"] == "upload"] == [1_000_000]
    life = json.loads(command("buffer", trace, 1, "--format", "json", *WINDOW).stdout)
    assert [(event["bytes"], event["end_ns"] - event["start_ns"]) for event in life["events"]] == [
        (1_000_000, 500_000)
    ]
    assert list(xferprof.open(trace, start="1250us", end="1750us").transfers.bytes) == [1_000_000]


def test_a_trace_that_is_given_by_its_path_gets_the_same_window(trace):
    part = xferprof.open(trace, start="1250us", end="1750us")
    assert list(part.query("select bytes from o.transfers", with_={"o": trace}).bytes) == [1_000_000]


def test_buffers_count_only_what_the_window_holds(trace):
    busiest = query(trace, "--named", "buffers", "--to", "10ms")[0]
    assert (busiest["moved_bytes"], busiest["runs"]) == (4_000_000, 1)
    # The one buffer whose allocation is known has 1 MB, and is freed at 29 ms.
    for start, peaks in [("28ms", [1_000_000]), ("30ms", [])]:
        assert [row["peak_bytes"] for row in query(trace, "--named", "peak_memory", "--from", start)] == peaks


def test_a_projection_in_csv_has_its_names(tmp_path):
    command("export", sample("emulated", tmp_path), "--format", "csv", "--time", "projected", "-o", "csv")
    assert {row["cu"] for row in csv.DictReader(Path("csv/runs.csv").read_text().splitlines())} == {"vadd_1"}
