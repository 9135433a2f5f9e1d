"""Follows a page of docs/tutorials as a reader would. To refresh its outputs: tutorials.py HARDWARE PAGE.

A block after a sentence that ends in "as `NAME`:" is saved under that name. Any other `sh` block is run, and any
other `python` block is a notebook's cell. A `text` block right after one of those shows its output.
"""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nbclient
import nbformat

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.card import BUILD, PYTHON, execute
from support.practice import practice

BLOCK = re.compile(
    r"(?:as `(?P<file>[\w.]+)`:\n\n)?^```(?P<language>\w+)\n(?P<source>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Step:
    block: re.Match
    output: str


def text_of(cell):
    shown = [output.get("text") or output.data["text/plain"] for output in cell.outputs]
    return "".join(text.rstrip("\n") + "\n" for text in shown)


def run_cells(blocks, folder, environment):
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(block["source"]) for block in blocks]
    )
    client = nbclient.NotebookClient(notebook, timeout=200, resources={"metadata": {"path": folder}})
    client.execute(env=environment)
    return [Step(block, text_of(cell)) for block, cell in zip(blocks, notebook.cells)]


def follow(page, hardware, folder):
    """Fails if a command or a cell does. xferprof is the build's, unless XFERPROF_INSTALLED is set."""
    steps, cells = [], []
    with TemporaryDirectory() as scratch, practice(hardware, Path(scratch)) as environment:
        environment["PATH"] = f"{Path(PYTHON).parent}:{environment['PATH']}"
        if "XFERPROF_INSTALLED" not in os.environ:
            environment["PATH"] = f"{BUILD}/bin:{environment['PATH']}"
            environment["PYTHONPATH"] = f"{BUILD}/python:{environment.get('PYTHONPATH', '')}"
        for block in BLOCK.finditer(page.read_text()):
            if block["file"]:
                (folder / block["file"]).write_text(block["source"])
            elif block["language"] == "python":
                cells.append(block)
            elif block["language"] == "sh":
                script = "exec 2>&1\n" + block["source"]
                steps.append(
                    Step(block, execute(["bash", "-ec", script], cwd=folder, env=environment).stdout)
                )
        return steps + (run_cells(cells, folder, environment) if cells else [])


def refresh(hardware, page):
    text = page.read_text()
    with TemporaryDirectory() as folder:
        steps = [step for step in follow(page, hardware, Path(folder)) if step.block["shown"] is not None]
    for step in sorted(steps, key=lambda step: -step.block.start()):
        output = step.output.replace(folder + "/", "")
        text = text[: step.block.start("shown")] + output + text[step.block.end("shown") :]
    page.write_text(text)


if __name__ == "__main__":
    refresh(sys.argv[1], Path(sys.argv[2]))
