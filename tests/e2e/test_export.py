"""Each export, read back by a reader that is not ours and compared with the trace's views."""

import csv
import json
from collections import defaultdict
from decimal import Decimal

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent
from support.samples import command, rows, sample, synthetic
from support.waveforms import read_by_gtkwave

MS = 1_000_000
EVENTS = " union all ".join(
    f"select id, start_ns, end_ns from {view}" for view in ("transfers", "runs", "calls")
)


@pytest.fixture
def awkward(tmp_path):
    return sample("awkward", tmp_path)


def export(trace, kind, *options):
    path = trace.with_suffix(f".{kind}")
    command("export", trace, "--format", kind, "-o", path, "--force", *options)
    return path


def chrome_events(trace, *options):
    return json.loads(export(trace, "chrome", *options).read_text(), parse_float=Decimal)["traceEvents"]


def chrome_slices(trace, *options):
    events = [event for event in chrome_events(trace, *options) if event["ph"] == "X"]
    return [(event, int(event["ts"] * 1000), int((event["ts"] + event["dur"]) * 1000)) for event in events]


def perfetto(trace, *options):
    """Tracks by uuid, and events in order of time, as Perfetto's importer sorts them."""
    packets = Trace.FromString(export(trace, "perfetto", *options).read_bytes()).packet
    tracks = {p.track_descriptor.uuid: p.track_descriptor for p in packets if p.HasField("track_descriptor")}
    events = [(p.timestamp, p.track_event) for p in packets if p.HasField("track_event")]
    return tracks, sorted(events, key=lambda pair: pair[0])


def perfetto_slices(trace, *options):
    stacks, slices = defaultdict(list), []
    for at_ns, event in perfetto(trace, *options)[1]:
        if event.type in (TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_INSTANT):
            stacks[event.track_uuid].append((at_ns, event))
        if event.type in (TrackEvent.TYPE_SLICE_END, TrackEvent.TYPE_INSTANT):
            start_ns, begin = stacks[event.track_uuid].pop()
            notes = {note.name: note.string_value or note.int_value for note in begin.debug_annotations}
            slices.append(({"name": begin.name, "args": notes}, start_ns, at_ns))
    assert not any(stacks.values())
    return slices


def waves(trace, *options):
    """Each signal's changes, after GTKWave has converted the file to FST and back."""
    signals = read_by_gtkwave(export(trace, "vcd", *options))
    return {".".join(path.split(".")[2:]) or path.split(".")[-1]: values for path, values in signals.items()}


def table(folder, view):
    with (folder / f"{view}.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


READERS = pytest.mark.parametrize("read", [chrome_slices, perfetto_slices])


@READERS
@pytest.mark.parametrize("name", ["awkward", "crowded", "synthetic"])
def test_every_event_keeps_its_nanoseconds(read, name, tmp_path):
    trace = synthetic(600, tmp_path) if name == "synthetic" else sample(name, tmp_path)
    found = [(e["args"]["id"], start, end) for e, start, end in read(trace) if "id" in e.get("args", {})]
    assert sorted(found) == sorted(rows(trace, EVENTS))


@READERS
def test_names_stay_text(read, awkward):
    names = {event["name"] for event, _, _ in read(awkward)}
    assert {'</script><img src=x onerror="alert(1)">$end', 'outer "quoted"'} <= names


@READERS
def test_a_window_clips(read, awkward):
    found = read(awkward, "--from", "4ms", "--to", "8ms")
    assert [(s, e) for event, s, e in found if event["name"].startswith("</")] == [(4 * MS, 7 * MS)]
    assert all(4 * MS <= start <= end <= 8 * MS for _, start, end in found)


@READERS
def test_a_region_that_repeats_cuts_what_spans_it(read, awkward):
    found = [(s, e) for event, s, e in read(awkward, "--range", "frame") if event["name"].startswith("outer")]
    assert found == [(1 * MS, 9 * MS), (11 * MS, 19 * MS), (21 * MS, 29 * MS)]


@READERS
def test_an_unfinished_run_says_so(read, tmp_path):
    found = [(e["args"], end) for e, start, end in read(sample("kinds", tmp_path)) if e["name"] == "mover"]
    assert [(notes.get("end_timing"), notes.get("status"), end) for notes, end in found] == [
        ("bound", None, 13 * MS),
        (None, "unfinished", 20 * MS),
    ]


def test_chrome_events_on_one_track_nest(awkward):
    tracks = defaultdict(list)
    for event, start, end in chrome_slices(awkward):
        tracks[event["pid"], event["tid"]].append((start, end))
    for spans in tracks.values():
        assert not [(a, b) for a in spans for b in spans if a[0] < b[0] < a[1] < b[1]]


def test_perfetto_counts_bytes_in_flight_and_in_use(awkward):
    tracks, events = perfetto(awkward)
    assert all(track.parent_uuid in tracks for track in tracks.values() if track.parent_uuid)
    counters = defaultdict(list)
    for at_ns, event in events:
        if event.type == TrackEvent.TYPE_COUNTER:
            track = tracks[event.track_uuid]
            assert track.counter.unit == track.counter.UNIT_SIZE_BYTES
            counters[track.name].append((at_ns, event.counter_value))
    assert counters["Host to device: bytes in flight"][:4] == [
        (1 * MS, 4_000_000),
        (2 * MS, 5_000_000),
        (3 * MS, 1_000_000),
        (4 * MS + 1, 0),
    ]
    assert counters["DDR[1] $end: bytes in use"] == [
        (0, 2_000_000),
        (MS // 2, 3_000_000),
        (29 * MS, 2_000_000),
    ]


def test_vcd_has_the_link_its_banks_and_the_cus(awkward):
    signals = waves(awkward, "--to", "10ms")
    assert signals["h2d.busy"] == {0: "0", 1 * MS: "1", 4 * MS + 1: "0"}
    assert signals["h2d.started"] == {0: 0, 1 * MS: 1, 2 * MS: 2}
    assert signals["h2d_DDR_0.bytes"] == {0: 0, 1 * MS: 4_000_000, 3 * MS: 0}
    assert signals["_script_img_src_x_onerror_alert_1_end_1.busy"] == {0: "0", 3 * MS: "1", 7 * MS: "0"}


def test_vcd_shows_what_is_not_known_as_x(tmp_path):
    busy = waves(sample("kinds", tmp_path))["mover_1.busy"]
    assert busy == {0: "0", 8 * MS: "1", 10 * MS: "x", 13 * MS: "0", 16 * MS: "x", 20 * MS: "0"}


@pytest.mark.parametrize("name", ["emulated", "simulated_only"])
def test_vcd_of_emulation_is_in_simulated_time(name, tmp_path):
    trace = sample(name, tmp_path)
    signals = waves(trace)
    expected = {0: "0"}
    for start_ns, end_ns in rows(trace, "select sim_start_ns, sim_end_ns from runs"):
        expected.update({start_ns: "1", end_ns: "0"})
    assert signals["vadd_1.busy"] == expected
    assert list(signals["h2d.busy"].items())[1:3] == [(5000, "1"), (5001, "0")]


def test_csv_has_every_row_of_every_view(awkward):
    folder = export(awkward, "csv")
    views = [name for (name,) in rows(awkward, "select name from sqlite_master where type = 'view'")]
    assert sorted(path.stem for path in folder.iterdir()) == sorted(views)
    for view in views:
        assert len(table(folder, view)) == rows(awkward, f"select count(*) from {view}")[0][0]
    expected = [
        ["" if value is None else str(value) for value in row]
        for row in rows(awkward, "select * from transfers")
    ]
    assert [list(row.values()) for row in table(folder, "transfers")] == expected


def test_csv_names_are_no_formulas(awkward):
    names = [row["name"] for row in table(export(awkward, "csv"), "buffers")]
    assert names == ['\'=SUM(A1,"x")\nsecond line', "caf\\xe9 <!-- \x1b[31m", "out"]


@pytest.mark.parametrize("kind", ["perfetto", "chrome", "vcd", "csv"])
def test_an_empty_trace_exports_and_nothing_is_overwritten(kind, tmp_path):
    trace = sample("empty", tmp_path)
    path = export(trace, kind)
    assert path.stat().st_size > 0
    assert "--force" in command("export", trace, "--format", kind, "-o", path, status=2).stderr
    assert not list(tmp_path.rglob("*.partial*"))


def test_simulated_time_needs_emulation(awkward, tmp_path):
    result = command(
        "export", awkward, "--format", "vcd", "--time", "simulated", "-o", tmp_path / "x", status=2
    )
    assert "hardware emulation" in result.stderr
    assert not (tmp_path / "x").exists()


def test_csv_takes_a_window(awkward):
    folder = export(awkward, "csv", "--from", "4ms", "--to", "8ms")
    assert [(row["start_ns"], row["end_ns"]) for row in table(folder, "runs")] == [(str(4 * MS), str(7 * MS))]
    assert [row["compute_ns"] for row in table(folder, "overlap")] == [str(3 * MS)]


def test_projected_time_has_the_simulated_runs_and_the_stated_link(tmp_path):
    found = chrome_slices(sample("emulated", tmp_path), "--time", "projected", "--link-rate", "1GB/s")
    # The assumed dispatch, and the simulated time.
    assert {end - start for event, start, end in found if event["name"] == "vadd"} == {20_000 + 40_000}
    # The default latency, and 65,536 bytes at a byte a nanosecond.
    assert {end - start for event, start, end in found if event["name"] == "upload"} == {20_000 + 65_536}


@pytest.mark.parametrize("verb", [["view"], ["export", "--format", "vcd"]])
def test_the_trace_itself_is_never_the_output(verb, awkward):
    before = awkward.read_bytes()
    assert "the trace itself" in command(*verb, awkward, "-o", awkward, "--force", status=2).stderr
    assert awkward.read_bytes() == before
