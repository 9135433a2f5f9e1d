"""A DMA and a kernel on the modelled Zynq: pynq_host.py XCLBIN|- [TRACE|CAPTURE_LIBRARY]

Without an xclbin it uses no XRT. With a second argument it records its own loop, once everything has been made. It
prints PYNQ's version and what the model did, as JSON.
"""

import contextlib
import json
import sys

if sys.version_info >= (3, 12):
    import setuptools  # noqa: F401  it brings back distutils, which pynqmetadata imports

import pynq
import zynq_board


def recording(target=None):
    if target is None:
        return contextlib.nullcontext()
    if target.endswith(".db"):
        return __import__("xferprof").record(target)
    # What record() does, for a Python that the module was not built for. The journal is that of `xferprof run`.
    from xferprof_pynq_hooks import session

    earlier = session.earlier_objects()
    session.load(target)
    return session.attached(earlier, lambda: [globals()])


# PYNQ is for numpy 1, which Python 3.13 lacks. In numpy 2, an array's `device` cannot be set.
pynq.buffer.PynqBuffer.device = None
board = zynq_board.open_board(sys.argv[1] != "-")
if sys.argv[1] != "-":
    with open(sys.argv[1], "rb") as file:
        board._xrt_download(file.read())
dma, core = zynq_board.dma(board), zynq_board.kernel(board, "idma")
samples = pynq.allocate(4096, "u4")
scores = pynq.allocate(2048, "u4")

with recording(*sys.argv[2:]):
    for _ in range(3):
        dma.recvchannel.transfer(scores)
        dma.sendchannel.transfer(samples)
        dma.sendchannel.wait()
        dma.recvchannel.wait()
        core.register_map.data_1 = samples.device_address & 0xFFFFFFFF
        core.write(0x14, samples.device_address >> 32)
        core.write(0x00, 1)
        while not core.read(0x00) & 2:
            pass
print(json.dumps({"version": pynq.__version__, "modelled": zynq_board.truth}))
# PYNQ unmaps a buffer that has this attribute. Over XRT's shim for PCIe cards that would take a piece out of the heap.
for buffer in (samples, scores):
    vars(buffer).pop("memory", None)
