"""Whatever happens to the host, the recorder or the disk, what had finished is kept or its loss is counted."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from support.card import BUILD, XFERPROF, Trace, card_environment, host, profile, xclbin, xferprof

QUICK = {"MBPS": 0, "NS_PER_ELEMENT": 0, "DISPATCH_US": 0, "LOAD_US": 0}
UNFRIENDLY = BUILD / "hosts/libraries/libunfriendly_files.so"


def misbehaving(scenario, *options):
    return [host("misbehaving"), scenario, xclbin("basic"), "elements=1024", *options]


def kill_at_a_random_moment(folder, chance, kill_host, kill_recorder):
    """Returns how many passes the host had seen finish."""
    command = [
        "sh",
        "-c",
        'echo $$; exec "$@"',
        "sh",
        *misbehaving("endless", *([] if kill_host else ["iterations=500"])),
    ]
    words = [str(word) for word in [XFERPROF, "run", "--quiet", "-o", folder / "t.db", "--", *command]]
    with subprocess.Popen(
        words,
        env=card_environment(**QUICK),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as recorder:
        host_pid = int(recorder.stdout.readline())
        time.sleep(chance.uniform(0, 0.06))
        if kill_recorder:
            recorder.kill()
        if kill_host:
            os.kill(host_pid, signal.SIGKILL)
        return recorder.stdout.read().count(b"pass")


def recover(trace):
    """A killed process takes a moment to go."""
    while "still being recorded" in (result := xferprof("recover", trace, status=None)).stderr:
        time.sleep(0.005)
    assert result.returncode == 0, result.stderr


def assert_holds(folder, passes):
    trace = Trace(folder / "t.db")
    assert trace.value("pragma integrity_check") == "ok"
    assert passes <= trace.value("select count(*) from runs where status = 'ok'") <= passes + 1
    assert (
        3 * passes
        <= trace.value("select count(distinct start_ns) from transfers where status = 'ok'")
        <= 3 * passes + 3
    )
    assert trace.value("select count(*) from transfers") <= 3 * passes + 3
    assert os.listdir(folder) == ["t.db"]


@pytest.mark.parametrize(
    "kill_host, kill_recorder, times",
    [(True, False, 100), (True, False, 100), (False, True, 15), (True, True, 30)],
    ids=["host", "host again", "recorder", "both"],
)
def test_sigkill_at_random_moments(tmp_path, request, kill_host, kill_recorder, times):
    chance = random.Random(request.node.name)
    for _ in range(times):
        passes = kill_at_a_random_moment(tmp_path, chance, kill_host, kill_recorder)
        recover(tmp_path / "t.db")
        assert_holds(tmp_path, passes)
        (tmp_path / "t.db").unlink()


@pytest.fixture
def orphaned(tmp_path):
    """A journal of 5,000 passes whose recorder was killed."""
    folder = tmp_path / "orphaned"
    folder.mkdir()
    command = ["sh", "-c", '"$@"; kill -KILL $PPID', "sh", *misbehaving("endless", "iterations=5000")]
    xferprof(
        "run", "-o", folder / "t.db", "--", *command, status=-signal.SIGKILL, env=card_environment(**QUICK)
    )
    return folder


def test_recover_can_itself_be_killed_and_repeated(orphaned):
    assert "recover" in xferprof("run", "-o", orphaned / "t.db", "true", status=2).stderr
    for delay in (0.005, 0.02, 0.04, 0.08, 0.16):
        with subprocess.Popen(
            [XFERPROF, "recover", orphaned / "t.db"], stdout=subprocess.DEVNULL
        ) as recovering:
            time.sleep(delay)
            recovering.kill()
    for _ in range(2):
        recover(orphaned / "t.db")
        assert_holds(orphaned, 5000)


def test_a_damaged_journal_gives_what_is_whole_or_a_clear_error(orphaned, tmp_path):
    chance = random.Random(1)
    recovered = 0
    for attempt in range(24):
        folder = shutil.copytree(orphaned, tmp_path / "damaged")
        victim = sorted((folder / "t.db.journal").iterdir())[attempt % 4 - 2]
        data = bytearray(victim.read_bytes())
        for _ in range(20):
            data[chance.randrange(min(len(data), 140_000))] = chance.randrange(256)
        victim.write_bytes(data[: chance.randrange(len(data))] if attempt % 3 == 0 else data)
        result = xferprof("recover", folder / "t.db", status=None, timeout=60)
        if result.returncode == 0:
            recovered += 1
            xferprof("report", folder / "t.db")
        else:
            assert (result.returncode, result.stderr.count("\n")) == (2, 1)
            assert (folder / "t.db.journal").exists()
        shutil.rmtree(folder)
    assert recovered >= 12


@pytest.mark.parametrize("option", ["close=1", "chdir=1"])
def test_a_host_that_closes_every_descriptor_or_changes_directory(tmp_path, option):
    result = xferprof(
        "run",
        "-o",
        "t.db",
        "--",
        *misbehaving("tampers", option),
        cwd=tmp_path,
        env=card_environment(**QUICK),
    )
    assert (
        result.stdout.count("pass")
        == Trace(tmp_path / "t.db").value("select count(*) from runs where status = 'ok'")
        == 2003
    )


@pytest.mark.parametrize(
    "cause, options, tampering",
    [("--max-size", ["--max-size", "1MB"], []), ("too large", [], ["file_limit=500000"])],
)
def test_at_a_size_limit_the_host_runs_on_and_the_loss_is_counted(tmp_path, cause, options, tampering):
    result = xferprof(
        "run",
        "-q",
        *options,
        "-o",
        "t.db",
        "--",
        *misbehaving("tampers", "iterations=5000", *tampering),
        cwd=tmp_path,
        env=card_environment(**QUICK),
    )
    assert result.stdout.count("pass") == 5003
    trace = Trace(tmp_path / "t.db")
    lost = trace.diagnostics()["lost"]
    assert cause in lost.message and cause in result.stderr
    kept = trace.value("select count(*) from calls where role in ('transfer', 'start', 'wait')")
    assert 0 < kept < 5 * 5003
    assert kept + lost.count == pytest.approx(5 * 5003, abs=10)


def test_on_a_full_disk_the_host_runs_on_and_the_journal_is_kept(tmp_path):
    full = {"LD_PRELOAD": UNFRIENDLY, "UNFRIENDLY_FOLDER": tmp_path, "UNFRIENDLY_BYTES": 140_000}
    result = xferprof(
        "run",
        "-o",
        "t.db",
        "--",
        *misbehaving("tampers"),
        cwd=tmp_path,
        env=card_environment(env=full, **QUICK),
    )
    assert result.stdout.count("pass") == 2003
    assert "lost" in result.stderr and "xferprof recover" in result.stderr
    xferprof("recover", tmp_path / "t.db")
    trace = Trace(tmp_path / "t.db")
    assert "No space left" in trace.diagnostics()["lost"].message
    assert trace.value("select count(*) from runs") > 100


def test_a_removed_output_folder_is_reported(tmp_path):
    (tmp_path / "out").mkdir()
    result = xferprof(
        "run",
        "-o",
        "out/t.db",
        "--",
        *misbehaving("tampers", "remove=1"),
        cwd=tmp_path,
        env=card_environment(**QUICK),
    )
    assert result.stdout.count("pass") == 2003
    assert "was removed during the run" in result.stderr


def test_a_file_system_that_can_neither_map_nor_lock(tmp_path):
    home, scratch = tmp_path / "home", tmp_path / "scratch"
    home.mkdir()
    scratch.mkdir()
    run = profile(
        home,
        misbehaving("teardown"),
        env={"LD_PRELOAD": UNFRIENDLY, "UNFRIENDLY_FOLDER": home, "TMPDIR": scratch},
    )
    assert run.moved() == run.truth.moved() != {}
    assert sorted(os.listdir(home)) == ["trace.db", "trace.log"] and os.listdir(scratch) == []
