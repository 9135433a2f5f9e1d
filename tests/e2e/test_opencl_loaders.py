"""Each loader takes the capture library as a layer. XFERPROF_TEST_LOADER adds the path of another to try."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest
from support.card import execute, host, pocl, profile

LOADERS = {
    "debian": Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "libOpenCL.so.1"),
    "pyopencl": next(Path(sysconfig.get_path("platlib")).glob("pyopencl*/**/libOpenCL*")),
}
if "XFERPROF_TEST_LOADER" in os.environ:
    LOADERS["given"] = Path(os.environ["XFERPROF_TEST_LOADER"]).resolve()


@pytest.fixture(params=LOADERS.values(), ids=LOADERS)
def with_loader(request, tmp_path):
    (tmp_path / "libOpenCL.so.1").symlink_to(request.param)
    # Khronos' loader takes only a folder of drivers.
    shutil.copy(pocl()["OCL_ICD_VENDORS"], tmp_path)
    env = {**pocl(), "OCL_ICD_VENDORS": tmp_path, "LD_LIBRARY_PATH": tmp_path}
    found = execute(["ldd", host("pocl_commands")], env={"LD_LIBRARY_PATH": str(tmp_path)}).stdout
    assert f"{tmp_path}/libOpenCL.so.1" in found
    return env


def test_a_call_that_only_the_layer_sees(tmp_path, with_loader):
    run = profile(tmp_path, [host("pocl_commands"), "layer", "-"], env=with_loader)
    assert run.moved() == {("h2d", None, 4): 1}


def test_a_call_that_passes_both_doors_counts_once(tmp_path, with_loader):
    run = profile(tmp_path, [host("opencl_loops"), "serial", "-", "elements=256"], env=with_loader)
    assert run.moved() == {("h2d", None, 1024): 24, ("d2h", None, 1024): 12}


def test_a_host_may_exit_with_commands_still_queued(tmp_path, with_loader):
    run = profile(tmp_path, [host("opencl_queues"), "held_back", "-", "exits=1"], env=with_loader)
    assert run.column("select status from runs") == ["unfinished"]
