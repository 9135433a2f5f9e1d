"""What is seen of a Zynq's engines, kernels, memories, interrupts and overlays, through PYNQ's own classes."""

import textwrap
from pathlib import Path

import pytest
from support.card import run_python, xclbin, xferprof
from support.zynq import START, assert_covers, on_board

early_and_late = pytest.mark.parametrize("late", [False, True], ids=["run", "record"])
BUFFERS = 'samples = allocate(4096, "u4"); scores = allocate(1024, "u4")\n'
MOVED = """select t.*, b.name from transfers t left join buffers b on b.id = buffer_id
           where kind <> 'cache' and direction = ? order by t.id"""


def moved(run, direction):
    assert "python_hooks" not in run.diagnostics()
    return [(row.kind, row.name, row.bytes) for row in run.rows(MOVED, direction)]


LISTED = 'board.ip_dict = {"dma": description("dma", DMA_ADDRESS, "xilinx.com:ip:axi_dma:7.1")}\n'
BY_MMIO = "board.add_core(DMA_ADDRESS, Engine(False)); engine = MMIO(DMA_ADDRESS, 0x10000)\n"


@pytest.mark.parametrize(
    "engine, late",
    [("engine = dma(board)\n", True), (LISTED + BY_MMIO, False), (BY_MMIO, False)],
    ids=["driver", "listed", "undescribed"],
)
def test_a_dma_driven_by_its_registers(tmp_path, engine, late):
    work = """
        for _ in range(4):
            engine.write(0x00, 1); engine.write(0x30, 1)
            engine.write(0x48, scores.device_address); engine.write(0x58, scores.nbytes)
            engine.write(0x18, samples.device_address); engine.write(0x28, 8192)
            while not (engine.read(0x04) & 2 and engine.read(0x34) & 2):
                pass
            engine.read(0x58)"""
    run = on_board(tmp_path, work, engine + BUFFERS, late)
    assert moved(run, "h2d") == [("stream", "samples", 8192)] * 4
    assert moved(run, "d2h") == [("stream", "scores", 2048)] * 4
    assert_covers(run.rows(MOVED, "h2d"), run.modelled)
    assert run.value("select count(*) from runs") == 0
    assert run.value("select sum(count) from calls where role = 'registers'") < 4 * 8


def test_descriptors_that_the_program_wrote_itself(tmp_path):
    work = """
        ring = allocate((3, 16), "u4")
        engine.sendchannel._descr = ring  # where the model looks
        for at in range(3):
            ring[at, 0] = ring.device_address + (at + 1) % 3 * 64
            ring[at, 2], ring[at, 6] = samples.device_address + 1000 * at, 1000
        engine.write(0x08, ring.device_address); engine.write(0x00, 1)
        engine.write(0x10, ring.device_address + 128); engine.write(0x14, 0)
        while not engine.read(0x04) & 2:
            pass"""
    run = on_board(tmp_path, work, "engine = dma(board, gathers=True)\n" + BUFFERS)
    assert moved(run, "h2d") == [("stream", "samples", 3000)]
    assert_covers(run.rows(MOVED, "h2d"), run.modelled)


def test_a_cyclic_transfer_lasts_until_it_is_stopped_and_has_no_size(tmp_path):
    work = """
        engine.sendchannel.transfer(samples, cyclic=True)
        while not engine.sendchannel.idle:
            pass
        time.sleep(0.01)
        truth.append(("stop", time.monotonic_ns(), 0))
        engine.sendchannel.stop()"""
    run = on_board(tmp_path, work, "engine = dma(board, gathers=True)\n" + BUFFERS)
    assert moved(run, "h2d") == [("stream", "samples", None)]
    (row,) = run.rows(MOVED, "h2d")
    assert row.status == "ok" and row.end_ns >= run.modelled[-1][1]


def test_a_cdma_copies_into_the_design_out_of_it_and_between_buffers(tmp_path):
    earlier = """
        board.add_core(CDMA_ADDRESS, Cdma())
        engine = DefaultIP(description("cdma", CDMA_ADDRESS, "xilinx.com:ip:axi_cdma:4.1"))
        samples = allocate(4096, "u4"); scores = allocate(1024, "u4")"""
    work = """
        ends = [samples.device_address, 0xC0000000, scores.device_address, samples.device_address]
        for source, destination in zip(ends, ends[1:]):
            engine.write(0x18, source); engine.write(0x20, destination); engine.write(0x28, 400)
            while not engine.read(0x04) & 2:
                pass"""
    run = on_board(tmp_path, work, earlier)
    assert [moved(run, direction) for direction in ("h2d", "d2h", "d2d")] == [
        [("dma", name, 400)] for name in ("samples", "scores", "samples")
    ]
    assert run.column("select b.name from transfers join buffers b on b.id = src_buffer_id") == ["scores"]
    assert_covers(run.rows("select * from transfers order by id"), run.modelled)


@early_and_late
def test_video_frames(tmp_path, late):
    earlier = """
        video = vdma(board)
        for channel in (video.readchannel, video.writechannel):
            channel.mode = pynq.lib.video.VideoMode(64, 48, 24)
            channel.start()
        async def pass_on():
            await video.writechannel.writeframe_async(await video.readchannel.readframe_async())"""
    work = """
        for _ in range(3):
            frame = video.readchannel.readframe()
            video.writechannel.writeframe(frame)
            asyncio.get_event_loop().run_until_complete(pass_on())"""
    run = on_board(tmp_path, work, earlier, late, on_xrt=True)
    for direction in ("h2d", "d2h"):
        assert [(kind, size) for kind, _, size in moved(run, direction)] == [("stream", 64 * 48 * 3)] * 6
    frames = run.rows(MOVED, "d2h")
    assert all(row.buffer_id and row.status == "ok" for row in frames)
    # Each was seen in a later frame period than the one before.
    assert frames[-1].end_ns + frames[-1].end_error_ns - frames[0].start_ns > 4 * 10**9 // 60
    lines = {run.line_of(text) for text in ("readframe()", "writeframe(frame)", "readframe_async")}
    assert set(run.column("select line from calls where role = 'wait'")) <= lines
    assert run.value("select count(*) from calls where role = 'registers'") == 0
    assert "clock" not in xferprof("report", run.path).stdout


# The model's interrupts come from asyncio's timers, which a busy machine delays for as long as it likes.
ANY_LATENESS_NS = 10**10
SLOW = "zynq_board.BUSY_NS = 40_000_000\n"
KERNEL_WAITS = """
    async def work():
        for _ in range(3):
            core.write(0x00, 1)
            await interrupt.wait()
            core.write(0x0C, 1)
    asyncio.run(work())"""
OWN_INTERRUPT = """
class Own:
    async def wait(self):
        await asyncio.sleep((truth[-1][2] - time.monotonic_ns()) / 1e9)
interrupt = core.interrupt = Own()"""


def assert_awaited(run, rows, line):
    assert_covers(rows, run.modelled, ANY_LATENESS_NS)
    assert run.column("select distinct line from calls where role = 'wait'") == [line]
    # Unless the machine kept the host from its wait until all was over, it is known to have been busy in it.
    assert any(row.end_ns - row.end_error_ns > row.start_ns + 30_000_000 for row in rows)
    awaited = run.column("select before_id from dependencies where kind = 'wait'")
    assert {row.id for row in rows} & set(awaited)


@pytest.mark.parametrize(
    "interrupt, late",
    [
        ("interrupt = core.interrupt", True),
        ('interrupt = pynq.Interrupt("idma/interrupt")', False),
        (OWN_INTERRUPT, False),
    ],
    ids=["the driver's", "by its pin", "of another class"],
)
def test_a_kernel_is_ended_by_its_interrupt(tmp_path, interrupt, late):
    run = on_board(tmp_path, KERNEL_WAITS, f'{SLOW}core = kernel(board, "idma")\n{interrupt}', late)
    assert_awaited(run, run.rows("select * from runs order by id"), run.line_of("await interrupt"))


def test_a_dma_is_ended_by_its_interrupt(tmp_path):
    work = """
        async def work():
            for _ in range(3):
                engine.sendchannel.transfer(samples)
                await engine.sendchannel.wait_async()
        asyncio.run(work())"""
    run = on_board(tmp_path, work, SLOW + "engine = dma(board)\n" + BUFFERS)
    assert_awaited(run, run.rows(MOVED, "h2d"), run.line_of("wait_async"))


def test_another_tasks_work_is_no_wait_and_hides_the_end(tmp_path):
    work = """
        async def other():
            start_ns = time.monotonic_ns()
            time.sleep(0.05)
            truth.append(("other", start_ns, time.monotonic_ns()))
        async def work():
            core.write(0x00, 1)
            await asyncio.gather(core.interrupt.wait(), other())
            core.write(0x0C, 1)
            core.read(0x00)
        asyncio.run(work())"""
    run = on_board(tmp_path, work, 'core = kernel(board, "idma")')
    rows, (_, start_ns, end_ns) = run.rows("select * from runs"), run.modelled.pop()
    assert_covers(rows, run.modelled)
    assert rows[0].end_timing == "bound"
    during = "select count(*) from calls where role = 'wait' and end_ns > ? and start_ns < ?"
    assert run.value(during, start_ns, end_ns) == 0


def test_blocks_that_are_no_kernels_give_no_runs(tmp_path):
    work = """
        class Doubler(Core):
            def read(self, offset):
                return 2 * super().read(offset)
        for number, (kind, model) in enumerate([(None, Core), ("me:user:pwm:1.0", Core), ("me:user:twice:1.0", Doubler)]):
            address = 0x40000000 + (number << 16)
            board.add_core(address, model())
            block = DefaultIP(description("own", address, kind, registers={})) if kind else MMIO(address, 0x2000)
            for value in [1, 0, 1, *range(17)]:
                block.write(0, value)
                block.read(0)
        board.add_core(PORT_WIDTH_ADDRESS, Core())
        pynq.Register(PORT_WIDTH_ADDRESS)[1:0] = 1"""
    run = on_board(tmp_path, work)
    assert run.value("select count(*) from runs") == run.value("select count(*) from compute_units") == 0
    assert run.rows("select role, sum(count) from calls group by 1") == [("registers", 3 * 40 + 2)]


def test_a_kernel_that_nothing_describes_is_known_by_its_answer(tmp_path):
    work = """
        board.add_core(0x43C00000, Kernel())
        core = MMIO(0x43C00000, 0x100)
        for _ in range(3):
            core.write(0, 1)
            while not core.read(0) & 2:
                pass"""
    run = on_board(tmp_path, work)
    assert_covers(run.rows("select * from runs where call_id is not null order by id"), run.modelled)


def test_a_bulk_copy_is_one_transfer(tmp_path):
    work = """
        memory = numpy.zeros(4096, "u4")
        board.mmap = lambda address, length: memory[:]
        bram, weights = MMIO(BRAM_ADDRESS, memory.nbytes), numpy.arange(1, 1025, dtype="u4")
        bram.array[:1024] = weights
        bram.write(4096, weights[:500].tobytes())
        bram.array.reshape(16, -1)[8:10] = 1
        assert list(bram.array[1024:1524].copy()) == list(range(1, 501))"""
    run = on_board(tmp_path, work)
    assert moved(run, "h2d") == [("dma", None, size) for size in (4096, 2000, 2048)]
    assert moved(run, "d2h") == [("dma", None, 2000)]
    assert run.column("select distinct role from calls") == ["transfer"]


def test_a_start_whose_value_cannot_be_known_is_owned_up_to(tmp_path):
    work = """
        board.mmap = lambda address, length: numpy.zeros(length // 4, "u4")
        numpy.bitwise_or.at(kernel(board, "idma").mmio.array, [0], 1)"""
    assert "idma may be missing" in on_board(tmp_path, work).diagnostics()["python_hooks"].message


@early_and_late
def test_each_overlay_is_followed_and_its_load_timed(tmp_path, late):
    earlier = f"""
        board.xclbin = open("{xclbin("zynq")}", "rb").read()
        stale = overlay("old").old
        raw = MMIO(DMA_ADDRESS, 0x100)
        truth.clear()
        samples = allocate(4096, "u4"); scores = allocate(1024, "u4")"""
    work = """
        for name in ["simple_dma", "fir", "sg_dma", "fft"]:
            loaded = overlay(name)
            for _ in range(2):
                if name.endswith("dma"):
                    block = getattr(loaded, name)
                    block.recvchannel.transfer(scores); block.sendchannel.transfer(samples)
                    block.sendchannel.wait(); block.recvchannel.wait()
                else:
                    block = raw if name == "fir" else loaded.fft
                    block.write(0, 1)
                    while not block.read(0) & 2:
                        pass"""
    run = on_board(tmp_path, work, earlier, late, on_xrt=True)
    assert moved(run, "h2d") == [("stream", "samples", 16384)] * 4
    assert moved(run, "d2h") == [("stream", "scores", 4096)] * 4
    assert run.column("select kernel from runs order by id") == ["fir", "fir", "fft", "fft"]
    loads = run.rows("select * from calls where role = 'load' order by id")[0 if late else 1 :]
    assert [Path(row.detail).stem for row in loads] == ["simple_dma", "fir", "sg_dma", "fft"]
    for row, (_, start_ns, end_ns) in zip(loads, [each for each in run.modelled if each[0] == "load"]):
        assert row.start_ns <= start_ns < end_ns <= row.end_ns


def test_mmios_methods_answer_as_pynqs_own(tmp_path):
    work = """
        def outcomes():
            mmio.array[:] = numpy.arange(16) * 0x01010101
            offsets = [0, 4, 60, 64, 2, -4, 2**70, True, 4.0, numpy.int64(8), None]
            calls = [("read", ()), ("write", ()), ("write", (4,)), ("read", (0, 8, "big")), ("write", (0, 1, 2))]
            calls += [("read", (offset, *length)) for offset in offsets for length in [(), (1,), (4,), (8,), (3,)]]
            values = [7, 2**32 - 1, -1, 2**32, 2**70, True, 1.5, numpy.uint32(3), b"12345678", b"123", b"", "text"]
            calls += [("write", (offset, value)) for offset in offsets for value in values]
            for name, arguments in calls:
                try:
                    yield repr(getattr(mmio, name)(*arguments)), mmio.array.tolist()
                except Exception as error:
                    yield repr(error), mmio.array.tolist()
            yield mmio.read(offset=8), mmio.write(data=1, offset=8), mmio.read(8, length=2)
        import xferprof
        board.mmap = lambda address, length: numpy.zeros(length // 4, "u4")
        mmio = MMIO(BRAM_ADDRESS, 64)
        bare, before = list(outcomes()), (mmio.read, mmio.write)
        with xferprof.record("trace.db"):
            assert list(outcomes()) == bare
            kept = mmio.read
        assert (mmio.read, mmio.write) == before and kept(8) == 1"""
    run = run_python(tmp_path, START.format(on_xrt=False) + textwrap.dedent(work))
    assert "python_hooks" not in run.diagnostics()


@early_and_late
def test_buffers_are_named_after_attributes_and_keys(tmp_path, late):
    earlier = """
        class Model:
            def __init__(self):
                self.weights = allocate(1, "u4")
                self.io = {"in": allocate(2, "u4")}
                for key in ["out"]:
                    self.io[key] = allocate(3, "u4")
            @property
            def trap(self):
                raise SystemExit("the profiler ran the program's code")
        model, table = Model(), {}
        table["bias"] = allocate(4, "u4")
        pair = [allocate(5, "u4")]"""
    run = on_board(tmp_path, "pass", earlier, late)
    owner = "model" if late else "self"
    assert run.column("select name from buffers order by bytes") == [
        f"{owner}.weights",
        "model.io['in']",
        f"{owner}.io['out']",
        "table['bias']",
        "pair[0]",
    ]


def test_a_remote_device_is_refused_in_a_sentence(tmp_path):
    run = on_board(
        tmp_path, "pass", 'board.capabilities = {"REMOTE": True}  # as RemoteDevice has', late=True
    )
    assert "remote device of PYNQ is not recorded" in xferprof("report", run.path).stdout
