"""XRT 2.25's real shim for the Ryzen AI NPU, on a stand-in for the kernel's driver. `scripts/test --xrt-latest`."""

import json
import shutil
import struct
from itertools import pairwise

import pytest
from card.npu_files import elf
from support.card import ROOT, profile, xclbin, xferprof
from support.latest_xrt import LATEST, built, link_in_sysfs

ADDRESS = "0000:c5:00.1"
PHOENIX, STRIX = "0x1502", "0x17f0"


@pytest.fixture(autouse=True)
def only_the_npu():
    shutil.rmtree(LATEST.root / "sys", ignore_errors=True)


def on_npu(program, *arguments, chip=PHOENIX, **variables):
    card = f"devices/pci0000:c5/{ADDRESS}"
    files = {
        "device_type": 0,
        "vendor": "0x1022",
        "device": chip,
        "vbnv": "RyzenAI",
        "accel/accel0/dev": "261:0",
    }
    LATEST.write_files(f"sys/{card}", {**files, "resource": "0x0 0xfff 0x0"})
    link_in_sysfs(card, f"bus/pci/devices/{ADDRESS}", f"bus/pci/drivers/amdxdna/{ADDRESS}")
    LATEST.write_files("dev/accel", {"accel0": b""})
    driver = LATEST.compile("tests/platforms/npu_driver.cpp", "libnpu_driver.so", "-shared", "-fPIC")
    if chip == STRIX:
        variables["CARD_TAKES_TURNS"] = 1
    return LATEST.command(program, *arguments, preload=[driver], **variables)


def recorded(folder, scenario, *options, chip=PHOENIX):
    return profile(
        folder, on_npu(built("tests/platforms/npu_host.cxx"), scenario, xclbin("npu"), *options, chip=chip)
    )


def assert_true_runs(trace, count, cus=1):
    """No transfer is the link's, no run's end excludes the true one, and no queueing counts as run time."""
    assert trace.column("select distinct kind from transfers") == ["cache"]
    assert trace.value("select count(*) from _compute_units") == cus
    runs = trace.rows("select * from runs where status = 'ok' order by cu_id, id")
    truth = trace.truth.of("run")
    assert len(runs) == len(truth) == count
    if cus > 1:
        truth.sort(key=lambda true: true.where)
    for run, true in zip(runs, truth):
        assert abs(run.end_ns + trace.zero_ns() - true.end_ns) <= run.end_error_ns + 50_000_000
        assert run.end_ns + run.end_error_ns + trace.zero_ns() >= true.end_ns
    assert all(first.end_ns <= then.start_ns for first, then in pairwise(runs) if first.cu_id == then.cu_id)


def warnings(trace):
    """But for qemu itself, which is started without the capture library."""
    return trace.column("select kind from diagnostics where severity <> 'info' and kind <> 'escaped'")


def arguments(trace):
    return trace.rows("select name, count(*) from run_args group by arg_index order by arg_index")


@pytest.mark.parametrize("scenario", ["usual", "without_context"])
def test_a_host_of_the_usual_shape(tmp_path, scenario):
    trace = recorded(tmp_path, scenario)
    assert_true_runs(trace, 6)
    assert trace.rows("select direction, bank, bytes, count(*) from transfers group by 1, 2, 3") == [
        ("d2h", "HOST", 4096, 3),
        ("h2d", "HOST", 4096, 6),
        ("h2d", "SRAM", 1024, 1),
    ]
    assert arguments(trace) == [("instr", 6), ("bo0", 6), ("bo1", 6), ("bo2", 6)]
    assert trace.rows("select name, pci_address from devices") == [("RyzenAI", ADDRESS)]
    assert warnings(trace) == []


def test_the_real_pyxrt_on_the_npu(tmp_path):
    script = ROOT / "tests/platforms/npu_pyxrt_host.py"
    python = LATEST.root / "usr/bin/python3"
    trace = profile(tmp_path, on_npu(python, script, xclbin("npu"), 2000, PYTHONHOME=LATEST.root / "usr"))
    assert_true_runs(trace, 6)
    assert arguments(trace) == [("instr", 6), ("bo0", 6), ("bo1", 6), ("bo2", 6)]
    assert warnings(trace) == []


def test_long_runs_are_limited_by_compute(tmp_path):
    trace = recorded(tmp_path, "usual", "run_us=300000")
    assert (
        json.loads(xferprof("report", "--format", "json", trace.path).stdout)["verdict"]["limit"] == "compute"
    )


def test_the_kernels_of_a_context_run_one_at_a_time(tmp_path):
    trace = recorded(tmp_path, "two_kernels")
    assert_true_runs(trace, 12)
    assert trace.column("select kernel from runs order by id") == ["MLIR_AIE", "SECOND"] * 6


def test_contexts_that_may_have_columns_of_their_own(tmp_path):
    trace = recorded(tmp_path, "two_contexts", "run_us=20000")
    assert_true_runs(trace, 12, cus=2)
    assert trace.column("select cu from runs order by id") == ["context 1", "context 2"] * 6
    assert warnings(trace) == ["shared_columns"]


def test_contexts_that_take_turns(tmp_path):
    trace = recorded(tmp_path, "two_contexts", chip=STRIX)
    runs = trace.rows("select * from runs where status = 'ok' order by start_ns, end_ns")
    assert [run.cu for run in runs] == ["NPU"] * len(trace.truth.of("run")) == ["NPU"] * 12
    assert all(first.end_ns <= then.start_ns for first, then in pairwise(runs))
    assert warnings(trace) == []


@pytest.mark.parametrize("option", ["polls=0", "polls=1", "late_us=200000"])
def test_the_members_of_a_run_list_share_its_time(tmp_path, option):
    trace = recorded(tmp_path, "runlist", "run_us=10000", option)
    runs, truth = trace.rows("select * from runs order by id"), trace.truth.of("run")
    assert [run.status for run in runs] == ["ok"] * len(truth) == ["ok"] * 12
    assert all(first.end_ns <= then.start_ns < then.end_ns for first, then in pairwise(runs))
    for index, (run, true) in enumerate(zip(runs, truth)):
        assert run.end_ns + run.end_error_ns + trace.zero_ns() >= true.end_ns
        assert (run.end_timing == "inferred") == (index % 4 != 3)
    if option.startswith("late"):
        assert runs[3].end_ns - runs[3].end_error_ns + trace.zero_ns() <= truth[3].end_ns
    assert trace.value("select count(distinct before_id) from dependencies where kind = 'wait'") == 12


@pytest.mark.parametrize(
    "scenario, kernel", [("module", "MLIR_AIE"), ("whole_elf", "main"), ("added_config", "main")]
)
def test_the_elf_flows(tmp_path, scenario, kernel):
    (tmp_path / "instructions.elf").write_bytes(elf(struct.pack("<I12x", 2000), whole=scenario != "module"))
    trace = recorded(tmp_path, scenario)
    assert_true_runs(trace, 6)
    assert trace.column("select distinct kernel from runs") == [kernel]
    assert [count for _, count in arguments(trace)] == [6, 6, 6]
    assert warnings(trace) == []
