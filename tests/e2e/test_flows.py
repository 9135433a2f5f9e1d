"""The arrows from calls to their operations, as Perfetto's real trace processor reads them."""

import pytest
from support.samples import command, rows, sample
from support.trace_processor import query


@pytest.mark.parametrize("kind, prefix", [("perfetto", "debug"), ("chrome", "args")])
def test_each_operation_has_one_arrow_and_it_comes_from_its_call(tmp_path, kind, prefix):
    trace, export = sample("fanning", tmp_path), tmp_path / "export"
    command("export", trace, "--format", kind, "-o", export)
    arrows = query(
        export,
        f"extract_arg(source.arg_set_id, '{prefix}.id'), extract_arg(target.arg_set_id, '{prefix}.id')",
        "flow join slice source on source.id = slice_out join slice target on target.id = slice_in",
    )
    asked = rows(trace, "select call_id, id from transfers union all select call_id, id from runs")
    assert len(asked) == 6
    assert sorted(map(tuple, arrows)) == sorted(asked)
