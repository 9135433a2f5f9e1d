"""Reads the names in ELF files of any architecture."""

import re
from pathlib import Path

from support.card import execute


def symbols(path, defined):
    """The global symbols that a library or an object file defines, or else those that it needs."""
    rows = [line.split() for line in execute(["readelf", "--wide", "--syms", path]).stdout.splitlines()]
    rows = [row for row in rows if len(row) >= 8 and row[4] in ("GLOBAL", "WEAK")]
    return {row[7].split("@")[0] for row in rows if (row[6] != "UND") == defined}


def xrt_names_in(capture_library):
    """The symbols of XRT that a capture library hooks or calls. It holds them as texts."""
    texts = Path(capture_library).read_bytes().split(b"\0")
    pattern = rb"(_ZNK?(3xrt|8xrt_core)|_Z\d+(xrt|xcl)|(xrt|xcl)[A-Z])\w+"
    return {text.decode() for text in texts if re.fullmatch(pattern, text)}


def function_names(mangled):
    """Each symbol's name without its arguments."""
    mangled = sorted(mangled)
    lines = execute(["c++filt", "--no-params"], input="\n".join(mangled)).stdout.splitlines()
    return dict(zip(mangled, lines, strict=True))
