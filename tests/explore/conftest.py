import pytest
from toy_slices import CHECKOUT

from aetherjudge.core.corpus.storage import find_corpus, write_corpus

SLICE = """
title = "<i>Dither</i>"
question = "Does it matter?"
baseline = "beam"
candidate = "random"
corpora = { design = "few" }
world = "sampled"
seeds = 1
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A workspace with one slice, and two snapshots of a combat that the beam loses."""
    folder = tmp_path_factory.mktemp("explored")
    snapshots = [each for each in find_corpus("design", CHECKOUT).snapshots if each.combat == "design-010"]
    write_corpus(folder / "corpora/few", snapshots[:2], provenance="synthetic")
    (folder / "slices").mkdir()
    (folder / "slices/1.toml").write_text(SLICE)
    return folder
