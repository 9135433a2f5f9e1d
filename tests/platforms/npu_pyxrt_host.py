"""A host of mlir-aie's usual shape, through the real pyxrt: npu_pyxrt_host.py XCLBIN RUN_US"""

import sys

import pyxrt

TO_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE
FROM_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE

device = pyxrt.device(0)
context = pyxrt.hw_context(device, device.register_xclbin(pyxrt.xclbin(sys.argv[1])))
kernel = pyxrt.kernel(context, "MLIR_AIE")
instructions = pyxrt.bo(device, 1024, pyxrt.bo.cacheable, kernel.group_id(1))
a, b, out = (pyxrt.bo(device, 4096, pyxrt.bo.host_only, kernel.group_id(index)) for index in (3, 4, 5))
instructions.write(int(sys.argv[2]).to_bytes(4, "little"), 0)
instructions.sync(TO_DEVICE)
for _ in range(3):
    a.sync(TO_DEVICE)
    b.sync(TO_DEVICE)
    for run in [kernel(3, instructions, 1, a, b, out) for _ in range(2)]:
        run.wait()
    out.sync(FROM_DEVICE)
