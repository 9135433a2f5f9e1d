"""Debian's XRT 2.25, which `scripts/test --xrt-latest` unpacks, with the ordinary build of the capture library."""

from pathlib import Path

from support.card import BUILD
from support.machines import CAPTURE_LIBRARY, Machine

FOLDER = BUILD / "xrt-latest"
HEADERS = [FOLDER / "include", FOLDER / "include/xrt"]
LATEST = Machine(FOLDER / "root", "x86_64-linux-gnu", "qemu-x86_64", FOLDER, BUILD / CAPTURE_LIBRARY, HEADERS)


def built(source, *flags):
    libraries = [LATEST.libraries / "libxrt_coreutil.so", LATEST.libraries / "libuuid.so.1"]
    return LATEST.compile(source, Path(source).stem + "".join(flags), *libraries, *flags)


def link_in_sysfs(card, *names):
    for name in names:
        link = LATEST.root / "sys" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.symlink_to("../" * name.count("/") + card)
