"""Another machine's libraries, unpacked in a folder and run under qemu-user, which looks for every path there first."""

import uuid
from collections import Counter

from support.card import ROOT, execute, xclbin

CAPTURE_LIBRARY = "lib/xferprof/libxferprof_capture.so"


class Machine:
    def __init__(self, root, triplet, qemu, built, capture, headers):
        self.root, self.triplet, self.qemu, self.built, self.capture, self.headers = (
            root,
            triplet,
            qemu,
            built,
            capture,
            headers,
        )
        self.libraries = root / "usr/lib" / triplet

    def compile(self, source, name, *flags):
        output, source = self.built / name, ROOT / source
        inputs = [source, *source.parent.glob("*.h"), self.root / ".unpacked"]
        if not output.exists() or output.stat().st_mtime < max(path.stat().st_mtime for path in inputs):
            headers = [
                f"-I{ROOT}",
                f"-I{ROOT}/core/capture/include",
                *(f"-isystem{path}" for path in self.headers),
            ]
            compiler = [f"{self.triplet}-g++", "-std=c++17", "-g", "-O1", "-w", "-Wno-psabi", "-pthread"]
            execute(
                [
                    *compiler,
                    *headers,
                    "-xc++",
                    source,
                    "-xnone",
                    "-o",
                    output,
                    "-Wl,--allow-shlib-undefined",
                    *flags,
                ]
            )
        return output

    def write_files(self, folder, files):
        for name, text in files.items():
            path = self.root / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else f"{text}\n".encode())

    def plug_in_card(self, sysfs, files):
        """Makes the driver's files, and returns the library that answers for it."""
        self.write_files(sysfs, {"kds_custat_raw": "0,0,vadd:vadd_1,0x1800000,0x4,0", **files})
        self.write_files("dev/dri", {"renderD128": b""})
        return self.compile("tests/platforms/driver.cpp", "libdriver.so", "-shared", "-fPIC")

    def command(self, program, *arguments, preload=(), capture=True, **variables):
        """qemu is a program of this machine, so it must not get the variables that are meant for the guest."""
        variables["LD_PRELOAD"] = ":".join(map(str, [*preload, *[self.capture] * capture]))
        settings = [word for name, value in variables.items() for word in ("-E", f"{name}={value}")]
        return [
            "env",
            "-u",
            "LD_PRELOAD",
            "-u",
            "OPENCL_LAYERS",
            self.qemu,
            "-L",
            self.root,
            *settings,
            program,
            *arguments,
        ]


def uuid_of(design):
    return uuid.UUID(bytes=xclbin(design).read_bytes()[416:432])


def assert_matches(trace, truth, kind="cache"):
    """The trace has each of the driver's syncs and runs once, and no run's times exclude the true ones."""
    assert truth.of("run")
    moved = trace.rows("select direction, bank, bytes from transfers where status = 'ok' and kind = ?", kind)
    assert Counter(map(tuple, moved)) == truth.moved()
    runs = trace.rows("select * from runs order by id")
    assert [(run.cu, run.status) for run in runs] == [("vadd_1", "ok")] * len(truth.of("run"))
    for run, true in zip(runs, truth.of("run")):
        assert run.submit_ns + trace.zero_ns() <= true.start_ns
        assert run.end_ns + run.end_error_ns + trace.zero_ns() >= true.end_ns
    assert trace.value("select count(*) from run_args") == 3 * len(runs)
