import shutil
from pathlib import Path

import pytest


@pytest.fixture
def v1(tmp_path, monkeypatch):
    """Enter a copy of the workspace that the first release wrote."""
    copy = shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1")
    # Git would ignore it under its real name.
    (copy / "cache").rename(copy / ".cache")
    monkeypatch.chdir(copy)
    return Path()
