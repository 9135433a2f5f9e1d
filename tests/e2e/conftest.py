import signal

import pytest

# A shell's background job ignores Ctrl-C, and so would every program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    """XRT writes its own profiles and logs into the current folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def with_a_cache_of_its_own(tmp_path_factory, monkeypatch):
    """What one recording has measured of a driver must reach neither another test nor the user."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
