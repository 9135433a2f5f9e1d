"""A reader's memory does not follow the length of the trace."""

import subprocess

import pytest
from support.card import XFERPROF
from support.samples import synthetic

FEW, MANY = 100_000, 300_000
# At ten million operations this would be half of the 1 GB that a reader may take.
MOST_BYTES_FOR_OPERATION = 50


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return [synthetic(count, tmp_path_factory.mktemp("long"), "serial") for count in (FEW, MANY)]


def peak_bytes(*words):
    """By GNU time, since a child of this process would start with this one's peak."""
    timed = ["time", "-f", "%M", XFERPROF, *map(str, words)]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return 1024 * int(result.stderr.split()[-1])


@pytest.mark.parametrize("kind", ["text", "json"])
def test_a_buffers_life_is_streamed(traces, kind):
    few, many = (peak_bytes("buffer", trace, 1, "--format", kind) for trace in traces)
    assert many - few < (MANY - FEW) * MOST_BYTES_FOR_OPERATION
