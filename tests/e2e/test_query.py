"""`xferprof query`, against Python's own SQLite, CSV and JSON."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing

import numpy
import pytest
from support.card import ROOT, execute, host, profile, xclbin, xferprof

AWKWARD = """select 'a,"b"' || char(10, 27) || '[2J' || char(155) as "x,y", null as n, '' as e, 0.1 + 0.2 as r, 2.0 as w,
             9223372036854775807 as n, x'00ff' as b, 9e999 as big"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return profile(tmp_path_factory.mktemp("query"), [host("xrt_loops"), "pipelined", xclbin("vadd_x2")])


def query(trace, *arguments):
    return json.loads(xferprof("query", trace.path, *arguments, "--format", "json").stdout)


def stock_rows(trace, sql):
    """By Python's SQLite, with NumPy's percentiles, and with the trace attached to itself as `other`."""

    class Percentile(list):
        def step(self, value, percent=50):
            self.append(value)
            self.percent = percent

        def finalize(self):
            return float(numpy.percentile(self, self.percent))

    with closing(sqlite3.connect(trace.path)) as database:
        database.execute("attach ? as other", [str(trace.path)])
        database.create_aggregate("median", 1, Percentile)
        database.create_aggregate("percentile", 2, Percentile)
        return database.execute(sql).fetchall()


def test_every_named_query_gives_what_stock_sqlite_gives(trace):
    names = [row["name"] for row in query(trace, "--list")]
    assert len(names) >= 10
    for name in names:
        sql = xferprof("query", "--list", "--named", name).stdout
        rows = query(trace, "--named", name, "--with", f"other={trace.path}")
        assert [tuple(row.values()) for row in rows] == stock_rows(trace, sql), name


@pytest.mark.parametrize("part", [[], ["--phase", "2"], ["--device", "1"]], ids=" ".join)
def test_the_views_agree_with_the_report(trace, part):
    if "--phase" in part:
        part = ["--phase", trace.value("select min(phase_id) from iterations")]
    report = json.loads(xferprof("report", trace.path, "--format", "json", *part).stdout)
    [device] = report["devices"]
    phases = query(trace, "select * from phases", *part)
    assert phases == [{key: phase[key] for key in phases[0]} for phase in report["phases"]]
    assert query(trace, "select * from findings", *part) == [
        {key: each[key] for key in ("kind", "saving_ns", "phase_id", "whatif")}
        | {"call_id": each["place"]["call_id"]}
        for each in report["findings"]
    ]
    assert query(trace, "select kind, start_ns, end_ns from critical_path order by position", *part) == [
        {key: each[key] for key in ("kind", "start_ns", "end_ns")}
        for each in report["critical_path"]["segments"]
    ]
    idle = query(trace, "select cause, sum(idle_ns) as ns from device_idle group by 1", *part)
    assert {row["cause"]: row["ns"] for row in idle} == {
        each["cause"]: each["total_ns"] for each in device["idle_causes"]
    }
    busy = query(trace, "--named", "concurrency", *part)
    assert sum(row["total_ns"] for row in busy) == device["span_ns"]
    assert sum(row["total_ns"] for row in busy if row["busy_cus"]) == device["compute_ns"]
    [tail] = query(trace, "--named", "iteration_percentiles", *part)
    assert tail == {key: report["loop"][key] for key in tail}
    slowest = query(trace, "--named", "slowest_iterations", *part)[0]
    assert all(slowest[key] == value for key, value in report["loop"]["slowest"].items() if key != "end_ns")


def test_on_four_cus_no_transfer_is_more_than_wholly_hidden(tmp_path):
    four = profile(tmp_path, [host("xrt_loops"), "pipelined", xclbin("vadd_x4"), "depth=5", "iterations=30"])
    assert four.value("select min(overlap_ns between 0 and duration_ns) from transfers") == 1
    # This host moves one buffer at a time, so the sum is the union.
    assert four.value("select sum(overlap_ns) from transfers") == four.value("select overlap_ns from overlap")
    assert four.rows("select count(*), count(distinct iteration_id) from runs") == [(30, 30)]
    assert len(four.rows("select distinct count(*) from transfers group by iteration_id")) == 1


def test_the_sweep_in_sql_agrees_with_the_overlap_view_and_the_report(trace):
    (swept,) = query(trace, "--named", "overlap_sweep")
    assert trace.rows(f"select {', '.join(swept)} from overlap") == [tuple(swept.values())]
    first, last = trace.rows("select min(end_ns) - 1000, max(start_ns) + 1000 from runs")[0]
    window = ["--from", f"{first}ns", "--to", f"{last}ns"]
    (part,) = query(trace, "--named", "overlap_sweep", *window)
    (reported,) = json.loads(xferprof("report", trace.path, "--format", "json", *window).stdout)["devices"]
    for key in ("transfer_ns", "compute_ns", "overlap_ns"):
        assert part[key] == reported[key]
    assert part["compute_ns"] < swept["compute_ns"]


def test_awkward_values_survive_each_format(trace):
    text = 'a,"b"\n\x1b[2J\x9b'
    assert query(trace, AWKWARD) == [
        {
            "x,y": text,
            "n": None,
            "e": "",
            "r": 0.1 + 0.2,
            "w": 2.0,
            "n:1": 2**63 - 1,
            "b": "00ff",
            "big": None,
        }
    ]
    rows = list(csv.reader(io.StringIO(xferprof("query", trace.path, AWKWARD, "--format", "csv").stdout)))
    assert rows[0][:2] == ["x,y", "n"]
    assert rows[1] == [text, "", "", repr(0.1 + 0.2), "2.0", str(2**63 - 1), "00ff", "inf"]
    table = xferprof("query", trace.path, AWKWARD).stdout
    assert table.count("\n") == 3
    assert not re.search("[\x1b\x9b]", table)
    assert query(trace, "select 1 where 0") == []


def test_a_long_table_loses_no_row(trace):
    sql = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 2500) select i from n"
    assert xferprof("query", trace.path, sql).stdout.split()[2:] == [str(i) for i in range(1, 2501)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["selct 1"], "syntax error"),
        (["delete from _runs"], "may only read"),
        (["--named", "x"], "there are: bandwidth"),
        ([], "give a trace"),
        (["--named", "side_by_side"], "need --with NAME=TRACE"),
        (["select 1", "--with", "before.db"], "takes NAME=TRACE"),
        (["select 1", "--with", "before=absent.db"], "absent.db"),
        (["select 1", "--named", "calls"], "not two"),
    ],
)
def test_a_bad_query_gets_one_line_and_changes_nothing(trace, arguments, cause):
    before = trace.path.read_bytes()
    result = xferprof("query", trace.path, *arguments, status=2)
    assert cause in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert trace.path.read_bytes() == before


def test_each_query_of_the_manual_is_short_and_gives_rows(trace):
    manual = (ROOT / "docs/sql.md").read_text()
    examples = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert examples
    for sql in examples:
        assert sql.count("\n") <= 5, sql
        rows = [tuple(row.values()) for row in query(trace, sql, "--with", f"other={trace.path}")]
        assert rows, sql
        assert rows == stock_rows(trace, sql), sql
        if not re.search(r"percentile|other\.", sql):
            assert execute(["sqlite3", "-bail", "-readonly", trace.path, sql]).stdout, sql
    for name, sql in re.findall(r"`--named (\w+)`[^`]*```sql\n(.*?)```", manual, re.DOTALL):
        assert xferprof("query", "--list", "--named", name).stdout.partition("\n")[2] == sql


def test_the_docs_name_every_view_column_and_query(trace):
    sections = dict(
        re.findall(
            r"^## `(\w+)`\n(.*?)(?=^## |\Z)",
            schema := (ROOT / "docs/schema.md").read_text(),
            re.DOTALL | re.MULTILINE,
        )
    )
    common = schema.split("## Columns of every operation")[1].split("\n## ")[0]
    for view in trace.column("select name from sqlite_master where type = 'view'"):
        text = sections[view] + (common if view in ("transfers", "runs") else "")
        assert [
            name
            for name in trace.column("select name from pragma_table_info(?)", view)
            if f"`{name}`" not in text
        ] == [], view
    manual = (ROOT / "docs/sql.md").read_text()
    assert [row["name"] for row in query(trace, "--list") if f"| `{row['name']}` |" not in manual] == []
