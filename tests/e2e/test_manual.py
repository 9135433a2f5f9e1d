"""The manual is true: its tutorials can be followed, and its links, options and files exist."""

import re

import pytest
from support.card import ROOT, Trace, xferprof
from support.tutorials import follow

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^-\w ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_pynq_tutorial(tmp_path):
    steps = follow(ROOT / "docs/tutorials/pynq.md", "zynq", tmp_path)
    report, prediction, comparison = (step.output for step in steps if step.block["shown"])
    assert "40 iterations" in report
    assert "With pipeline=2" in prediction
    assert re.match(r"B takes .* where A takes", comparison)
    for name in ("serial.db", "doubled.db"):
        assert Trace(tmp_path / name).value("select count(*) from transfers where kind = 'stream'") == 80


def test_the_emulation_tutorial(tmp_path):
    steps = follow(ROOT / "docs/tutorials/emulation.md", "emulation", tmp_path)
    report, comparison = (step.output for step in steps if step.block["shown"])
    assert "PROJECTION" in report and "U250" in report
    assert "times as fast" in comparison
    for name in ("serial.db", "pipelined.db"):
        assert Trace(tmp_path / name).rows("select count(*), sum(bytes) from transfers") == [
            (36, 36 * 131072 * 4)
        ]


def test_the_sql_tutorial(tmp_path):
    steps = follow(ROOT / "docs/tutorials/sql.md", "card", tmp_path)
    shown = [step for step in steps if step.block["shown"]]
    for step in shown:
        assert step.output.split("\n")[0].split() == step.block["shown"].split("\n")[0].split()
    assert shown[2].output.split("\n")[2].split()[:3] == ["weights", "21", "30"]
    uploads = "select count(*) from transfers t join buffers b on b.id = t.buffer_id where b.name = 'weights'"
    assert [Trace(tmp_path / name).value(uploads) for name in ("before.db", "after.db")] == [30, 1]


@each_page
def test_every_link_leads_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@each_page
def test_every_command_has_the_options_that_it_is_given(page):
    unknown = []
    for verb, rest in re.findall(r"(?:^|`|\$ )xferprof ([a-z]+) ([^`#|\n]*)", page.read_text(), re.MULTILINE):
        help_text = xferprof(verb, "--help", status=None).stdout
        options = re.findall(r"(?<!\S)--[a-z][-a-z]*", rest.split(" -- ")[0])
        unknown += [f"{verb} {option}" for option in options if not re.search(rf"{option}\b", help_text)]
    assert unknown == []


@each_page
def test_every_file_that_is_named_exists(page):
    folders = "cli|core|examples|opencl_hooks|python_bindings|scripts|tests|viewer_export|xrt_hooks"
    named = re.findall(rf"`((?:{folders})/[-\w./]+)", page.read_text())
    assert [path for path in named if "NAME" not in path and not (ROOT / path).exists()] == []


def test_the_packages_to_install_are_those_of_the_setup():
    command = re.search(
        r"sudo apt install git (.*?[^\\])\n", (ROOT / "docs/install.md").read_text(), re.DOTALL
    )
    needed = re.search(r"\[build\]\n(.*?)\n\n", (ROOT / "scripts/packages.txt").read_text(), re.DOTALL)
    assert set(command[1].split()) - {"\\"} == set(needed[1].split())
