"""Adds vectors through the real pyxrt, as PYNQ 3.1 reaches XRT: pyxrt_host.py XCLBIN"""

import sys

import pyxrt

ELEMENTS = 1024
BYTES = 4 * ELEMENTS

device = pyxrt.device(0)
context = pyxrt.hw_context(device, device.register_xclbin(pyxrt.xclbin(sys.argv[1])))
vadd = pyxrt.kernel(context, "vadd")
a, b, total = (pyxrt.bo(device, BYTES, pyxrt.bo.normal, vadd.group_id(index)) for index in range(3))
for value in range(1, 5):
    for buffer in (a, b):
        buffer.write(value.to_bytes(4, "little") * ELEMENTS, 0)
        buffer.sync(pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE, BYTES, 0)
    vadd(a, b, total, ELEMENTS).wait()
    total.sync(pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE)
    assert bytes(total.map())[:4] == (2 * value).to_bytes(4, "little")
