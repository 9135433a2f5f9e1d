"""The environment in which a host runs on XRT's real libxrt_hwemu and the stand-in simulator.

with emulation(tmp_path) as env:
    run = profile(tmp_path, [host("xrt_loops"), "serial", xclbin("emulated")], env=env)
"""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from support.card import BUILD


@contextmanager
def emulation(folder, exact_times=False):
    board = {
        "NumBoards": "1",
        "Devices": [{"Name": "xilinx_software_card_1_0", "DdrBanks": [{"Size": "1GB"}]}],
    }
    platform = {"UnifiedPlatform": "true", "ExpandedPR": "false", "Boards": [board]}
    (folder / "emconfig.json").write_text(
        json.dumps({"Version": {"FileVersion": "2.0"}, "Platform": platform})
    )
    # Debian's build corrupts its heap if a message outgrows the first, which holds these settings.
    debug_mode = "debug_mode=batch\n" if exact_times else ""
    (folder / "xrt.ini").write_text(
        f"[Emulation]\npacket_size=32768\n{debug_mode}[Debug]\npadding={'x' * 70000}\n"
    )
    user = f"xferprof-test-{os.getpid()}-{uuid4().hex[:8]}"  # names the folder of its sockets
    try:
        yield {
            "XCL_EMULATION_MODE": "hw_emu",
            "EMCONFIG_PATH": folder,
            "XRT_INI_PATH": folder / "xrt.ini",
            "SDACCEL_EM_RUN_DIR": folder,
            "USER": user,
            "LD_PRELOAD": BUILD / "hosts/libraries/libshort_sleep.so",
        }
    finally:
        shutil.rmtree(Path("/tmp") / user, ignore_errors=True)


def verilog_kernel(folder, variant):
    """The card's settings that put the Verilog kernel in the stand-in's place. See tests/simulator/rtl.py."""
    return {
        "RTL": variant,
        "RTL_LIBRARY": BUILD / "simulator/librtl_testbench.so",
        "VCD": folder / "sim.vcd",
        "COUNTERS": folder / "counters.txt",
    }
