"""Where the package keeps the command, the capture library and the hooks for PYNQ."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from typing import Any

PREFIX = Path(__file__).absolute().parent
COMMAND = PREFIX / "bin/xferprof"
CAPTURE_LIBRARY = PREFIX / "lib/xferprof/libxferprof_capture.so"
PYTHON_HOOKS = PREFIX / "share/xferprof/python"


def hooks() -> Any:
    """The package xferprof_pynq_hooks, which `xferprof run` may have loaded already."""
    name = "xferprof_pynq_hooks"
    if name not in sys.modules:
        spec = importlib.machinery.PathFinder.find_spec(name, [str(PYTHON_HOOKS)])
        if spec is None or spec.loader is None:
            raise ImportError(f"{PYTHON_HOOKS} is missing: the installation is incomplete")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return importlib.import_module(f"{name}.session")
