"""Advice for a loop round a DMA. How close the prediction comes is in tests/unit/analysis/streams_test.cpp."""

import json

from support.card import ROOT, xferprof
from support.zynq import on_board

LOOP = """
    zynq_board.BUSY_NS = 20_000_000
    engine, samples, scores = dma(board), allocate(4096, "u4"), allocate(1024, "u4")
    for _ in range(8):
        zynq_board.work(0.02)
        engine.recvchannel.transfer(scores)
        engine.sendchannel.transfer(samples)
        engine.sendchannel.wait()
        engine.recvchannel.wait()"""


def test_a_serial_loop_is_shown_its_rewrite_and_passes_no_gate_on_exposed_time(tmp_path):
    run = on_board(tmp_path, LOOP)
    report = json.loads(xferprof("report", run.path, "--format=json").stdout)
    (finding,) = [each for each in report["findings"] if each["kind"] == "serial_loop"]
    assert report["verdict"]["basis"] == "replay"
    assert "dma.sendchannel.transfer(data[s])" in str(finding["code"])
    assert json.loads(xferprof("whatif", run.path, "--pipeline=2", "--format=json").stdout)["saving_ns"] > 0
    xferprof("check", run.path, "--require", "exposed_ns<1ms", status=1)


def test_the_rewrite_that_it_shows_gives_right_results(tmp_path):
    """The core sends its input back only when the host finds it done, so a buffer that is touched early spoils that."""
    work = f"""
        import runpy, sys
        class Loopback(Engine):
            def read(self, offset):
                was_armed, status = 0x30 in self.armed, super().read(offset)
                if was_armed and 0x30 not in self.armed:
                    buffers[self.values[0x48]][:] = buffers[self.values[0x18]]
                return status
        def remembering(*arguments):
            buffer = allocate(*arguments)
            return buffers.setdefault(buffer.device_address, buffer)
        buffers, zynq_board.Engine, pynq.allocate = {{}}, Loopback, remembering
        write_overlay("axi_dma_0")
        sys.argv[1:], sys.dont_write_bytecode = ["axi_dma_0.bit"], True
        sys.path.append("{ROOT}/examples/rewrites")
        runpy.run_path("{ROOT}/examples/rewrites/with_pynq_dma.py")"""
    assert "1 rewrites are right" in on_board(tmp_path, work).stdout
