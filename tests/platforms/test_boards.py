"""The wheels for boards, installed by pip and used under qemu-user. `scripts/test --boards` builds and runs this."""

import json
import os
import re
import sysconfig
import zipfile

import pytest
from support.card import BUILD, ROOT, Trace, Truth, card_environment, execute, with_xbutil, xclbin
from support.machines import Machine, uuid_of
from support.zynq import assert_is_of_pynq_host

FOLDER, WHEELS = BUILD / "boards", BUILD / "package/boards/dist"
HOST = ROOT / "tests/platforms/pynq_host.py"
pytestmark = pytest.mark.timeout(900)


class Board(Machine):
    """`packages` has what is compiled for it. PYNQ and pip are plain Python, and come from the tests' environment."""

    def __init__(self, debian, triplet, qemu, python, packages):
        super().__init__(FOLDER / debian, triplet, qemu, FOLDER / debian, None, ["/usr/include/xrt"])
        self.python, self.packages = python, packages

    def run(self, folder, *words, **variables):
        path = [folder / "site", self.packages, ROOT / "tests/hosts", sysconfig.get_path("purelib")]
        variables |= {"PYTHONPATH": ":".join(map(str, path)), "PYTHONHOME": self.python.parents[1]}
        variables["PYTHONPYCACHEPREFIX"] = self.built / "bytecode"
        # Debian's alternatives, through which numpy finds these, are not set up in an unpacked system.
        variables["LD_LIBRARY_PATH"] = f"{self.libraries}/blas:{self.libraries}/lapack"
        environment = card_environment(folder / "card.log", variables)
        if "XILINX_XRT" not in variables:
            del environment["XILINX_XRT"]
        return execute([self.qemu, "-L", self.root, *words], cwd=folder, env=environment).stdout

    def install(self, folder):
        """pip itself picks the wheel that suits the processor, the C library and the Python."""
        self.run(
            folder,
            self.python,
            "-m",
            "pip",
            "install",
            "--no-index",
            "--no-compile",
            "--find-links",
            WHEELS,
            "--target",
            "site",
            "xferprof",
        )
        return folder / "site/xferprof/bin/xferprof"


AARCH64 = Board(
    "arm64",
    "aarch64-linux-gnu",
    "qemu-aarch64",
    FOLDER / "python3.10/bin/python3.10",
    FOLDER / "packages3.10",
)
ARMV7 = Board(
    "armhf",
    "arm-linux-gnueabihf",
    "qemu-arm",
    FOLDER / "armhf/usr/bin/python3",
    FOLDER / "armhf/usr/lib/python3/dist-packages",
)


@pytest.mark.parametrize(
    "machine, tool", [("aarch64", "aarch64-linux-gnu"), ("armv7l", "arm-linux-gnueabihf")]
)
def test_a_wheel_asks_no_more_than_pynqs_images_have(tmp_path, machine, tool):
    (wheel,) = WHEELS.glob(f"*-cp310-*_{machine}.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    assert (tmp_path / f"xferprof/_core.cpython-310-{tool}.so").exists()
    programs = [*tmp_path.rglob("*.so*"), tmp_path / "xferprof/bin/xferprof"]
    needs = execute([f"{tool}-readelf", "--version-info", *programs]).stdout
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 35
    assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", needs))) <= 30


@pytest.mark.parametrize("board", [AARCH64, ARMV7], ids=["aarch64", "armv7"])
def test_the_module_and_the_command_record_a_pynq_host(tmp_path, board):
    command = board.install(tmp_path)
    printed = board.run(tmp_path, board.python, HOST, "-", "own.db")
    assert_is_of_pynq_host(Trace(tmp_path / "own.db"), json.loads(printed))
    # This machine cannot start a program for ARM but through qemu.
    printed = board.run(
        tmp_path,
        command,
        "run",
        "-q",
        "-o",
        "run.db",
        "--",
        board.qemu,
        "-L",
        board.root,
        board.python,
        HOST,
        "-",
    )
    assert_is_of_pynq_host(Trace(tmp_path / "run.db"), json.loads(printed))
    assert "idma" in board.run(tmp_path, command, "report", "run.db")


def test_pynq_on_the_real_xrt_of_aarch64(tmp_path):
    """Debian's XRT with its shim for boards, on a stand-in for the kernel's driver."""
    AARCH64.install(tmp_path)
    (AARCH64.root / "dev/dri/by-path").mkdir(parents=True, exist_ok=True)
    driver = AARCH64.plug_in_card("sys/class/drm/renderD128/device", {"xclbinid": f"0 {uuid_of('zynq')}"})
    os.symlink(AARCH64.libraries, tmp_path / "lib")
    variables = with_xbutil(tmp_path, "Version : 2.13.466")
    host = [AARCH64.python, HOST, xclbin("zynq"), "trace.db"]
    printed = AARCH64.run(tmp_path, "-E", f"LD_PRELOAD={driver}", *host, XILINX_XRT=tmp_path, **variables)
    assert_is_of_pynq_host(Trace(tmp_path / "trace.db"), json.loads(printed))
    assert len(Truth(tmp_path / "card.log").of("h2d", "d2h")) == 6
