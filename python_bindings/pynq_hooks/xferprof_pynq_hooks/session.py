"""Attaches to PYNQ, pyxrt and PyOpenCL for the length of a recording, whatever they have done before."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import gc
import os
import sys
from typing import Any, Callable, Iterable, Iterator, Mapping

from .blocks import Blocks
from .drivers import Drivers
from .imports import AfterImport
from .interrupts import Interrupts
from .library import Library, encode
from .mappings import Mappings
from .objects import Objects, address_of, handle_of, is_a
from .overlays import Overlays
from .patches import Patches

# With their modules, in the order in which the library must hear of their objects.
_FOLLOWED_CLASSES = {
    "CDLL": "ctypes",
    "Device": "pynq.pl_server.device",
    "ExecBo": "pynq.pl_server.xrt_device",
    "PynqBuffer": "pynq.buffer",
    "MMIO": "pynq.mmio",
    "Register": "pynq.registers",
    "DefaultIP": "pynq.overlay",
    "_InterruptController": "pynq.interrupt",
}

_library: Library | None = None
_attachment: Attachment | None = None


def load(path: os.PathLike[str]) -> Library:
    """A process has one capture library: this one is loaded only if it has none."""
    global _library
    active_library()
    _library = _library or Library(os.fspath(path))
    return _library


def active_library() -> Library | None:
    global _library
    if (
        _library is None
        and "XFERPROF_JOURNAL" in os.environ
        and hasattr(ctypes.PyDLL(None), "xferprof_capture_start")
    ):  # type: ignore[arg-type,unused-ignore]
        _library = Library(None)
    return _library if _library and _library.is_active() else None


class Attachment:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.patches = Patches(library)
        self.objects = Objects(self.patches)
        self.blocks = Blocks(self.patches, self.objects)
        self.mappings = Mappings(self.patches, self.blocks)
        self.interrupts = Interrupts(self.patches, self.blocks, self.mappings)
        self.drivers = Drivers(self.patches, self.blocks, self.interrupts)
        steps = {
            "pynq": self.follow_pynq,
            "pynq.lib.dma": self.drivers.follow_dma,
            "pynq.lib.video.dma": self.drivers.follow_video,
        }
        actions: dict[str, Callable[[], object]] = {
            name: self.patches.harmless()(step) for name, step in steps.items() if name not in sys.modules
        }
        finder = AfterImport(actions)
        sys.meta_path.insert(0, finder)
        self.patches.callback(sys.meta_path.remove, finder)
        for name in steps.keys() - actions.keys():
            with self.patches.harmless():
                steps[name]()

    def follow_pynq(self) -> None:
        self.objects.follow_allocations()
        self.mappings.follow()
        self.interrupts.follow()
        self.drivers.follow_ips()
        Overlays(self.patches, self.blocks).follow()
        remote = getattr(sys.modules.get("pynq.pl_server.remote_device"), "RemoteDevice", None)
        if remote is not None:
            self.patches.after(remote, "__init__", self.objects.device_key)

    def redirect_functions(self, library: ctypes.CDLL) -> None:
        """ctypes keeps each function that it has looked up. They stay redirected, as bound hooks do."""
        for name, function in list(vars(library).items()):
            if name.startswith(("xcl", "xrt", "cl", "munmap")) and isinstance(function, library._FuncPtr):
                address_of(function).value = self.library.replacement(encode(name), address_of(function))

    def catch_up(self, earlier: list[Any]) -> None:
        """Tells the library of what `earlier_objects` found."""
        steps: dict[str, Callable[[Any], object]] = {
            "CDLL": self.redirect_functions,
            "Device": self.objects.device_key,
            "ExecBo": lambda bo: self.library.xcl_packet(handle_of(bo.device), bo.bo, bo.ptr),
            "PynqBuffer": self.objects.buffer_key,
            "MMIO": self.mappings.watch_mmio,
            "Register": self.mappings.watch_register,
            "DefaultIP": self.drivers.describe_ip,
            "_InterruptController": self.interrupts.ignore_controller,
        }
        for name, module in _FOLLOWED_CLASSES.items():
            for value in earlier:
                if is_a(value, module, name):
                    with self.patches.harmless():
                        steps[name](value)

    def name_things(self, namespaces: Iterable[Mapping[str, Any]]) -> None:
        for namespace in namespaces:
            with self.patches.harmless():
                self.objects.name_from(namespace)

    def name_cells(self) -> None:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        for file, count in list(getattr(getattr(shell, "compile", None), "_filename_map", {}).items())[-200:]:
            self.library.alias_file(encode(file), encode(f"In[{count}]"))


def attach_for_good() -> None:
    """Under `xferprof run`, when PYNQ has been imported."""
    global _attachment
    library = active_library()
    if library is not None and _attachment is None:
        _attachment = Attachment(library)
        # For buffers that were assigned to nothing when they were made, as in a list or a dictionary.
        atexit.register(_attachment.name_things, [getattr(sys.modules.get("__main__"), "__dict__", {})])


def earlier_objects() -> list[Any]:
    """Finds what was made before the recording.

    It goes through the whole heap, so call it before the clock starts, or its time is taken for the program's.
    """
    if _attachment is not None:
        return []
    kinds = [
        kind
        for name, module in _FOLLOWED_CLASSES.items()
        if (kind := getattr(sys.modules.get(module), name, None))
    ]
    for kind in kinds:  # it grows
        kinds.extend(type.__subclasses__(kind))
    wanted = set(kinds)
    return [value for value in gc.get_objects() if type(value) in wanted]


@contextlib.contextmanager
def attached(earlier: list[Any], namespaces: Callable[[], Iterable[Mapping[str, Any]]]) -> Iterator[None]:
    """`earlier` is emptied, so that the program can free its buffers."""
    global _attachment
    library = active_library()
    assert library is not None
    with contextlib.ExitStack() as ending:
        if _attachment is None:
            _attachment = Attachment(library)
            ending.callback(globals().__setitem__, "_attachment", None)
            ending.enter_context(_attachment.patches)
            _attachment.catch_up(earlier)
        earlier.clear()
        ending.callback(_attachment.name_cells)
        ending.callback(lambda attachment: attachment.name_things(namespaces()), _attachment)
        _attachment.name_things(namespaces())
        yield


def name_buffer(buffer: object, name: str) -> bool:
    attach_for_good()
    key = _attachment.objects.buffer_key(buffer) if _attachment else 0
    if _attachment and key:
        _attachment.objects.name(key, name)
    return bool(key)
