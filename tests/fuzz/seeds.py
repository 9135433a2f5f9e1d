"""Makes the fuzzers' first inputs from real runs on the software card: seeds.py CORPUS_FOLDER"""

import re
import struct
import sys
import tempfile
from pathlib import Path

from support.card import CARD, card_environment, execute, host, profile, xclbin, xferprof
from support.emulation import emulation, verilog_kernel

BETWEEN = b"<next file>"
HOSTS = [("xrt_loops", "pipelined"), ("opencl_loops", "pipelined"), ("opencl_loops", "implicit")]

# The formats that the card cannot make.
DEVICE_TRACE = b"""HEADER
PID,%d
TraceID,1
Platform,card
Target,System Run
STRUCTURE
Group_Start,Compute Unit vadd_1,Activity in accelerator vadd:vadd_1
Dynamic_Row_Summary,1,Executions,x
MAPPING
1,frame
EVENTS
9001,0,20.5,1,KERNEL,1,1
9002,9001,21.5,1,KERNEL,1,1
9003,0,1.5,1,USER_RANGE,1,0
9004,0,2.5,2,COPY_BUFFER,1,8,0,1,8,1,0x1
9005,0,3.5,2,WRITE_BUFFER,8
DEPENDENCIES
"""
OLD_TIMELINE = b"""Timeline Trace
Time_msec,Name,Event
0.05,clEnqueueTask|1,START,,,,,,,,,,,1,
0.1,WRITE_BUFFER,QUEUE,0X0|bank1,64
0.2,WRITE_BUFFER,START,0X0|bank1|0X7,64,,,,,,,1,None
0.3,WRITE_BUFFER,END,0X0|bank1|0X7,64,,,,,,,1,2
0.3,DEPENDENCY_EVENT,,1,2
0.4,KERNEL|card-0|d|k|1:1:1|all,START,0X1,1,,,,,,,2
0.9,KERNEL|card-0|d|k|1:1:1|all,END,0X1,1,,,,,,,2
0.5,KERNEL|card-0|d|k|1:1:1|k_1,START,,1,1
0.6,KERNEL|card-0|d|k|1:1:1|k_1,END,,1,1
Footer,begin
Target,Hardware Emulation
"""
KERNEL_TIMELINE = b"""Device;Binary;Kernel;Compute Unit;Function;Data Type;Index;Start Time (ms);End Time (ms);Value
card-0;d;k;k_1;top;top;0;0,19;"1.000,25";0
"""


def vendor_files(folder: Path, program: str, scenario: str) -> bytes:
    (folder / "xrt.ini").write_text(
        "[Debug]\nopencl_trace=true\n" if "opencl" in program else "[Debug]\nnative_xrt_trace=true\n"
    )
    environment = card_environment(env={"XRT_INI_PATH": folder / "xrt.ini"})
    execute([host(program), scenario, xclbin("vadd_x2"), "iterations=3"], cwd=folder, env=environment)
    files = [path.read_bytes() for path in sorted(folder.glob("*_trace.csv"))]
    pid = int(re.findall(rb"PID,(\d+)", files[0])[0])
    return BETWEEN.join([*files, DEVICE_TRACE % pid])


def without_spare_ring(stream: bytes) -> bytes:
    """A short stream is its header and the start of its ring."""
    logged_bytes, written_bytes = struct.unpack_from("<QQ", stream, 16)
    stream = stream[: 32 + written_bytes + 64] if logged_bytes == 0 else stream
    # Reading the real programs' debug information would take most of the time.
    return stream.replace(b"/hosts/", b"/gone_/").replace(b"/lib/", b"/no_/")


def journal_files(folder: Path, program: str, scenario: str) -> bytes:
    script = '"$@" && cp -r "$XFERPROF_JOURNAL" copy'
    command = ["sh", "-c", script, "sh", host(program), scenario, xclbin("vadd_x2"), "iterations=3"]
    xferprof("run", "-q", "--", *command, cwd=folder, env=card_environment())
    return BETWEEN.join(
        path.name.encode()
        + b"\n"
        + (
            without_spare_ring(path.read_bytes())
            if path.suffix in (".events", ".names")
            else path.read_bytes()
        )
        for path in sorted((folder / "copy").iterdir())
    )


def waveform(folder: Path) -> bytes:
    """One short run of the Verilog kernel, without the idle cycles after it."""
    command = [host("xrt_loops"), "serial", xclbin("emulated"), "elements=3", "iterations=1"]
    with emulation(folder) as env:
        profile(folder, command, env=env, **verilog_kernel(folder, "starved"))
    end_ps = int((folder / "counters.txt").read_text().split()[1])
    text = (folder / "sim.vcd").read_bytes()
    return text[: text.index(b"\n#", text.index(b"#%d\n" % end_ps))] + b"\n"


def main(corpus: Path) -> None:
    seeds = {
        "import/old": OLD_TIMELINE + BETWEEN + KERNEL_TIMELINE,
        "import/summary": b'{"files": [{"name": "1.csv"}]}',
    }
    seeds.update({f"xclbin/{path.stem}": path.read_bytes() for path in CARD.glob("*.xclbin")})
    for program, scenario in HOSTS:
        for reader, make in (("import", vendor_files), ("journal", journal_files)):
            with tempfile.TemporaryDirectory() as folder:
                seeds[f"{reader}/{program}_{scenario}"] = make(Path(folder), program, scenario)
    with tempfile.TemporaryDirectory() as folder:
        seeds["waveform/starved"] = waveform(Path(folder))
    for name, contents in seeds.items():
        (corpus / name).parent.mkdir(parents=True, exist_ok=True)
        (corpus / name).write_bytes(contents)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
