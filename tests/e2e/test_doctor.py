"""`xferprof doctor`, on machines that the tests make up out of folders and variables."""

import os
import re
import shutil

from support.card import CARD, XFERPROF, card_environment, execute, xferprof


def checkups(text):
    return {
        topic.strip(): (health, rest)
        for health, topic, rest in re.findall(r"^(\w+) +(.{12}) (.*(?:\n .*)*)", text, re.MULTILINE)
    }


def doctor(folder, **variables):
    return checkups(xferprof("doctor", cwd=folder, env=card_environment(env=variables)).stdout)


def test_it_names_the_installed_runtimes_and_leaves_no_file(tmp_path):
    found = doctor(tmp_path)
    version = execute(["dpkg-query", "-W", "-f", "${Version}", "libxrt1"]).stdout
    assert re.search(r"2\.\d+", found["XRT"][1]).group() in version
    assert str(CARD / "lib/libxrt_core.so.2") in found["XRT shim"][1]
    assert "with layers; drivers: xilinx" in found["OpenCL"][1]
    assert "CLOCK_MONOTONIC" in found["Clock"][1]
    assert str(tmp_path) in found["File system"][1]
    assert list(tmp_path.iterdir()) == []


def test_emulation_chooses_the_shim(tmp_path):
    found = doctor(tmp_path, XCL_EMULATION_MODE="hw_emu")
    assert found["XRT shim"][0] == "ok"
    assert "libxrt_hwemu" in found["XRT shim"][1]
    assert "debug_mode" in found["Emulation"][1]
    assert doctor(tmp_path, XCL_EMULATION_MODE="hw")["Emulation"][0] == "warning"
    assert "is missing" in doctor(tmp_path, XILINX_XRT=tmp_path)["XRT shim"][1]


def test_old_runtimes_are_recognised_and_pynq_is_not_imported(tmp_path):
    execute(["cc", "-shared", "-x", "c", os.devnull, "-o", tmp_path / "libOpenCL.so.1"])
    shutil.copy(tmp_path / "libOpenCL.so.1", tmp_path / "libxrt_coreutil.so.2.8.743")
    (tmp_path / "libxrt_coreutil.so.2").symlink_to("libxrt_coreutil.so.2.8.743")
    (tmp_path / "pynq").mkdir()
    (tmp_path / "pynq/__init__.py").write_text(
        '__version__ = "3.0.1"\nraise SystemExit("probing the board")\n'
    )
    found = doctor(tmp_path, LD_LIBRARY_PATH=tmp_path, PYTHONPATH=tmp_path)
    assert (found["XRT"][0], found["XRT"][1][:7]) == ("warning", "2.8.743")
    assert "without layers" in found["OpenCL"][1]
    assert (found["PYNQ"][0], found["PYNQ"][1][:5]) == ("ok", "3.0.1")


def test_a_command_without_its_library_is_a_problem(tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(XFERPROF, tmp_path / "bin")
    assert checkups(execute([alone, "doctor"], status=1, cwd=tmp_path).stdout)["Capture"][0] == "PROBLEM"
