import pytest


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    """XRT writes its own profiles and logs into the current folder."""
    monkeypatch.chdir(tmp_path)
