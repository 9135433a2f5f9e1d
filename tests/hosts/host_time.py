"""A host whose two functions have 70% and 30% of its time: host_time.py XCLBIN

It reaches XRT through ctypes, so that any interpreter can run it.
"""

from __future__ import annotations

import atexit
import ctypes
import sys
import time
from concurrent.futures import ThreadPoolExecutor


class Device:
    def __init__(self, xclbin: str) -> None:
        self.xrt = ctypes.CDLL("libxrt_coreutil.so.2", ctypes.RTLD_GLOBAL)
        self.xrt.xrtDeviceOpen.restype = self.xrt.xrtBOAlloc.restype = ctypes.c_void_p
        device = ctypes.c_void_p(self.xrt.xrtDeviceOpen(0))
        assert self.xrt.xrtDeviceLoadXclbinFile(device, xclbin.encode()) == 0
        self.size = ctypes.c_size_t(4096)
        self.buffer = ctypes.c_void_p(self.xrt.xrtBOAlloc(device, self.size, 0, 0))
        # XRT does not survive an exit with these open.
        atexit.register(self.xrt.xrtDeviceClose, device)
        atexit.register(self.xrt.xrtBOFree, self.buffer)

    def upload(self) -> None:
        assert self.xrt.xrtBOSync(self.buffer, 0, self.size, ctypes.c_size_t(0)) == 0


def work(milliseconds: int) -> None:
    end = time.thread_time() + milliseconds / 1e3
    while time.thread_time() < end:
        sum(number * number for number in range(2000))


def decode() -> None:
    for _ in range(1):
        work(70)


def größe() -> None:
    work(30)


def main(xclbin: str) -> None:
    device = Device(xclbin)
    with ThreadPoolExecutor(1) as other_thread:
        for _ in range(15):
            device.upload()
            decode()
            other_thread.submit(größe).result()
    device.upload()


if __name__ == "__main__":
    main(sys.argv[1])
