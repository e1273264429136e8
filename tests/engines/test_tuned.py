import json

import pytest
from arena import dealt

from aetherjudge.aethermancer.engines.variants import read_tuned
from aetherjudge.aethermancer.engines.weights import resolve_weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.training.weights import TuningRecipe
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError

KEY = "beam-tuned-v1"


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def test_it_is_the_beam_with_only_the_weights_changed(game):
    state = dealt(game, 3)
    specs = EngineSpec(KEY), EngineSpec("beam", {"weights": read_tuned().weights}), EngineSpec("beam")
    tuned, reweighted, plain = (spec.build(game).top_k(state, 3) for spec in specs)
    assert tuned == reweighted != plain


def test_the_shipped_file_is_of_the_default_recipe_and_names_every_weight():
    shipped = read_tuned()
    assert shipped.recipe == TuningRecipe().model_dump(mode="json") | {"rules": "game"}
    assert list(shipped.weights) == list(resolve_weights({}))


def test_the_fingerprint_follows_the_weights_in_the_file(game, tmp_path):
    path, prints = tmp_path / "mine.json", []
    for ally_hp, variants in ((2, 0), (2, 9), (3, 9)):
        path.write_text(json.dumps({"format": 1, "weights": {"ally_hp": ally_hp}, "variants": variants}))
        prints.append(EngineSpec(KEY, {"file": str(path)}).fingerprint(game))
    assert prints[0] == prints[1] != prints[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot be read"),
        ("", "Invalid JSON"),
        ("[" * 5000, "Invalid JSON"),
        ('{"format": 2, "weights": {}}', "format"),
        ('{"format": 1}', "weights: Field required"),
        ('{"format": 1, "weights": {"ally_hpp": 2}}', "nearest are: ally_hp"),
        ('{"format": 1, "weights": {"ally_hp": NaN}}', "finite"),
        ('{"format": 1, "weights": {"ally_hp": true}}', "valid number"),
        ('{"format": 1, "weights": {"ally_hp": 1e30}}', "keep it within"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_fault(game, tmp_path, text, cause):
    path = tmp_path / "mine.json"
    if text is not None:
        path.write_text(text)
    with pytest.raises(InputError, match=rf"mine\.json: .*{cause}"):
        EngineSpec(KEY, {"file": str(path)}).build(game)
