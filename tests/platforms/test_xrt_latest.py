"""The ordinary build of the capture library on Debian's XRT 2.25. `scripts/test --xrt-latest` unpacks and runs this."""

import json
import os
import shutil
import struct
import sysconfig
from pathlib import Path

import pytest
from support.card import BUILD, ROOT, execute, profile, xclbin
from support.emulation import emulation
from support.latest_xrt import HEADERS, LATEST, built, link_in_sysfs
from support.machines import assert_matches, uuid_of
from support.symbols import function_names, symbols, xrt_names_in
from support.zynq import assert_is_of_pynq_host

ADDRESS = "0000:3b:00.1"


def exported(folder):
    return set().union(
        *(symbols(folder / f"libxrt_{name}.so.2", defined=True) for name in ("coreutil", "core"))
    )


def test_every_name_that_we_use_is_in_a_real_xrt():
    ours = xrt_names_in(LATEST.capture) - {
        "xrtSync"
    }  # not a symbol, but a part that unknown ones are told by
    assert len(ours & exported(LATEST.libraries)) > 150
    assert ours - exported(LATEST.libraries) - exported(Path("/usr/lib/x86_64-linux-gnu")) == set()


def test_no_overload_of_a_hooked_function_is_overlooked():
    ours, theirs = xrt_names_in(LATEST.capture), exported(LATEST.libraries)
    names = function_names(name for name in theirs if "C2E" not in name)
    hooked = {names[name] for name in ours & theirs}
    assert sorted(
        function for name, function in names.items() if function in hooked and name not in ours
    ) == [
        # These wrap a handle that already exists.
        "xrt::bo::bo",
        "xrt::device::device",
        # A range without a name, and a scalar argument.
        "xrt::profile::user_range::user_range",
        "xrt::run::update_arg_at_index",
    ]


def section(image, kind):
    for index in range(struct.unpack_from("<I", image, 448)[0]):
        found, start, length = struct.unpack_from("<I20xQQ", image, 456 + 40 * index)
        if found == kind:
            return image[start : start + length]
    raise KeyError(kind)


def on_alveo(program, *arguments, has_dma=True, **variables):
    """XRT's real shim for PCIe cards, on a stand-in for the kernel's driver."""
    shutil.rmtree(LATEST.root / "sys", ignore_errors=True)
    card = f"devices/pci0000:3b/{ADDRESS}"
    files = {
        "ready": 1,
        "nodma": int(not has_dma),
        "m2m/name": "m2m",
        "userbar": 0,
        "kds_numcdmas": 0,
        "kds_scustat_raw": b"",
        "resource": "0x0 0xfff 0x0",
        "drm/renderD128/dev": "226:128",
        "vendor": "0x10ee",
        "device": "0x5001",
    }
    files |= {
        "xclbinuuid": f"0 {uuid_of('vadd_x1')}",
        "icap/mem_topology": section(xclbin("vadd_x1").read_bytes(), 6),
    }
    driver = LATEST.plug_in_card(f"sys/{card}", files)
    link_in_sysfs(
        card, f"bus/pci/devices/{ADDRESS}", f"bus/pci/drivers/xocl/{ADDRESS}", "class/drm/renderD128/device"
    )
    return LATEST.command(program, *arguments, preload=[driver], **variables)


@pytest.mark.parametrize("flags", [(), ("-O0",)], ids=["O1", "O0"])
@pytest.mark.parametrize("scenario", ["context", "runlist", "registered", "device_only"])
def test_a_host_of_today(tmp_path, scenario, flags):
    trace = profile(
        tmp_path, on_alveo(built("tests/platforms/todays_host.cxx", *flags), scenario, xclbin("vadd_x1"))
    )
    assert_matches(trace, trace.truth, "dma")
    assert (
        trace.column("select message from diagnostics where severity <> 'info' and kind <> 'escaped'") == []
    )


def test_a_card_without_dma(tmp_path):
    program = built("tests/platforms/todays_host.cxx")
    trace = profile(tmp_path, on_alveo(program, "context", xclbin("vadd_x1"), has_dma=False))
    assert_matches(trace, trace.truth, "dma")
    assert trace.column("select distinct memory_kind from buffers") == ["device"]


def test_no_entry_point_is_missed():
    xrt = HEADERS[1]
    headers = [xrt / "deprecated/xrt.h", *xrt.glob("xrt_*.h"), *xrt.glob("experimental/xrt_*.h")]
    execute([ROOT / "scripts/entry-points", *(f"-I{folder}" for folder in HEADERS), *headers])


def test_an_old_host_built_again(tmp_path):
    trace = profile(tmp_path, on_alveo(built("examples/double_buffered.cpp"), xclbin("vadd_x1")))
    assert_matches(trace, trace.truth, "dma")
    assert trace.column("select pci_address from devices") == [ADDRESS]


def test_an_unoptimised_library_that_gets_xrts_copy_of_an_inline_sync(tmp_path):
    library = built("examples/serial.cpp", "-O0", "-shared", "-fPIC")
    xrt = LATEST.libraries / "libxrt_coreutil.so"
    program = LATEST.compile(os.devnull, "main_in_library", "-Wl,--no-as-needed", xrt, library)
    trace = profile(tmp_path, on_alveo(program, xclbin("vadd_x1")))
    assert_matches(trace, trace.truth, "dma")


def test_the_real_pyxrt(tmp_path):
    script = ROOT / "tests/platforms/pyxrt_host.py"
    trace = profile(
        tmp_path,
        on_alveo(LATEST.root / "usr/bin/python3", script, xclbin("vadd_x1"), PYTHONHOME=LATEST.root / "usr"),
    )
    assert_matches(trace, trace.truth, "dma")
    assert trace.column("select distinct file from calls where name = 'xrt::bo::sync'") == [str(script)]


def test_the_rewrites_for_pyxrt_give_right_results(tmp_path):
    python = {"PYTHONHOME": LATEST.root / "usr", "PYTHONPATH": LATEST.built / "packages"}
    script = ROOT / "examples/rewrites/with_pyxrt.py"
    trace = profile(
        tmp_path, on_alveo(LATEST.root / "usr/bin/python3", "-B", script, xclbin("vadd_x1"), **python)
    )
    assert trace.stdout.splitlines()[-1] == "14 rewrites are right"


@pytest.mark.parametrize("scenario", ["context", "registered"])
def test_its_hardware_emulation_with_the_stand_in_simulator(tmp_path, scenario):
    with emulation(tmp_path) as env:
        program = built("tests/platforms/todays_host.cxx")
        command = LATEST.command(program, scenario, xclbin("emulated"), preload=[env.pop("LD_PRELOAD")])
        trace = profile(tmp_path, command, env={**env, "XILINX_VITIS": tmp_path, "XILINX_VIVADO": tmp_path})
    assert trace.column("select mode from devices") == ["hw_emu"]
    assert trace.moved() == trace.truth.moved()
    runs = trace.rows("select * from runs where status = 'ok' order by id")
    assert len(runs) == 6
    for run, true in zip(runs, trace.truth.of("run"), strict=True):
        assert (
            run.sim_start_ns - run.sim_error_ns
            <= true.start_ns
            < true.end_ns
            <= run.sim_end_ns + run.sim_error_ns
        )


@pytest.mark.parametrize("late", [False, True], ids=["run", "record"])
@pytest.mark.parametrize("version", ["3.1.2", "4.0.0"])
def test_a_pynq_that_goes_through_pyxrt(tmp_path, version, late):
    # By this file PYNQ knows that it is on a board.
    marker = LATEST.root / "proc/device-tree/chosen/pynq_board"
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.write_text("KV260")
    folders = [BUILD / "share/xferprof/python", LATEST.built / f"pynq-{version}", LATEST.built / "packages"]
    folders += [ROOT / "tests/hosts", sysconfig.get_path("purelib")]
    command = on_alveo(
        LATEST.root / "usr/bin/python3",
        ROOT / "tests/platforms/pynq_host.py",
        xclbin("vadd_x1"),
        *[LATEST.capture] * late,
        capture=not late,
        PYTHONHOME=LATEST.root / "usr",
        PYTHONPATH=":".join(map(str, folders)),
    )
    trace = profile(tmp_path, command)
    assert json.loads(trace.stdout)["version"].startswith(version[:3])
    assert_is_of_pynq_host(trace, json.loads(trace.stdout))
    assert len(trace.truth.of("h2d", "d2h")) == 6
