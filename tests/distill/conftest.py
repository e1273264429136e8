import gc

import pytest


@pytest.fixture(autouse=True)
def no_forced_collections(monkeypatch):
    """statsmodels collects garbage in each Holm adjustment, which would double these tests' time."""
    monkeypatch.setattr(gc, "collect", lambda *_: 0)
