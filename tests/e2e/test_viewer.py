"""The page in Chromium, driven with real mouse and key events. The oracles are `report` and the views."""

import html
import json
import pickle
import random
import sqlite3
import sys
from contextlib import closing

import pytest
from support.browser import SHIFT, Browser
from support.card import BUILD, ROOT, host, profile, xclbin
from support.samples import command, rows, sample, synthetic

sys.path.insert(0, str(BUILD / "python"))
import xferprof  # noqa: E402

MS = 1_000_000
READY = "document.body?.dataset.state == 'ready'"
EXACT = ("span_ns", "transfer_ns", "compute_ns", "overlap_ns", "exposed_ns", "idle_ns")
RATIOS = ("hidden_fraction", "overlap_efficiency")
BLUE, ORANGE, GREEN = [0, 114, 178], [230, 159, 0], [0, 158, 115]


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture
def view(browser):
    """Opens a trace's page. No page may log an error or ask for anything."""
    pages = []

    def open_page(trace, *options, width=1280, dark=False):
        command("view", trace, "--force", *options)
        pages.append(browser.open(trace.with_suffix(".html"), width=width, height=1200, dark=dark))
        pages[-1].wait_for(READY)
        return pages[-1]

    yield open_page
    for page in pages:
        page.close()
        assert page.errors == []
        assert page.requests == []


def report(trace, *options):
    return json.loads(command("report", trace, "--format", "json", *options).stdout)


def point(page, lane, at_ns, band=0):
    """Where an instant of a lane is on the screen."""
    return page.evaluate(
        f"""{{const band = viewer.lanes.find((lane) => lane.label == {json.dumps(lane)}).bands.at({band});
            const box = viewer.canvas.getBoundingClientRect();
            [box.x + viewer.view.x({at_ns}), box.y + viewer.view.y(band.top + band.height / 2)]}}"""
    )


def colour(page, x, y):
    return page.evaluate(
        f"""{{const box = viewer.canvas.getBoundingClientRect();
            [...viewer.canvas.getContext("2d").getImageData({x} - box.x, {y} - box.y, 1, 1).data].slice(0, 3)}}"""
    )


def visible(page):
    return page.evaluate("[viewer.view.from, viewer.view.to]")


def labels(page):
    return page.evaluate("viewer.lanes.filter((lane) => lane.bands.length).map((lane) => lane.label)")


def selected_id(page):
    return page.evaluate("viewer.timeline.details.id[viewer.selected.item]")


def assert_window_equals_report(page, trace, *options):
    window = page.evaluate("viewer.window")
    edges = ["--from", f"{window['start_ns']}ns", "--to", f"{window['end_ns']}ns"]
    [expected] = report(trace, *edges, *options)["devices"]
    [shown] = page.evaluate("figures()")
    assert {key: shown[key] for key in EXACT} == {key: expected[key] for key in EXACT}
    assert [shown[key] for key in RATIOS] == pytest.approx([expected[key] for key in RATIOS])
    return expected


def test_a_recorded_host_opens_on_the_verdict_and_a_drag_gives_the_reports_figures(view, tmp_path):
    trace = profile(tmp_path, [host("double_buffered"), xclbin("vadd_x1")]).path
    page = view(trace)
    whole = report(trace)
    assert page.text("h1") == whole["verdict"]["headline"]
    [device] = whole["devices"]
    left, right = (
        point(page, "Device state", device["start_ns"] + device["span_ns"] * at) for at in (0.3, 0.6)
    )
    page.drag(*left, *right)
    expected = assert_window_equals_report(page, trace)
    assert expected["transfer_ns"] > 0
    if expected["hidden_fraction"] not in (None, 0, 1):
        assert f"{100 * expected['hidden_fraction']:.1f}%" in page.text("#window")


@pytest.mark.parametrize("name", ["kinds", "crowded", "synthetic", "summarised"])
def test_the_figures_of_any_window_are_the_reports(name, view, tmp_path):
    trace = sample(name, tmp_path) if name in ("kinds", "crowded") else synthetic(3000, tmp_path)
    page = view(trace, *(["--detail", 1000] if name == "summarised" else []))
    [(last_ns,)] = rows(trace, "select max(end_ns) from transfers")
    choose = random.Random(1)
    for _ in range(8):
        start_ns = choose.randrange(last_ns * 3 // 4)
        end_ns = start_ns + choose.randrange(last_ns // 10, last_ns // 2)
        page.evaluate(f"viewer.measure({{start_ns: {start_ns}, end_ns: {end_ns}}})")
        expected = assert_window_equals_report(page, trace)
        both = """select total(max(0, min(end_ns, {end_ns}) - max(start_ns, {start_ns}))) from device_states
                  where computing > 0 and uploading + downloading > 0"""
        assert rows(trace, both.format(**page.evaluate("viewer.window"))) == [(expected["overlap_ns"] or 0,)]


def test_a_summarised_page_is_smaller_says_so_and_loses_no_transfer(view, tmp_path):
    trace = synthetic(30_000, tmp_path)
    command("view", trace, "-o", tmp_path / "whole.html")
    page = view(trace, "--detail", 2000)
    assert trace.with_suffix(".html").stat().st_size < (tmp_path / "whole.html").stat().st_size / 2
    assert "30,000 operations" in page.text("#summarised")
    assert "--from" in page.text("#summarised")
    drawn = page.evaluate(
        """{const {first, count} = viewer.timeline.series.find((each) => each.kind == "h2d");
           const sum = (column) => column.subarray(first, first + count).reduce((a, b) => a + b);
           [sum(viewer.timeline.details.count), sum(viewer.timeline.details.bytes)]}"""
    )
    assert [tuple(drawn)] == rows(trace, "select count(*), sum(bytes) from transfers where direction = 'h2d'")


def test_the_strip_and_the_gaps_are_coloured_by_what_happened(view, tmp_path):
    page = view(sample("awkward", tmp_path))
    assert [colour(page, *point(page, "Device state", at * MS)) for at in (2, 3.5, 5)] == [
        BLUE,
        GREEN,
        ORANGE,
    ]
    [cu] = [label for label in labels(page) if label.startswith("</script>")]
    gap = point(page, cu, 12 * MS, band=-1)
    assert colour(page, *gap) == BLUE
    page.hover(*gap)
    assert "waiting for input" in page.text("#tooltip")


def test_wheel_drag_and_keys_move_the_view(view, tmp_path):
    page = view(sample("awkward", tmp_path))
    x, y = point(page, "Device to host", 15 * MS)
    whole = visible(page)
    page.wheel(x, y, delta_y=-200)
    page.wait_for(f"viewer.view.to < {whole[1]}")
    assert point(page, "Device to host", 15 * MS)[0] == pytest.approx(x, abs=1)
    page.drag(x, y, x - 100, y)
    assert point(page, "Device to host", 15 * MS)[0] == pytest.approx(x - 100, abs=1)
    before = visible(page)
    page.wheel(x, y, delta_x=-40)
    page.wait_for(f"viewer.view.from < {before[0]}")
    for key, moves in {"w": (1, -1), "s": (-1, 1), "a": (-1, -1), "d": (1, 1)}.items():
        before = visible(page)
        page.press(key)
        assert all((now - then) * sign > 0 for now, then, sign in zip(visible(page), before, moves)), key
    page.drag(x, y, x + 100, y, modifiers=SHIFT)
    assert "Window of" in page.text("#window")


def test_hover_gives_the_facts_and_names_stay_text(view, tmp_path):
    page = view(sample("awkward", tmp_path))
    page.hover(*point(page, "Host to device", 1.5 * MS))
    for fact in ("4.00 MB", "2.00 GB/s", '=SUM(A1,"x")', "DDR[0]", "host.cpp:10"):
        assert fact in page.text("#tooltip")
    page.hover(*point(page, "Host to device", 3.5 * MS, band=1))
    assert "caf\\xe9 <!--" in page.text("#tooltip")
    name = '</script><img src=x onerror="alert(1)">$end'
    page.hover(*point(page, name + "_1", 5 * MS))
    assert name in page.text("#tooltip")
    assert name in page.text("#table")
    assert page.evaluate("document.images.length") == 0


def test_a_click_draws_arrows_from_the_call_and_along_the_buffers(view, tmp_path):
    trace = sample("awkward", tmp_path)
    page = view(trace)
    page.click(*point(page, "Device to host", 18 * MS))
    [(download, call)] = rows(trace, f"select id, call_id from transfers where start_ns = {17 * MS}")
    [(before,), (after,)] = rows(trace, f"select id from runs where start_ns > {10 * MS} order by start_ns")
    arrows = page.evaluate(
        "viewer.arrows.map(({from, to}) => [from, to].map((end) => viewer.timeline.details.id[end.item]))"
    )
    assert selected_id(page) == download
    assert all(arrow in arrows for arrow in ([call, download], [before, download], [download, after]))


def test_the_keyboard_alone_searches_selects_and_measures(view, tmp_path):
    trace = sample("awkward", tmp_path)
    page = view(trace)
    downloads = [
        id for (id,) in rows(trace, "select id from transfers where direction = 'd2h' order by start_ns")
    ]
    page.press("/", *"DOWNL", "Enter")
    page.wait_for("document.getElementById('matches').innerText == '1 of 3'")
    assert selected_id(page) == downloads[0]
    page.press("Escape", "ArrowRight")
    assert selected_id(page) == downloads[1]
    page.press("m")
    assert page.evaluate("viewer.window") == {"start_ns": 17 * MS, "end_ns": 19 * MS}
    page.press("ArrowUp")
    assert "Idle" in page.text("#item")


def test_a_crowded_lane_is_capped_and_splits_by_bank(view, tmp_path):
    page = view(sample("crowded", tmp_path))
    bands = page.evaluate(
        "viewer.lanes.find((lane) => lane.label == 'Host to device').bands.map((band) => band.kind)"
    )
    assert bands == ["items"] * 32 + ["overflow"]
    page.click_on("#by-bank")
    assert [label for label in labels(page) if "HBM" in label] == [f"To HBM[{bank}]" for bank in range(32)]
    assert "HBM, 32 banks" in page.text("#charts")


def test_what_was_not_measured_looks_and_reads_differently(view, tmp_path):
    page = view(sample("kinds", tmp_path))
    assert {"Stream to device", "Stream to host", "Cache syncs", "Device to device"} <= set(labels(page))
    assert colour(page, *point(page, "mover_1", 9.8 * MS)) == ORANGE
    for lane, at, words in [
        ("mover_1", 12, "up to 3.00 ms earlier"),
        ("mover_1", 19.8, "never finished"),
        ("restarting_1", 10, "restarts itself"),
    ]:
        x, y = point(page, lane, at * MS)
        assert any(colour(page, x + step, y) != ORANGE for step in range(3))
        page.hover(x, y)
        assert words in page.text("#tooltip")
    page.hover(*point(page, "Cache syncs", 1.5 * MS))
    assert "65.5 kB" in page.text("#tooltip")
    assert "B/s" not in page.text("#tooltip")


def test_tables_sort(view, tmp_path):
    page = view(sample("awkward", tmp_path))
    page.click_on("[data-table=Buffers]")
    sizes = "[...document.querySelectorAll('#table td:nth-child(4)')].map((cell) => cell.innerText)"
    for expected in (["4.00 MB", "2.00 MB", "1.00 MB"], ["1.00 MB", "2.00 MB", "4.00 MB"]):
        page.click_on("#table th:nth-child(4) button")
        assert page.evaluate(sizes) == expected


def test_an_empty_trace_says_why(view, tmp_path):
    page = view(sample("empty", tmp_path))
    assert "never opened a device" in page.text("h1")
    assert page.evaluate("document.getElementById('timeline').hidden")


def test_a_page_of_regions_leaves_out_the_time_between_them(view, tmp_path):
    trace = sample("awkward", tmp_path)
    page = view(trace, "--range", "frame")
    page.evaluate(f"viewer.measure({{start_ns: {2 * MS}, end_ns: {25 * MS}}})")
    assert_window_equals_report(page, trace, "--range", "frame")


def test_the_theme_follows_the_system_and_the_button(view, tmp_path):
    page = view(sample("awkward", tmp_path), dark=True)
    _, y = point(page, "Device to host", 0)
    assert max(colour(page, 20, y)) < 60
    page.click_on("#theme")
    assert min(colour(page, 20, y)) > 200


def test_it_works_in_a_narrow_sandboxed_iframe(browser, tmp_path):
    trace = sample("awkward", tmp_path)
    command("view", trace)
    source = html.escape(trace.with_suffix(".html").read_text())
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        f'<meta charset="utf-8"><iframe sandbox="allow-scripts" width="600" height="600" srcdoc="{source}"></iframe>'
    )
    page = browser.open(notebook)
    page.wait_for(READY, in_frame=True)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth", in_frame=True)
    assert page.evaluate("viewer.view.width", in_frame=True) > 500
    assert (page.errors, page.requests) == ([], [])


def test_a_page_is_not_replaced_without_force(tmp_path):
    trace = sample("empty", tmp_path)
    trace.with_suffix(".html").write_text("mine")
    assert "--force" in command("view", trace, status=2).stderr
    assert trace.with_suffix(".html").read_text() == "mine"


def test_emulation_switches_between_simulated_wall_and_projected_time(view, tmp_path):
    trace = sample("emulated", tmp_path)
    page = view(trace, "--link-rate", "1GB/s")
    runs = """{const {first, count} = viewer.timeline.series.find((each) => each.kind == "cu");
               Array.from({length: count}, (_, at) => Object.values(viewer.timeline.spanOf(first + at)))}"""

    def shown(clock):
        page.click_on(f"#clock-{clock}")
        page.wait_for(f"{READY} && viewer.timeline.data.clock == '{clock}'")
        return [tuple(run) for run in page.evaluate(runs)]

    assert page.evaluate("viewer.timeline.data.clock") == "simulated"
    assert shown("wall") == rows(trace, "select start_ns, end_ns from runs")
    assert "Transfer hidden" not in page.text("#answer")
    assert shown("simulated") == rows(trace, "select sim_start_ns, sim_end_ns from runs")
    assert [end - start for start, end in shown("projected")] == [20_000 + 40_000] * 4  # with the dispatch
    assert "not a measurement" in page.text("#answer")
    assert page.text("h1") == report(trace, "--link-rate", "1GB/s")["projection"]["verdict"]["headline"]


def test_with_a_scale_the_page_opens_on_the_projection(view, tmp_path):
    page = view(sample("emulated", tmp_path), "--scale", "100000", "--board", "u50")
    assert page.evaluate("viewer.timeline.data.clock") == "projected"
    assert "(the U50) at 100000 times the recorded size" in page.text("#answer")


def test_a_finding_jumps_to_its_place_and_the_critical_path_is_drawn(view, tmp_path):
    trace = synthetic(300, tmp_path, "serial")
    page = view(trace)
    whole = report(trace)
    finding = whole["findings"][0]
    page.click_on(".finding button")
    assert page.evaluate("viewer.window") == {key: finding[key] for key in ("start_ns", "end_ns")}
    assert selected_id(page) == finding["place"]["call_id"]
    start_ns, end_ns = visible(page)
    assert start_ns <= finding["start_ns"] < finding["end_ns"] <= end_ns
    segment = next(
        each
        for each in whole["critical_path"]["segments"]
        if each["kind"] == "compute" and each["start_ns"] >= finding["start_ns"]
    )
    page.evaluate(f"viewer.visit({json.dumps(segment)}); viewer.paintNow()")
    assert (
        colour(page, *point(page, "Critical path", (segment["start_ns"] + segment["end_ns"]) / 2)) == ORANGE
    )


def test_a_large_trace_paints_a_preview_and_then_has_every_operation(view, tmp_path):
    page = view(synthetic(81_000, tmp_path))
    page.wait_for("performance.getEntriesByName('painted').length == 2")
    assert page.evaluate("document.getElementById('summarised').hidden")
    assert page.evaluate("viewer.timeline.series.find((each) => each.kind == 'h2d').count") == 27_000


def window_of(page):
    return [tuple(page.evaluate("viewer.window").values())]


def test_phases_and_iterations_are_jumped_between(view, tmp_path):
    trace = synthetic(3000, tmp_path, "phases")
    page = view(trace)
    [(phase,)] = rows(trace, "select id from phases where iterations order by id limit 1 offset 2")
    iteration = f"select start_ns, end_ns from iterations where phase_id = {phase}"
    page.tab.select_option("#phase", str(phase))
    assert window_of(page) == rows(trace, f"select start_ns, end_ns from phases where id = {phase}")
    page.press("]", "]", "]", "[")
    assert window_of(page) == rows(trace, f"{iteration} and number = 1")
    page.tab.fill("#iteration", "17")
    page.press("Enter")
    assert window_of(page) == rows(trace, f"{iteration} and number = 17")
    page.click_on("#slowest-iteration")
    [(start_ns, end_ns)] = rows(trace, f"{iteration} order by duration_ns desc limit 1")
    assert window_of(page) == [(start_ns, end_ns)]
    assert visible(page)[0] < start_ns < end_ns < visible(page)[1]
    page.tab.fill("#iteration", "99999")
    page.press("Enter")
    assert "no iteration 99999" in page.text("#iteration-status")


def test_a_summarised_page_still_has_the_slowest_iteration(view, tmp_path):
    trace = synthetic(30_000, tmp_path)
    page = view(trace, "--detail", 2000)
    page.click_on("#slowest-iteration")
    [(number,)] = rows(trace, "select number from iterations order by duration_ns desc limit 1")
    assert f"Iteration {number} " in page.text("#iteration-status")


def first_operation_ns(trace):
    return rows(trace, "select min(start_ns) from device_states")[0][0]


def test_two_traces_share_an_axis_from_their_first_operations(view, tmp_path):
    traces = [synthetic(300, tmp_path, "serial"), synthetic(300, tmp_path, "pipelined")]
    page = view(traces[0], "--compare", traces[1])
    assert page.text("#comparison h1") in " ".join(command("diff", *traces).stdout.split())
    origins = [first_operation_ns(trace) for trace in traces]
    assert origins[0] != origins[1]
    places = f"viewer.all.map((each, at) => each.view.x({origins}[at] + {5 * MS}))"
    box = page.tab.locator("#panes canvas").nth(1).bounding_box()
    x, y = box["x"] + 400, box["y"] + 70
    before = page.evaluate(places)
    page.wheel(x, y, delta_y=-200)
    page.wait_for(f"{places}[0] != {before[0]}")
    after = page.evaluate(places)
    assert (before[0], after[0]) == pytest.approx((before[1], after[1]))

    page.drag(x, y, x + 200, y, modifiers=SHIFT)
    windows = page.evaluate("viewer.all.map((each) => each.window.start_ns)")
    assert windows[0] - origins[0] == pytest.approx(windows[1] - origins[1], abs=1)
    assert_window_equals_report(page, traces[0])
    assert all(trace.name in page.text("#window") for trace in traces)
    page.click_on("#side-b")
    page.wait_for(f"{READY} && viewer == viewer.all[1]")
    assert page.text("#answer h1") == report(traces[1])["verdict"]["headline"]
    page.evaluate(f"viewer.measure({{start_ns: {MS}, end_ns: {9 * MS}}})")
    assert_window_equals_report(page, traces[1])


def test_emulation_is_compared_by_its_projection_and_simulated_time_only_with_its_like(view, tmp_path):
    board, simulated = sample("awkward", tmp_path), sample("simulated_only", tmp_path)
    page = view(sample("emulated", tmp_path), "--compare", board)
    assert page.evaluate("viewer.all.map((each) => each.timeline.data.clock)") == ["projected", "wall"]
    for options, words in [
        (["--compare", simulated], "simulated_only.db has simulated time"),
        (["--compare", tmp_path / "absent.db"], "absent.db"),
        (["--compare", sample("kinds", tmp_path), "--range", "frame"], "kinds.db, no region"),
    ]:
        assert words in command("view", board, *options, status=2).stderr
    assert not board.with_suffix(".html").exists()


def test_in_a_notebook_diff_and_whatif_draw_both_timelines(browser, tmp_path):
    serial = xferprof.open(synthetic(300, tmp_path, "serial"))
    prediction = serial.whatif(pipeline=2)
    for result, name in (serial.diff(synthetic(300, tmp_path)), "pipelined"), (prediction, "--pipeline 2"):
        (tmp_path / "cell.html").write_text("<meta charset=utf-8>" + result._repr_html_())
        page = browser.open(tmp_path / "cell.html")
        page.wait_for(READY, in_frame=True)
        assert name in page.evaluate("document.querySelectorAll('#panes h3')[1].innerText", in_frame=True)
        assert (page.errors, page.requests) == ([], [])
        assert pickle.loads(pickle.dumps(result)) == result
    drawn_ns = page.evaluate("viewer.all[1].timeline.data.report.devices[0].span_ns", in_frame=True)
    assert drawn_ns == pytest.approx(prediction.predicted_ns, rel=0.01)
    page.close()


def test_the_source_has_each_lines_time_and_leads_to_its_longest_call(view, tmp_path):
    trace = profile(tmp_path, [host("serial"), xclbin("vadd_x1")]).path
    [(line, call, calls)] = rows(
        trace,
        "select line, id, count(*) from calls where role = 'wait' group by line having max(duration_ns)",
    )
    text = (ROOT / "examples/serial.cpp").read_text().splitlines()[line - 1]
    assert text.strip() not in xferprof.open(trace).html()
    page = view(trace, "--source")
    assert text.strip() in page.text(f"[data-line='{line}']")
    [times] = page.evaluate(f"viewer.timeline.data.source[0].lines.filter((each) => each.line == {line})")
    assert times["calls"] >= calls
    assert [(times["call_ns"],)] == rows(trace, f"select sum(duration_ns) from calls where line = {line}")
    exposed_ns = page.evaluate("viewer.timeline.data.source[0].lines.map((each) => each.exposed_ns ?? 0)")
    assert [(sum(exposed_ns),)] == rows(trace, "select exposed_ns from overlap")
    page.click_on(f"[data-line='{line}'] button")
    assert selected_id(page) == call


@pytest.mark.parametrize(
    ("name", "state", "words"),
    [
        ("host.cpp", "changed", "may have moved"),
        ("id_rsa", "refused", "no C, C++"),
        ("", "missing", "not be read"),
    ],
)
def test_a_source_that_changed_is_absent_or_is_no_source_says_so(view, tmp_path, name, state, words):
    trace = sample("awkward", tmp_path)
    path = tmp_path / (name or "absent.cpp")
    if name:
        path.write_text("\n" * 9 + "</script><img src=x> contents\n")
    with closing(sqlite3.connect(trace)) as database, database:
        database.execute("update _texts set text = ? where text = 'host.cpp'", [str(path)])
    page = view(trace, "--source")
    assert words in page.text("#source")
    assert "6.00 ms" in page.text("[data-line='10']")
    assert ("<img src=x> contents" in page.text("#source")) == (state == "changed")


def test_the_flame_graph_has_each_function_at_its_share_and_zooms(view, tmp_path):
    trace = profile(tmp_path, [host("host_time"), "works", xclbin("vadd_x1"), "iterations=5"]).path
    share = next(spot["share"] for spot in report(trace)["hot_spots"] if spot["function"] == "filter")
    page = view(trace)
    box = "[...document.querySelectorAll('.flames button')].find((each) => each.textContent.startsWith('filter '))"
    width = f"{box}.offsetWidth / document.querySelector('.flames').offsetWidth"
    assert page.evaluate(width) == pytest.approx(share, abs=0.002)
    page.evaluate(f"{box}.click()")
    assert page.evaluate(width) == 1
