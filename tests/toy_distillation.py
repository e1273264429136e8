"""Short fights, and a workspace that distils them."""

import functools

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, generate
from aetherjudge.aethermancer.corpora.parties import Strength
from aetherjudge.aethermancer.distill.export import BEAM, export
from aetherjudge.aethermancer.distill.labels import label
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import write_corpus

TOP_K = 3
_HEAD = 'title = "T"\nquestion = "Q?"\n'
_TRAINING = 'independent = "unseen"\niterations = 20\nrule = { alpha = 0.05, least_gain = 0 }\n'
_SLICES = {
    "A": f'kind = "export"\ncorpus = "design"\ntop_k = {TOP_K}\n',
    "B": 'kind = "labels"\nfollows = ["A"]\n',
    "C": f'kind = "students"\nfollows = ["A", "B"]\n{_TRAINING}',
    # The first chunk of this recipe is the corpus `unseen`, and two combats more.
    "D": f'kind = "curve"\nfollows = ["A", "B", "C"]\nsizes = [2]\n{_TRAINING}'
    'recipes = [{ seed = "unseen", combats = 4, stages = "first", strength.hp_percent = [120, 120, 120] }]\n',
}


@functools.cache
def corpus(seed, combats):
    recipe = CorpusRecipe(
        seed=seed, combats=combats, stages="first", strength=Strength(hp_percent=(120, 120, 120))
    )
    return Corpus.of(seed, generate(recipe, Aethermancer()), provenance="synthetic")


@functools.cache
def labelled():
    """Each state of the design corpus, with its row and its labels."""
    game = Aethermancer()
    beam = BEAM.build(game)
    rows = export(game, corpus("design", 4), TOP_K)
    return [(state, row, label(game, beam, state, row)) for state, row in rows]


def workspace(folder):
    write_corpus(folder / "corpora/design", corpus("design", 4).snapshots, provenance="synthetic")
    write_corpus(
        folder / "corpora/unseen", corpus("unseen-1", 2).snapshots, provenance="synthetic", held_out=True
    )
    (folder / "slices").mkdir()
    for name, text in _SLICES.items():
        (folder / f"slices/{name}.toml").write_text(_HEAD + text)
    return folder
