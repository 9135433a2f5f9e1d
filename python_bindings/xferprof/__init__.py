"""Records what a host program moves to and runs on an FPGA, and says how well the two overlap.

with xferprof.record("trace.db") as recording:
    ...
recording.trace.report()

In a notebook: `%load_ext xferprof`, and then `%%xferprof` above a cell or `%xferprof` before a statement.
"""

from . import _core
from ._core import Error
from ._magic import load_ipython_extension
from ._recording import Recording, name_buffer, pause, range, record, resume
from ._results import Check, Prediction, Text
from ._trace import Trace, open

__version__ = _core.version
__all__ = [
    "Check",
    "Error",
    "Prediction",
    "Recording",
    "Text",
    "Trace",
    "load_ipython_extension",
    "name_buffer",
    "open",
    "pause",
    "range",
    "record",
    "resume",
]
