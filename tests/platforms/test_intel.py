"""Intel's own OpenCL runtimes. `scripts/test --intel` installs them and runs this."""

import pytest
from support.card import BUILD, host, profile

LIBRARIES = BUILD / "intel/root/lib"


@pytest.mark.parametrize("loader", ["debian", "intel"])
@pytest.mark.parametrize("driver, mode", [("libintelocl_emu.so", "sw_emu"), ("libintelocl.so", "hw")])
def test_unified_shared_memory(tmp_path, driver, mode, loader):
    (tmp_path / "intel.icd").write_text(f"{LIBRARIES / driver}\n")
    path = f"{LIBRARIES}" if loader == "intel" else f"/usr/lib/x86_64-linux-gnu:{LIBRARIES}"
    run = profile(
        tmp_path,
        [host("opencl_extensions"), "usm", "-"],
        env={"OCL_ICD_VENDORS": tmp_path, "LD_LIBRARY_PATH": path},
    )
    assert run.column("select mode from devices") == [mode]
    buffers = run.rows("select id, memory_kind, bytes, free_ns > alloc_ns from buffers order by id")
    assert [buffer[1:] for buffer in buffers] == [
        ("host_only", 4096, 1),
        ("device_only", 8192, 1),
        ("svm", 4096, 1),
    ]
    _, on_device, shared = (buffer.id for buffer in buffers)
    assert run.rows(
        "select c.name, direction, t.bytes, t.buffer_id, offset_bytes, src_buffer_id from transfers t "
        "join calls c on c.id = call_id where t.status = 'ok' order by t.id"
    ) == [
        ("clEnqueueMemcpyINTEL", "h2d", 4096, on_device, 0, None),
        ("clEnqueueMemFillINTEL", "d2d", 4096, on_device, 4096, None),
        ("clEnqueueMemsetINTEL", "d2d", 64, shared, 0, None),
        ("clEnqueueMigrateMemINTEL", "d2h", 128, shared, 0, None),
        ("clEnqueueMemcpyINTEL", "d2d", 100, on_device, 4, shared),
        ("clEnqueueMemcpyINTEL", "d2h", 40, on_device, 8, None),
    ]
    assert run.rows("select buffer_id, offset_bytes from run_args order by arg_index") == [
        (on_device, 0),
        (on_device, 4096),
        (shared, 0),
    ]
    assert not {"unrecorded", "unknown_call"} & set(run.diagnostics())
