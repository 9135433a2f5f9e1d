"""Lists the functions in XRT's or OpenCL's headers that move data or start work, against the capture library."""

import argparse
import ctypes
import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from support.card import BUILD, execute
from support.machines import CAPTURE_LIBRARY
from support.symbols import function_names

# In a function's own name, without its class. They err towards too many, which HARMLESS then answers.
VERBS = re.compile(
    "sync|copy|read|write|fill|migrate|start|exec|enqueue|submit|resume|launch|dispatch|send|receive|run$|^clCommand(?!Barrier)",
    re.IGNORECASE,
)
HARMLESS = {
    "reads or steers the device's own monitors": r".*(Profiling|TraceData|IPStatus|BandwidthMBps)|.*::profiling::.*",
    "sets up or asks about an object": r"x?cl(Create|Destroy|Set)\w+|xclStartQueue|xclIPSetReadRange|.*::(async_status|get_\w+)|xrt::set_read_range",
    "is one register, or a graph's parameter": r".*_aie_reg|.*ReadRTP|xrt::graph::read_port",
    "runs the host's own functions, whose calls are recorded": r"xrt::pipeline::execute",
    "only signals": r"xrt::run::submit_signal",
}
MISSED = "MISSED"
DECLARATIONS = {"FunctionDecl", "CXXMethodDecl"}


def declarations(node: dict) -> Iterator[dict]:
    if node.get("kind") in DECLARATIONS and "mangledName" in node and not node.get("pure"):
        yield node
    elif not node.get("kind", "").endswith("TemplateDecl"):
        for inner in node.get("inner", []):
            yield from declarations(inner)


def declared_symbols(headers: Sequence[Path], folders: Sequence[Path]) -> set[str]:
    """Those that a library must define. Inline functions only call these."""
    source = "".join(f'#include "{header.resolve()}"\n' for header in headers)
    command = ["clang++", "-std=c++17", "-w", "-fsyntax-only", "-xc++", "-", "-Xclang", "-ast-dump=json"]
    command += [f"-I{folder}" for folder in folders] + [
        "-DCL_TARGET_OPENCL_VERSION=300",
        "-DCL_ENABLE_BETA_EXTENSIONS",
    ]
    is_opencl = all(header.name.startswith("cl") for header in headers)
    declared, inline = set(), set()
    for prefix in ["cl"] if is_opencl else ["xrt", "xcl"]:
        dump = execute([*command, "-Xclang", f"-ast-dump-filter={prefix}"], input=source).stdout
        for text in re.findall(r"^\{$.*?^\}$", dump, re.MULTILINE | re.DOTALL):
            for node in declarations(json.loads(text)):
                has_body = any(inner.get("kind") == "CompoundStmt" for inner in node.get("inner", []))
                (inline if has_body else declared).add(node["mangledName"])
    return declared - inline


def treatments(headers: Sequence[Path], folders: Sequence[Path]) -> list[tuple[str, str, str]]:
    """Each function's name, its symbol, and what happens when a host calls it."""
    capture, loader = ctypes.CDLL(str(BUILD / CAPTURE_LIBRARY)), ctypes.CDLL("libOpenCL.so.1")
    rows = []
    for symbol, name in function_names(declared_symbols(headers, folders)).items():
        is_opencl = re.match("cl[A-Z]", name)
        if not (is_opencl or name.startswith(("xrt", "xcl"))) or not VERBS.search(name.split("::")[-1]):
            continue
        ask = capture.xferprof_capture_opencl_coverage if is_opencl else capture.xferprof_capture_xrt_coverage
        harmless = [f"harmless: {why}" for why, names in HARMLESS.items() if re.fullmatch(names, name)]
        # In the order of Coverage, in core/capture/unrecorded.h. What the loader has need not be looked up.
        by_coverage = [
            (harmless or [MISSED])[0],
            "recorded",
            "reported",
            MISSED if hasattr(loader, symbol) else "reported",
        ]
        rows.append((name, symbol, by_coverage[ask(symbol.encode())]))
    return sorted(rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/entry-points", description=__doc__)
    parser.add_argument("-I", dest="folders", action="append", type=Path, default=[], metavar="FOLDER")
    parser.add_argument("headers", nargs="+", type=Path, metavar="HEADER")
    arguments = parser.parse_args()
    rows = treatments(arguments.headers, arguments.folders)
    for name, symbol, treatment in rows:
        print(f"{name:44} {treatment}" + (f" {symbol}" if treatment == MISSED else ""))
    return int(any(treatment == MISSED for *_, treatment in rows))


if __name__ == "__main__":
    sys.exit(main())
