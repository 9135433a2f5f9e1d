"""Runs notebooks in a real kernel."""

import os

import nbclient
import nbformat
from support.card import PYTHON, ROOT, WITH_PACKAGE, card_environment, xclbin

ON_MODELLED_ZYNQ = {"PYTHONSTARTUP": ROOT / "tests/hosts/zynq_startup.py"}


def run_notebook(notebook, folder, monkeypatch, env=None):
    for name, value in card_environment(
        folder / "log", {**WITH_PACKAGE, "XCLBIN": xclbin("vadd_x1"), **(env or {})}
    ).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", os.path.dirname(PYTHON), prepend=":")
    return nbclient.NotebookClient(
        notebook, timeout=200, allow_errors=True, resources={"metadata": {"path": folder}}
    ).execute()


def outputs(notebook, kind):
    return [
        output for cell in notebook.cells for output in cell.get("outputs", []) if output.output_type == kind
    ]


def cells(*sources):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
