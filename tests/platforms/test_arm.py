"""The capture library on aarch64 and armv7, under qemu-user. `scripts/test --arm` builds and runs this."""

from collections import Counter
from pathlib import Path

import pytest
from support.card import BUILD, Trace, Truth, card_environment, execute, profile, xclbin, xferprof
from support.machines import CAPTURE_LIBRARY, Machine, assert_matches, uuid_of
from support.symbols import function_names, symbols, xrt_names_in


def arm_machine(debian, triplet, qemu):
    built = BUILD / "arm" / triplet
    headers = [BUILD / "arm/arm64/usr/include/xrt", BUILD / "arm/include"]
    return Machine(BUILD / "arm" / debian, triplet, qemu, built, built / CAPTURE_LIBRARY, headers)


AARCH64 = arm_machine("arm64", "aarch64-linux-gnu", "qemu-aarch64")
ARMV7 = arm_machine("armhf", "arm-linux-gnueabihf", "qemu-arm")


def on_zynq_ultrascale(program, *arguments, **variables):
    """Debian's real XRT with its shim for boards, on a stand-in for the kernel's driver."""
    (AARCH64.root / "dev/dri/by-path").mkdir(parents=True, exist_ok=True)
    driver = AARCH64.plug_in_card("sys/class/drm/renderD128/device", {"xclbinid": f"0 {uuid_of('zynq')}"})
    prefix = AARCH64.built / "xrt"
    if not prefix.exists():
        prefix.mkdir()
        (prefix / "lib").symlink_to(AARCH64.libraries)
    return AARCH64.command(program, *arguments, preload=[driver], XILINX_XRT=prefix, **variables)


def built_example(machine, name, *flags):
    xrt = machine.libraries / "libxrt_coreutil.so"
    if machine is ARMV7:
        soname = "-Wl,-Bsymbolic,-soname,libxrt_coreutil.so.2"
        xrt = ARMV7.compile(
            "tests/platforms/small_xrt.cpp", "libxrt_coreutil.so.2", "-shared", "-fPIC", soname
        )
    return machine.compile(
        f"examples/{name}.cpp", name + "".join(flags), xrt, machine.libraries / "libuuid.so.1", *flags
    )


def opencl_host(library):
    return AARCH64.compile(
        "tests/hosts/opencl_loops.cpp", f"opencl_loops_{library}", AARCH64.libraries / f"lib{library}.so"
    )


def xrt_example(machine, name, *flags):
    program = built_example(machine, name, *flags)
    if machine is ARMV7:
        return ARMV7.command(program, xclbin("zynq"), LD_LIBRARY_PATH=ARMV7.built)
    return on_zynq_ultrascale(program, xclbin("zynq"))


machines = pytest.mark.parametrize("machine", [AARCH64, ARMV7], ids=["aarch64", "armv7"])


@machines
@pytest.mark.parametrize("flags", [(), ("-O0", "-fno-pie", "-no-pie", "-Wl,-z,now")], ids=["lazy", "now"])
def test_an_xrt_host_is_captured(tmp_path, machine, flags):
    trace = profile(tmp_path, xrt_example(machine, "double_buffered", *flags))
    assert "results are right" in trace.stdout
    assert_matches(trace, trace.truth)
    files = trace.column("select distinct file from calls where name = 'xrt::bo::sync'")
    assert [Path(file).name for file in files] == ["double_buffered.cpp"]


@machines
def test_a_journal_made_there_is_recovered_here(tmp_path, machine):
    keep = ["sh", "-c", '"$@" && cp -r "$XFERPROF_JOURNAL" board.db.journal', "sh"]
    truth = profile(tmp_path, keep + xrt_example(machine, "serial")).truth
    xferprof("recover", tmp_path / "board.db")
    assert_matches(Trace(tmp_path / "board.db"), truth)


@pytest.mark.parametrize("library", ["OpenCL", "xilinxopencl"])
def test_xrts_opencl_on_aarch64(tmp_path, library):
    program = opencl_host(library)
    trace = profile(
        tmp_path,
        on_zynq_ultrascale(program, "serial", xclbin("zynq"), "iterations=4", OPENCL_LAYERS=AARCH64.capture),
    )
    assert_matches(trace, trace.truth)
    assert trace.column("select distinct api from runs") == ["opencl"]


@pytest.mark.parametrize("layer", [True, False], ids=["layer", "direct"])
def test_pocl_on_armv7(tmp_path, layer):
    """The host's counts are the oracle. So many commands also fill the journal's ring several times."""
    program = ARMV7.compile(
        "tests/platforms/opencl_writes.cpp", "opencl_writes", ARMV7.libraries / "libOpenCL.so"
    )
    variables = {
        "OCL_ICD_VENDORS": ARMV7.root / "etc/OpenCL/vendors/pocl.icd",
        "POCL_DEVICES": "basic",
        "POCL_CACHE_DIR": tmp_path,
    }
    trace = profile(
        tmp_path, ARMV7.command(program, **variables, **{"OPENCL_LAYERS": ARMV7.capture} if layer else {})
    )
    assert trace.rows(
        "select direction, count(*), sum(bytes) from transfers where status = 'ok' group by 1"
    ) == [
        ("d2h", 1, 4096),
        ("h2d", 4096, 4096 * 4097 // 2),
    ]
    assert (
        trace.value(
            "select count(*) from transfers t join calls c on c.id = t.call_id where t.end_ns < c.start_ns"
        )
        == 0
    )


def test_armv7_hooks_the_functions_that_aarch64_does():
    """The compiler mangles the real headers' names for each; 32-bit size_t and int64_t differ."""

    def hooked(machine):
        objects = [
            machine.compile(f"tests/hosts/{name}.cpp", f"{name}.o", "-c", "-O0")
            for name in ("xrt_features", "xrt_c_api")
        ]
        needed = set().union(*(symbols(path, defined=False) for path in objects))
        return Counter(function_names(needed & xrt_names_in(machine.capture)).values())

    assert len(hooked(AARCH64)) > 40
    assert hooked(ARMV7) == hooked(AARCH64)


@pytest.mark.parametrize(
    "layers", ["xrt_trace=true", "xrt_trace=true\nopencl_trace=true"], ids=["hal", "hal_and_opencl"]
)
def test_the_hal_trace_of_xrts_board_shim_is_imported(tmp_path, layers):
    """The software card has no HAL layer, so this is the one real hal_host_trace.csv."""
    (tmp_path / "xrt.ini").write_text(f"[Debug]\n{layers}\n")
    command = on_zynq_ultrascale(
        opencl_host("OpenCL"), "pipelined", xclbin("zynq"), "iterations=4", capture=False
    )
    execute(
        command,
        cwd=tmp_path,
        env=card_environment(tmp_path / "card.log", {"XRT_INI_PATH": tmp_path / "xrt.ini"}),
    )
    truth = Truth(tmp_path / "card.log")
    xferprof("import", ".", "--shared-memory", "-o", "trace.db", cwd=tmp_path)
    trace = Trace(tmp_path / "trace.db")
    assert "hal_host_trace.csv" in trace.value("select value from trace_info where key = 'imported_from'")
    moved = trace.rows("select direction, bytes from transfers")
    assert Counter(map(tuple, moved)) == Counter(
        (entry.what, entry.bytes) for entry in truth.of("h2d", "d2h")
    )
    assert trace.value("select count(*) from runs") == (4 if "opencl" in layers else 0)
