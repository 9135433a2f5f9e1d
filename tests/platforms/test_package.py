"""The archive, the .deb and the wheel of scripts/package. `scripts/test --package` makes and tests them.

An old server is a root folder that has only glibc 2.28, from conda-forge's sysroot, and the C++ runtime of GCC 7.
Its user is not root.
"""

import json
import re
import shutil

import pytest
from support.card import BUILD, ROOT, Trace, Truth, card_environment, execute, host, xclbin

WORK = BUILD / "package"
SYSROOT = WORK / "tools/x86_64-conda-linux-gnu/sysroot"


def only(pattern):
    (path,) = (WORK / "dist").glob(pattern)
    return path


def on_old_server(home, *command, mounts=(), status=0):
    sandbox = [
        "bwrap",
        "--unshare-user",
        "--uid",
        "1234",
        "--clearenv",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
        "--tmpfs",
        "/tmp",
    ]
    sandbox += ["--ro-bind", SYSROOT / "lib64", "/lib64", "--ro-bind", WORK / "old-runtime", "/vitis"]
    sandbox += [
        "--setenv",
        "LD_LIBRARY_PATH",
        "/vitis/lib",
        "--bind",
        home,
        "/home/a user",
        "--chdir",
        "/home/a user",
    ]
    return execute([*sandbox, *mounts, *command], status)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "my tools").mkdir()
    execute(["tar", "-xf", only("*.tar.gz"), "--strip-components=1", "-C", folder / "my tools"])
    # No XRT here runs on glibc 2.28, so the host gets the stand-in for it, and both get the old C++ runtime.
    (folder / "include").mkdir()
    for name in ("xrt", "uuid", "boost"):
        (folder / "include" / name).symlink_to(f"/usr/include/{name}")
    compiler = [
        WORK / "tools/bin/x86_64-conda-linux-gnu-g++",
        "-std=c++17",
        "-g",
        "-O1",
        "-w",
        "-pthread",
        "-static-libstdc++",
    ]
    compiler += [
        f"-I{ROOT}",
        "-Iinclude",
        "-Iinclude/xrt",
        "-Imy tools/include",
        "-Wl,-rpath,$ORIGIN,--exclude-libs,ALL",
    ]
    (folder / "uuid.cpp").write_text(
        '#include <cstring>\nextern "C" void uuid_copy(void* to, void* from) { memcpy(to, from, 16); }\n'
    )
    library = [
        "-shared",
        "-fPIC",
        "-Wl,-Bsymbolic,-soname,libxrt_coreutil.so.2",
        "-o",
        "libxrt_coreutil.so.2",
    ]
    execute([*compiler, ROOT / "tests/platforms/small_xrt.cpp", "uuid.cpp", *library], cwd=folder)
    execute(
        [*compiler, ROOT / "examples/double_buffered.cpp", "libxrt_coreutil.so.2", "-o", "host"], cwd=folder
    )
    shutil.copy(xclbin("vadd_x1"), folder)
    return folder


def assert_records_on_old_server(home, command, name, mounts=()):
    mounts = [*mounts, "--setenv", "CARD_LOG", f"{name}.log"]
    result = on_old_server(
        home, *command, "run", "-o", f"{name}.db", "--", "./host", "vadd_x1.xclbin", mounts=mounts
    )
    assert "results are right" in result.stdout
    trace, truth = Trace(home / f"{name}.db"), Truth(home / f"{name}.log")
    assert (
        trace.value("select count(*) from runs where status = 'ok' and cu = 'vadd_1'")
        == len(truth.of("run"))
        > 0
    )
    assert trace.value("select sum(bytes) from transfers") == sum(
        entry.bytes for entry in truth.of("h2d", "d2h")
    )
    assert trace.value("select min(file) from calls where name = 'xrt::bo::sync'").endswith(
        "double_buffered.cpp"
    )


def test_the_old_server_is_too_old_for_an_ordinary_build(home):
    result = on_old_server(home, "/ordinary", mounts=["--ro-bind", host("serial"), "/ordinary"], status=None)
    assert result.returncode != 0
    assert "release version 2.28" in on_old_server(home, "/lib64/libc.so.6").stdout


def test_the_archive_on_an_old_server(home):
    command = "my tools/bin/xferprof"
    assert_records_on_old_server(home, [command], "archive")
    rows = json.loads(
        on_old_server(
            home, command, "query", "archive.db", "--named", "overlap_sweep", "--format", "json"
        ).stdout
    )
    assert rows[0]["compute_ns"] == Trace(home / "archive.db").value("select compute_ns from overlap")
    on_old_server(home, command, "view", "archive.db", "-o", "archive.html")
    assert (home / "archive.html").stat().st_size > 10_000
    assert re.search("^ok +Capture", on_old_server(home, command, "doctor").stdout, re.MULTILINE)


def test_the_archive_with_todays_real_xrt(home, tmp_path):
    command = [
        home / "my tools/bin/xferprof",
        "run",
        "-o",
        "trace.db",
        "--",
        host("opencl_loops"),
        "pipelined",
        xclbin("vadd_x2"),
    ]
    execute(command, cwd=tmp_path, env=card_environment(tmp_path / "card.log"))
    assert Trace(tmp_path / "trace.db").moved() == Truth(tmp_path / "card.log").moved() != {}


def test_the_deb_installs_runs_and_goes_without_a_trace(home, tmp_path):
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    dpkg = [
        "dpkg",
        f"--root={tmp_path}",
        f"--log={tmp_path}/log",
        "--force-not-root",
        "--force-depends",
        "--force-bad-path",
    ]
    execute([*dpkg, "--install", only("*.deb")])
    assert_records_on_old_server(home, ["/usr/bin/xferprof"], "deb", ["--ro-bind", tmp_path / "usr", "/usr"])
    execute([*dpkg, "--remove", "xferprof"])
    assert not (tmp_path / "usr").exists()


@pytest.mark.parametrize("version", ["3.8", "3.11"])
def test_the_wheel_on_an_old_server(home, version):
    for earlier in ("wheel.db", "wheel.log", "python.db"):
        (home / earlier).unlink(missing_ok=True)
    python = WORK / f"python{version}"
    execute(
        [
            python / "bin/python",
            "-m",
            "pip",
            "install",
            "--no-index",
            "--target",
            home / f"site packages {version}",
            only(f"*cp{version.replace('.', '')}*manylinux_2_28*.whl"),
        ]
    )
    mounts = [
        "--ro-bind",
        python,
        "/python",
        "--setenv",
        "PYTHONPATH",
        f"/home/a user/site packages {version}",
    ]
    # A manylinux wheel may count on the system's zlib.
    mounts += [
        "--ro-bind",
        WORK / "tools/lib/libz.so.1",
        "/zlib/libz.so.1",
        "--setenv",
        "LD_LIBRARY_PATH",
        "/vitis/lib:/zlib",
    ]
    assert_records_on_old_server(home, ["/python/bin/python", "-m", "xferprof"], "wheel", mounts)
    script = """if True:
        import sqlite3, xferprof
        with xferprof.record("python.db") as recording, xferprof.range("frame"):
            pass
        print(xferprof.open("wheel.db").report())"""
    assert "vadd_1" in on_old_server(home, "/python/bin/python", "-c", script, mounts=mounts).stdout
    assert Trace(home / "python.db").column("select name from ranges") == ["frame"]
