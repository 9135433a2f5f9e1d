"""Times the loading of overlays on a board, and keeps up with what each puts where."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

from .blocks import Blocks
from .library import Role
from .patches import Patches


class Overlays:
    def __init__(self, patches: Patches, blocks: Blocks) -> None:
        self.patches, self.library, self.blocks = patches, patches.library, blocks

    def follow(self) -> None:
        pynq = sys.modules["pynq"]
        self.patches.wrap(pynq.Bitstream, "download", self.make_download)
        self.patches.wrap(pynq.Device, "set_bitfile_name", self.make_read_metadata)
        self.patches.after(
            pynq.Device, "update_partial_region", lambda device: self.blocks.follow_design(device, False)
        )

    def timed(
        self, name: str, role: Role, device: Any, path: str, action: Callable[[], Any], loads: bool
    ) -> Any:
        """On an Alveo card, XRT's hooks see the load."""
        key, recorded, failed = 0, False, True
        with self.patches.harmless():
            if device.has_capability("MEMORY_MAPPED"):
                key = self.blocks.objects.device_key(device)
                function = self.library.function_named(name, role)
                recorded = self.library.load_began(function, key, os.fsencode(path))
        try:
            result = action()
            failed = False
            return result
        finally:
            if recorded:
                self.library.load_ended(key, os.fsencode(path) if loads else b"", failed)

    def make_download(self, original: Any) -> Any:
        def download(bitstream: Any, *arguments: Any, **options: Any) -> Any:
            device, is_whole = bitstream.device, not bitstream.partial
            result = self.timed(
                "Bitstream.download",
                Role.LOAD,
                device,
                bitstream.bitfile_name,
                lambda: original(bitstream, *arguments, **options),
                loads=is_whole,
            )
            with self.patches.harmless():
                self.blocks.follow_design(device, is_new_design=is_whole)
            return result

        return download

    def make_read_metadata(self, original: Any) -> Any:
        """On a board this takes longer than the download. PYNQ has it from 3.0 on."""

        def read_metadata(device: Any, bitfile_name: str) -> Any:
            return self.timed(
                "Overlay metadata",
                Role.SETUP,
                device,
                bitfile_name,
                lambda: original(device, bitfile_name),
                loads=False,
            )

        return read_metadata
