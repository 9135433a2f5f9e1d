"""Puts the Verilog of tests/simulator/rtl behind XRT's emulation library, where Vivado's simulator would be.

CARD_RTL_LIBRARY is the testbench as Verilator built it, and CARD_RTL the variant of its kernel. The waveform goes to
CARD_VCD, and what the testbench counted in each run to CARD_COUNTERS. Its clock moves on with each request.
"""

import ctypes
import os

import wire

# The words in a burst, and the cycles of work on each element.
VARIANTS = {"compute_bound": (32, 12), "starved": (2, 1)}
FIRST_CU, CU_STRIDE, CUS = 0x1800000, 0x10000, 2
CYCLES_PER_REQUEST, CYCLES_PER_POLL = 10, 100
LINK_BYTES_PER_CYCLE = 16


class Testbench:
    def __init__(self):
        self.library = ctypes.CDLL(os.environ["CARD_RTL_LIBRARY"])
        self.library.testbench_now_ns.restype = ctypes.c_uint64
        self.library.testbench_read.restype = ctypes.c_uint32
        self.library.testbench_open(
            os.fsencode(os.environ["CARD_VCD"]),
            os.fsencode(os.environ["CARD_COUNTERS"]),
            *VARIANTS[os.environ["CARD_RTL"]],
        )

    def copy(self, function, address, data):
        function(ctypes.c_uint64(address), data, len(data))
        self.library.testbench_run(len(data) // LINK_BYTES_PER_CYCLE)
        return data

    def serve(self, kind, fields):
        library = self.library
        library.testbench_run(CYCLES_PER_REQUEST)
        if kind == wire.TO_DEVICE:
            self.copy(library.testbench_store, fields[3] + fields[6], fields[4])
            return [fields[5]]
        if kind == wire.FROM_DEVICE:
            room = ctypes.create_string_buffer(fields[5])
            return [fields[5], self.copy(library.testbench_load, fields[4] + fields[6], room)]
        if kind in (wire.WRITE, wire.READ):
            return self.access(kind, fields)
        if kind == wire.TIMESTAMP:
            return [0 if "CARD_NO_CLOCK" in os.environ else library.testbench_now_ns()]
        if kind == wire.CLOSE:
            library.testbench_close()
        return [] if kind in wire.WITHOUT_RESULT else [1]

    def access(self, kind, fields):
        cu, offset = divmod(fields[2] - FIRST_CU, CU_STRIDE)
        is_ours = 0 <= cu < CUS
        if kind == wire.READ:
            self.library.testbench_run(CYCLES_PER_POLL)
            value = self.library.testbench_read(cu, offset) if is_ours else 0
            return [1, value.to_bytes(4, "little").ljust(fields[3], b"\0")]
        # XRT writes a block from the control register on, and the arguments must be there before a start.
        for at in reversed(range(0, fields[3] if is_ours else 0, 4)):
            word = ctypes.c_uint32(int.from_bytes(fields[4][at : at + 4], "little"))
            self.library.testbench_write(cu, offset + at, word)
        return [1]
