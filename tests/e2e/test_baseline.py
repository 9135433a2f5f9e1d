"""`check --baseline` on real hosts. Each change is many times larger than a busy machine's noise."""

import os
import re
import sys
import textwrap

import pytest
from support.card import BUILD, ROOT, card_environment, execute, host, profile, xclbin, xferprof
from support.emulation import emulation
from support.samples import sample, synthetic

sys.path.insert(0, str(BUILD / "python"))
import xferprof as package  # noqa: E402

LOOP = [host("xrt_loops"), "serial", xclbin("vadd_x1"), "iterations=6", "elements=65536"]


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    settings = {"before": {}, "slow_kernel": {"NS_PER_ELEMENT": 3000}, "slow_link": {"MBPS": 4}}
    return {
        name: profile(
            tmp_path_factory.mktemp(name), LOOP, **{"NS_PER_ELEMENT": 150, "MBPS": 200} | change
        ).path
        for name, change in settings.items()
    }


def failures(trace, baseline, *options):
    text = xferprof("check", trace, "--baseline", baseline, *options, status=1).stdout
    return dict(re.findall(r"^FAIL  (.*?): (.*)", text, re.MULTILINE))


def test_it_names_what_regressed_and_where(traces):
    kernel = failures(traces["slow_kernel"], traces["before"], "--max-regression", "100%")
    assert {"span_ns", "period_ns", "vadd median_ns", "compute_ns"} <= set(kernel)
    assert "compute grew most" in kernel["span_ns"]
    link = failures(traces["slow_link"], traces["before"], "--max-regression", "100%")
    assert "DDR[0]" in link["h2d_rate"]
    assert re.search(r"uploads, mostly at vadd.h:\d+", link["exposed_ns"])
    assert "h2d_bytes" not in link


def test_a_trace_passes_against_itself_unless_a_requirement_fails(traces):
    same = ["check", traces["before"], "--baseline", traces["before"]]
    assert xferprof(*same).stdout.endswith("Nothing is more than 5% worse than in the baseline.\n")
    xferprof(*same, "--max-regression", "0%", "--require", "p99_ns>1ms")
    xferprof(*same, "--require", "p99_ns<1ms", status=1)


def test_python_gives_the_commands_answer(traces):
    result = package.open(traces["slow_kernel"]).check(baseline=traces["before"], max_regression=0.5)
    words = ["check", traces["slow_kernel"], "--baseline", traces["before"], "--max-regression", "50%"]
    assert (bool(result), result.text) == (False, xferprof(*words, status=1).stdout)


def test_emulation_is_gated_on_simulated_time_bytes_and_the_projection(tmp_path):
    def emulate(name, elements, slowdown):
        (folder := tmp_path / name).mkdir()
        with emulation(folder, exact_times=True) as env:
            command = [
                host("xrt_loops"),
                "serial",
                xclbin("emulated"),
                f"elements={elements}",
                "iterations=4",
            ]
            return profile(folder, command, env=env, SLOWDOWN=slowdown).path

    before = emulate("before", 8192, 100)
    larger = failures(emulate("larger", 65536, 100), before)
    assert {"simulated_ns", "vadd simulated_ns", "h2d_bytes", "d2h_bytes", "projected compute_ns"} <= set(
        larger
    )
    # The simulator's own speed is no figure.
    text = xferprof("check", before, "--baseline", before).stdout
    assert "pass  projected span_ns" in text
    assert not re.search("pass  (span_ns|recording_ns|h2d_rate)", text)


def test_each_refusal_says_which_trace_and_why(traces, tmp_path):
    good = traces["before"]
    xferprof("whatif", good, "--pipeline", 2, "-o", tmp_path / "predicted.db")
    for trace, options, words in [
        (good, ["--baseline", tmp_path / "absent.db"], "the baseline: .*absent.db"),
        (good, ["--max-regression", "5%"], "give --baseline"),
        (good, ["--baseline", good, "--max-regression", "5"], "did you mean 5%"),
        (good, ["--baseline", good, "--max-regression", "some"], "not a number"),
        (good, ["--baseline", good, "--max-regression=-1%"], "cannot be negative"),
        (good, ["--baseline", tmp_path / "predicted.db"], "the baseline is not the whole of a real run"),
        (sample("empty", tmp_path), ["--baseline", good], "the trace is not the whole"),
        (sample("kinds", tmp_path), ["--baseline", good], "in the trace, operations failed"),
        (good, ["--baseline", sample("emulated", tmp_path)], "of hw, and the baseline of hw_emu"),
        (good, ["--baseline", synthetic(30, tmp_path)], "has 6 runs.*the baseline has 10 runs"),
        (sample("awkward", tmp_path), ["--baseline", good, "--range", "frame"], "the baseline: .*no region"),
    ]:
        assert re.search(words, xferprof("check", trace, *options, status=2).stderr), words


def test_the_manuals_job_posts_the_difference_and_fails_on_a_regression(tmp_path):
    job = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]
    record, post, gate = map(textwrap.dedent, re.findall(r"run: \|\n((?: {10}.*\n)+)", job))
    for side, ns_per_element in ("before", 150), ("after", 3000):
        (tmp_path / side).mkdir()
        (tmp_path / side / "design.xclbin").symlink_to(xclbin("vadd_x1"))
        (tmp_path / side / "host.sh").write_text(
            f'#!/bin/sh\nCARD_NS_PER_ELEMENT={ns_per_element} exec {LOOP[0]} serial "$1" iterations=6 elements=65536\n'
        )
    (tmp_path / "gh").write_text('#!/bin/sh\ncp "$5" posted.md\n')
    (tmp_path / "gh").chmod(0o755)
    path = f"{tmp_path}:{BUILD / 'bin'}:{os.environ['PATH']}"
    env = card_environment(tmp_path / "card.log", {"PATH": path, "PULL_REQUEST": "1"})
    for script, status in (record, 0), (post, 0), (gate, 1):
        result = execute(["bash", "-ec", script], cwd=tmp_path, env=env, status=status)
    assert "FAIL  vadd median_ns" in result.stdout
    assert re.search(r"\| vadd median\\?_ns +\|", (tmp_path / "posted.md").read_text())
    assert (tmp_path / "compare.html").exists()
