"""Python runs this at its start under `xferprof run`. It waits for PYNQ, and then steps out of the way."""

import gc  # noqa: F401  (the capture library times collections through it, and imports nothing itself)
import importlib
import os
import sys


def _attach() -> None:
    importlib.import_module("xferprof_pynq_hooks.session").attach_for_good()


def _install() -> None:
    try:
        sys.meta_path.insert(
            0, importlib.import_module("xferprof_pynq_hooks.imports").AfterImport({"pynq": _attach})
        )
    finally:
        here = os.path.dirname(os.path.abspath(__file__))
        sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    # This file hides any other of its name, such as the distribution's.
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        sys.modules[__name__] = ours
        if error.name != __name__:
            raise


_install()
