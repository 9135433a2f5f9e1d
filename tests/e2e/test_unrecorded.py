"""Entry points that move data or start work, and that are not recorded."""

import json
from pathlib import Path

import pytest
from support.card import ROOT, execute, host, pocl, profile, xclbin, xferprof

SCRIPT = ROOT / "scripts/entry-points"
XRT = Path("/usr/include/xrt")


def warnings(run, kind):
    return run.column("select message from diagnostics where kind = ? and severity = 'warning'", kind)


def on_pocl(tmp_path, scenario, *options):
    # Without the layer, which would see the loader's own extensions too.
    command = ["env", "-u", "OPENCL_LAYERS", host("opencl_extensions"), scenario, "-", *options]
    return profile(tmp_path, command, env=pocl())


@pytest.mark.parametrize("calls", [0, 2])
def test_an_extension_is_unrecorded_only_once_it_is_called(tmp_path, calls):
    run = on_pocl(tmp_path, "looked_up", f"calls={calls}")
    for kind, expected in (("unknown_call", [True]), ("unrecorded", [True] * bool(calls))):
        assert ["clEnqueueAcquireEGLObjectsKHR" in message for message in warnings(run, kind)] == expected
    trust = json.loads(xferprof("report", "--format", "json", run.path).stdout)["trust"]
    assert ("unrecorded" in [doubt["kind"] for doubt in trust["doubts"]]) == (calls != 0)


def test_a_command_of_the_core_that_is_called_is_named(tmp_path):
    run = on_pocl(tmp_path, "native_kernel")
    assert ["clEnqueueNativeKernel" in message for message in warnings(run, "unrecorded")] == [True]


def test_a_function_of_xrt_is_unrecorded_only_once_it_is_called(tmp_path):
    imported = profile(
        tmp_path, [host("xrt_unrecorded"), "resume", xclbin("basic"), "calls=0"], name="imported"
    )
    assert ["xrtGraphResume" in message for message in warnings(imported, "unknown_call")] == [True]
    assert warnings(imported, "unrecorded") == []
    called = profile(tmp_path, [host("xrt_unrecorded"), "resume", xclbin("basic"), "calls=2"], name="called")
    assert ["xrtGraphResume" in message for message in warnings(called, "unrecorded")] == [True]


def listed(*arguments, status=0):
    return [line.split()[:2] for line in execute([SCRIPT, *arguments], status).stdout.splitlines()]


def test_no_entry_point_of_this_xrt_is_missed():
    headers = [
        XRT / "xrt.h",
        XRT / "experimental/xrt-next.h",
        *XRT.glob("xrt/*.h"),
        *XRT.glob("experimental/xrt_*.h"),
    ]
    rows = listed("-I", XRT, *headers)
    assert ["xrt::bo::sync", "recorded"] in rows
    assert ["xclSyncBO", "recorded"] in rows
    assert ["xrtGraphResume", "reported"] in rows


def test_no_entry_point_of_this_opencl_is_missed():
    rows = listed(*(f"/usr/include/CL/{name}.h" for name in ("cl", "cl_ext", "cl_gl", "cl_egl")))
    assert ["clEnqueueMemcpyINTEL", "recorded"] in rows
    assert ["clEnqueueNativeKernel", "reported"] in rows


def test_the_script_fails_on_a_function_that_nothing_covers(tmp_path):
    (tmp_path / "later.h").write_text(
        "namespace xrt { struct bo { void sync_all(); void copy_twice() {} }; }"
    )
    assert listed(tmp_path / "later.h", status=1) == [["xrt::bo::sync_all", "MISSED"]]
