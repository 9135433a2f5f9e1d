"""Writes an NPU's xclbin and ELF files, in the shapes that mlir-aie gives them."""

import struct

KERNELS = ["MLIR_AIE", "SECOND"]
FIRST_KERNEL_ID = 0x901
# Name, whether it is a buffer, and size.
ARGUMENTS = [("opcode", 0, 8), ("instr", 1, 8), ("ninstr", 0, 4), ("bo0", 1, 8), ("bo1", 1, 8), ("bo2", 1, 8)]


def kernel_xml(name, kernel_id):
    arguments, offset = "", 0
    for index, (argument, is_buffer, size) in enumerate(ARGUMENTS):
        arguments += (
            f'<arg name="{argument}" addressQualifier="{is_buffer}" id="{index}" size="{size:#x}" '
            f'offset="{offset:#x}" hostOffset="0x0" hostSize="{size:#x}" type="{"void*" if is_buffer else "uint"}"/>'
        )
        offset += size
    return (
        f'<kernel name="{name}" language="c" type="dpu">'
        f'<extended-data subtype="1" functional="0" dpu_kernel_id="{kernel_id:#x}"/>'
        f'{arguments}<instance name="MLIRAIE"/></kernel>'
    )


def partition(kernel_ids):
    """The structures aie_partition, aie_pdi and cdo_group, and then their arrays and an empty name."""
    pdi_at, group_at, ids_at = 184, 280, 376
    zeros_at = ids_at + 8 * len(kernel_ids)
    return (
        struct.pack("<4xII20xH6xII72xIII52x", zeros_at, 2048, 1, 1, zeros_at, 1, pdi_at, zeros_at)
        + struct.pack("<16xIIII64x", 16, zeros_at, 1, group_at)
        + struct.pack("<IB3xQII72x", zeros_at, 1, 1, len(kernel_ids), ids_at)
        + struct.pack(f"<{len(kernel_ids)}Q16x", *kernel_ids)
    )


def xclbin_sections():
    """As in real ones, the part is a Virtex 7, and there is a vadd that does not exist."""
    ids = range(FIRST_KERNEL_ID, FIRST_KERNEL_ID + len(KERNELS))
    banks = [struct.pack("<BB6xQQ16s", 2, 1, 65536, 0x4000000, name) for name in (b"HOST", b"SRAM")]
    ips = [struct.pack("<IIQ64s", 1, 0x101, 0x80000, b"vadd:vadd_1")]
    connections = []
    for name, kernel_id in zip(KERNELS, ids):
        for index, (argument, is_buffer, _) in enumerate(ARGUMENTS):
            connections += [struct.pack("<iii", index, len(ips), argument == "instr")] * is_buffer
        ips.append(struct.pack("<IIQ64s", 7, 1 | kernel_id << 16, 2**64 - 1, f"{name}:MLIRAIE".encode()))
    xml = (
        '<?xml version="1.0" encoding="utf-8"?>\n<project name="design"><platform name="ipu">'
        '<device name="fpga0" fpgaDevice="virtex7:xc7vx485t:ffg1157:-1"><core name="OCL_REGION_0">'
        f"{''.join(map(kernel_xml, KERNELS, ids))}</core></device></platform></project>\n"
    )
    return [
        (6, struct.pack("<i4x", len(banks)) + b"".join(banks)),
        (8, struct.pack("<i4x", len(ips)) + b"".join(ips)),
        (7, struct.pack("<i", len(connections)) + b"".join(connections)),
        (2, xml.encode()),
        (32, partition(ids)),
    ]


def note(value):
    return struct.pack("<III4s", 4, len(value), 4, b"XRT") + value


def elf(instructions, whole):
    """A whole one needs no xclbin, and names a kernel `main` of three buffers."""
    progbits, symtab, strtab, notes, group = 1, 2, 3, 7, 17
    # Name, type, contents, link, info and the size of an entry. The first has the number 1.
    sections = [
        (".ctrltext", progbits, instructions, 0, 0, 0),
        (".note.xrt.UID", notes, note(bytes(range(16))), 0, 0, 0),
    ]
    if whole:
        names = b"\0_Z4mainPcPcPc\0sequence\0"
        function, its_object = (
            struct.pack("<I8xBxH", 1, 0x12, 0),
            struct.pack("<I8xBxH", names.index(b"seq"), 0x11, 1),
        )
        sections += [
            (".strtab", strtab, names, 0, 0, 0),
            (".symtab", symtab, bytes(16) + function + its_object, 3, 1, 16),
            (".group", group, struct.pack("<II", 1, 1), 4, 2, 4),
            (".note.xrt.configuration", notes, note(struct.pack("<I", 1)), 0, 0, 0),
        ]
    section_names = "\0".join(["", *(section[0] for section in sections), ".shstrtab", ""]).encode()
    sections.append((".shstrtab", strtab, section_names, 0, 0, 0))
    header_bytes, body, table = 52, b"", bytes(40)
    for name, kind, data, link, info, entry_bytes in sections:
        name_at = section_names.index(f"\0{name}\0".encode()) + 1
        table += struct.pack(
            "<II8xIIIIII", name_at, kind, header_bytes + len(body), len(data), link, info, 4, entry_bytes
        )
        body += data + bytes(-len(data) % 4)
    for_aie2p, version = 0x45, 0x10 if whole else 2
    identity = struct.pack("<4sBBBBB7x", b"\x7fELF", 1, 1, 1, for_aie2p, version)
    counts = struct.pack("<HHHHHH", header_bytes, 32, 0, 40, len(sections) + 1, len(sections))
    return identity + struct.pack("<HHI8xI4x", 2, 1, 1, header_bytes + len(body)) + counts + body + table
