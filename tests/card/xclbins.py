"""Writes the software card's xclbins: python -m card.xclbins FOLDER. The layout is that of XRT's xclbin.h."""

import hashlib
import io
import struct
import sys
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from card import npu_files

FIRST_CU_ADDRESS = 0x1800000
NO_ADDRESS = 2**64 - 1
PROTOCOLS = ["ap_ctrl_hs", "ap_ctrl_chain", "ap_ctrl_none", "ap_ctrl_me", "accel_adapter", "fast_adapter"]
DDR = ["DDR[0]", "DDR[1]"]


@dataclass
class Kernel:
    """`arguments` are like "in1* out* size": a star marks a buffer and a tilde a stream."""

    name: str
    arguments: str
    banks: list = field(default_factory=lambda: [0])  # of each CU
    protocol: str = "ap_ctrl_hs"
    mailbox: bool = False

    def xml(self, addresses):
        ports = '<port name="M_AXI_GMEM" mode="master" range="0xFFFFFFFF" dataWidth="32" portType="addressable" base="0x0"/>'
        ports += '<port name="S_AXI_CONTROL" mode="slave" range="0x10000" dataWidth="32" portType="addressable" base="0x0"/>'
        arguments = ""
        offset = 0x20 if self.mailbox else 0x10
        for index, word in enumerate(self.arguments.split()):
            name = word.rstrip("*~")
            kinds = {"*": (1, "M_AXI_GMEM", 8, "int*"), "~": (4, name, 8, "stream")}
            space, port, size, c_type = kinds.get(word[-1], (0, "S_AXI_CONTROL", 4, "int"))
            if space == 4:
                mode = "write_only" if name.startswith("out") else "read_only"
                ports += (
                    f'<port name="{name}" mode="{mode}" range="" dataWidth="32" portType="stream" base=""/>'
                )
            arguments += (
                f'<arg name="{name}" addressQualifier="{space}" id="{index}" port="{port}" size="{size:#x}" '
                f'offset="{offset:#x}" hostOffset="0x0" hostSize="{size:#x}" type="{c_type}"/>'
            )
            offset += size + 4
        if self.protocol == "fast_adapter":  # XRT drops its last argument, which is the adapter's own
            arguments += '<arg name="nextDescriptorAddr" addressQualifier="0" id="" port="S_AXI_CONTROL" size="0x8" offset="0x4" hostOffset="0x0" hostSize="0x8" type="int"/>'
        instances = "".join(
            f'<instance name="{self.name}_{number}">'
            + (
                f'<addrRemap base="{address:#x}" range="0x10000" port="S_AXI_CONTROL"/>'
                if address != NO_ADDRESS
                else ""
            )
            + "</instance>"
            for number, address in enumerate(addresses, 1)
        )
        extras = 'countedAutoRestart="1" mailbox="both"' if self.mailbox else ""
        return (
            f'<kernel name="{self.name}" language="c" vlnv="xilinx.com:hls:{self.name}:1.0" workGroupSize="1" '
            f'preferredWorkGroupSizeMultiple="0" interrupt="true" hwControlProtocol="{self.protocol}" {extras}>'
            f'{ports}{arguments}<compileWorkGroupSize x="1" y="1" z="1"/><maxWorkGroupSize x="1" y="1" z="1"/>'
            f"{instances}</kernel>"
        )


def pack(sections, mode=0):
    start = 456 + 40 * len(sections)
    table = body = b""
    for kind, data in sections:
        table += struct.pack("<I16s4xQQ", kind, b"", start + len(body), len(data))
        body += data + bytes(-len(data) % 8)
    preamble = struct.pack("<8si28s256sQ", b"xclbin2", -1, b"\xff" * 28, b"\xff" * 256, 1)
    versions = struct.pack("<QQQHBBHH16x", start + len(body), 0, 0, 0, 2, 13, mode, 0)
    names = struct.pack(
        "<64s16s16xI4x", b"xilinx_software_card_1_0", hashlib.md5(body).digest(), len(sections)
    )
    return preamble + versions + names + table + body


def xclbin(
    kernels,
    banks=DDR,
    family="virtexuplus",
    simulator=None,
    first_bank_address=0x4000000000,
    interrupts=range(128),
):
    """Kernels with streams are joined in the order given."""
    memories = [
        struct.pack(
            "<BB6xQQ16s",
            1,
            any(index in kernel.banks for kernel in kernels),
            1 << 20,
            first_bank_address + (index << 34),
            name.encode(),
        )
        for index, name in enumerate(banks)
    ]
    ips, connections, descriptions = [], [], ""
    for kernel in kernels:
        addresses = []
        for number, bank in enumerate(kernel.banks, 1):
            addresses.append(
                NO_ADDRESS if kernel.protocol == "ap_ctrl_none" else FIRST_CU_ADDRESS + (len(ips) << 16)
            )
            for index, word in enumerate(kernel.arguments.split()):
                if word.endswith("~") and word.startswith("out"):
                    memories.append(struct.pack("<BB6xQQ16s", 9, 1, 0, 0, b"dc_%d" % len(memories)))
                if word[-1] in "*~":
                    connections.append(
                        struct.pack("<iii", index, len(ips), bank if word[-1] == "*" else len(memories) - 1)
                    )
            properties = 1 | interrupts[len(ips)] << 1 | PROTOCOLS.index(kernel.protocol) << 8
            ips.append(
                struct.pack(
                    "<IIQ64s", 1, properties, addresses[-1], f"{kernel.name}:{kernel.name}_{number}".encode()
                )
            )
        descriptions += kernel.xml(addresses)
    xml = (
        '<?xml version="1.0" encoding="UTF-8"?>\n<project name="design">'
        '<platform vendor="xilinx" boardid="software" name="card" featureRomTime="0"><version major="1" minor="0"/>'
        f'<device name="fpga0" fpgaDevice="{family}:part:package:-2:e" addrWidth="0">'
        f'<core name="OCL_REGION_0" target="{"hw_em" if simulator else "bitstream"}" type="clc_region" clockFreq="0MHz" '
        'numComputeUnits="60"><kernelClocks><clock port="DATA_CLK" frequency="300MHz"/></kernelClocks>'
        f"{descriptions}</core></device></platform></project>\n"
    )
    sections = [
        (6, struct.pack("<i4x", len(memories)) + b"".join(memories)),
        (8, struct.pack("<i4x", len(ips)) + b"".join(ips)),
        (7, struct.pack("<i", len(connections)) + b"".join(connections)),
        (2, xml.encode()),
    ]
    return pack([(0, simulator), *sections], mode=4) if simulator else pack(sections)


def simulator_archive():
    """What XRT unzips, and runs in the place of Vivado's simulator."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for path in sorted((Path(__file__).parents[1] / "simulator").glob("*.py")):
            name = "simulate.sh" if path.name == "simulator.py" else path.name
            entry = zipfile.ZipInfo(f"behav_waveform/xsim/{name}")
            entry.external_attr = 0o100755 << 16
            files.writestr(entry, path.read_bytes())
    return archive.getvalue()


def vadd(*banks, **options):
    return Kernel("vadd", "in1* in2* out* size", list(banks), **options)


def designs():
    copy = "in* out* size"
    return {
        "basic": xclbin([vadd(0, 0), Kernel("copy", copy), Kernel("far", copy, [1])]),
        **{f"vadd_x{count}": xclbin([vadd(*[0] * count)]) for count in (1, 2, 4, 8)},
        "hbm": xclbin([vadd(*range(32))], banks=[f"HBM[{index}]" for index in range(32)]),
        "rewrites": xclbin([Kernel("copy", "in1* out* size", [0, 0]), vadd(0)]),
        "chain": xclbin([vadd(0, protocol="ap_ctrl_chain")]),
        "fast_adapter": xclbin([vadd(0, protocol="fast_adapter")]),
        "crossed_interrupts": xclbin([vadd(0, 0)], interrupts=[1, 0]),
        "npu": pack(npu_files.xclbin_sections()),
        "mailbox": xclbin([Kernel("counter", "in* out* size increment", mailbox=True)]),
        "streams": xclbin(
            [
                Kernel("reader", "in* out~ size"),
                Kernel("filter", "in~ out~", protocol="ap_ctrl_none"),
                Kernel("writer", "in~ out* size"),
            ]
        ),
        "zynq": xclbin([vadd(0)], banks=["PSDDR"], family="zynquplus", first_bank_address=0x10000000),
        "emulated": xclbin([vadd(0, 0)], banks=["bank0"], simulator=simulator_archive()),
    }


if __name__ == "__main__":
    for design, image in designs().items():
        (Path(sys.argv[1]) / f"{design}.xclbin").write_bytes(image)
