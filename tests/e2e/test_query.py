"""`xferprof query`, against Python's own SQLite, CSV and JSON."""

import csv
import io
import json
import re

import pytest
from support.card import ROOT, execute, host, profile, xclbin, xferprof

AWKWARD = """select 'a,"b"' || char(10, 27) || '[2J' || char(155) as "x,y", null as n, '' as e, 0.1 + 0.2 as r, 2.0 as w,
             9223372036854775807 as n, x'00ff' as b, 9e999 as big"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return profile(tmp_path_factory.mktemp("query"), [host("xrt_loops"), "pipelined", xclbin("vadd_x2")])


def query(trace, *arguments):
    return json.loads(xferprof("query", trace.path, *arguments, "--format", "json").stdout)


def test_every_named_query_gives_what_stock_sqlite_gives(trace):
    names = [row["name"] for row in query(trace, "--list")]
    assert len(names) >= 10
    for name in names:
        sql = xferprof("query", "--list", "--named", name).stdout
        assert [tuple(row.values()) for row in query(trace, "--named", name)] == trace.rows(sql), name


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
        (["select 1", "--named", "calls"], "not two"),
    ],
)
def test_a_bad_query_gets_one_line_and_changes_nothing(trace, arguments, cause):
    before = trace.path.read_bytes()
    result = xferprof("query", trace.path, *arguments, status=2)
    assert cause in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert trace.path.read_bytes() == before


def test_the_docs_examples_run_in_the_sqlite3_shell(trace):
    examples = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.DOTALL)
    assert examples
    for sql in examples:
        assert execute(["sqlite3", "-bail", "-readonly", trace.path, sql]).stdout, sql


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
