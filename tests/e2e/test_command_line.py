"""The command line's own behaviour, whatever the verb."""

import subprocess
from pathlib import Path

XFERPROF = Path(__file__).parents[2] / "build/bin/xferprof"


def test_an_unknown_verb_gets_one_line_and_status_2():
    result = subprocess.run([XFERPROF, "frobnicate"], capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "frobnicate" in result.stderr
