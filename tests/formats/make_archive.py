"""Writes today's archive for tests/e2e/test_formats.py. Run it for a new format, and again before its release.

PYTHONPATH=tests build/venv/bin/python tests/formats/make_archive.py
"""

import shutil
import socket
import tarfile
import tempfile
from pathlib import Path

from support.card import PYTHON, ROOT, Trace, card_environment, execute, host, xclbin, xferprof

HOSTS = """
./xrt_loops pipelined vadd_x2.xclbin iterations=4 elements=65536
./opencl_loops pipelined vadd_x2.xclbin iterations=4 elements=65536
env -u CARD_LOG ./xrt_features regions vadd_x2.xclbin
python3 pynq_alveo.py serial vadd_x2.xclbin iterations=3
"""


def record(folder: Path) -> None:
    """Leaves a journal whose recorder was killed. It names nothing of the machine that made it."""
    for name in ("xrt_loops", "opencl_loops", "xrt_features"):
        execute(["objcopy", "--strip-debug", host(name), folder / name])
    shutil.copy(xclbin("vadd_x2"), folder)
    shutil.copy(ROOT / "tests/hosts/pynq_alveo.py", folder)
    (folder / "hosts.sh").write_text(HOSTS)
    variables = {"PATH": f"{Path(PYTHON).parent}:/usr/bin:/bin", "HOME": folder}
    command = ["sh", "-c", "sh -e hosts.sh >/dev/null; kill -KILL $PPID"]
    environment = card_environment(folder / "card.log", variables)
    xferprof("run", "-o", "cut.db", "--", *command, status=-9, cwd=folder, env=environment)
    session, machine = folder / "cut.db.journal/session", socket.gethostname().encode() + b"\0"
    session.write_bytes(
        session.read_bytes().replace(machine, b"example"[: len(machine) - 1].ljust(len(machine), b"\0"))
    )


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="example-", dir="/tmp") as name:
        folder = Path(name)
        record(folder)
        shutil.copytree(folder / "cut.db.journal", folder / "trace.db.journal")
        xferprof("recover", "trace.db", cwd=folder)
        number = Trace(folder / "trace.db").value("pragma user_version")
        with tarfile.open(ROOT / f"tests/formats/{number}.tar.xz", "w:xz") as archive:
            for member in ("trace.db", "cut.db.journal", "card.log"):
                archive.add(folder / member, member, filter=without_owner)


if __name__ == "__main__":
    main()
