import json
import math
from dataclasses import replace

import numpy as np
import pytest

from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.engines.value.features import COUNT, FEATURES, ONE
from aetherjudge.aethermancer.engines.value.network import StoredNet, read_net, value_of
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.training.fitting import FloatNet, fit
from aetherjudge.aethermancer.training.selfplay import Experience
from aetherjudge.aethermancer.training.value import ValueRecipe, train_value
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import forecast
from aetherjudge.io.errors import InputError


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


@pytest.fixture(scope="module")
def positions(game):
    return [game.decode(each.state) for each in find_corpus("post-fix").snapshots[::22]]


def read(position, net):
    simulator, nets = Simulator(), np.array([net.record()])
    simulator.load(position)
    value = value_of(simulator.states, simulator.sims, nets)
    assert nets["filled"][0] == COUNT
    return value / ONE, nets["features"][0]


def test_features_stand_under_their_names(positions):
    for position in positions:
        combat, features = (
            position.view(),
            dict(zip(FEATURES, read(position, read_net())[1] / ONE, strict=True)),
        )
        allies = sorted(each.hp for each in combat.allies if each.hp)
        burn = sum(each.statuses.get("burn", 0) for each in combat.enemies if each.hp and not each.captured)
        expected = {
            "party_hp": math.log2(1 + sum(allies)) - 7,
            "ally_1_hp": math.log2(1 + allies[0]) / 2,
            "ally_3_alive": int(len(allies) == 3),
            "enemies_burn": math.log2(1 + burn) / 2,
            "champion": int(combat.enemies[0].champion),
            "round": combat.round / 8,
        }
        assert {name: features[name] for name in expected} == pytest.approx(expected, abs=0.01)


def test_fixed_point_follows_floating_point(positions):
    features = np.array([read(each, read_net())[1] for each in positions])
    rng = np.random.default_rng(0)
    model = FloatNet.new(Experience(features, None, None, None), rng)
    model.layers[0] *= 10
    net = StoredNet(recipe={}, fingerprints={}, **model.in_integers())
    exact = model.run(model.inputs(features))[1]
    assert exact.std() > 0.1
    assert [read(each, net)[0] for each in positions] == pytest.approx(exact, abs=0.02)


def test_fitting_credits_what_play_changes_and_not_what_strong_parties_have():
    rng = np.random.default_rng(0)
    combats = np.repeat(np.arange(300), 40)
    strength, luck = rng.normal(size=300)[combats], rng.normal(size=len(combats))
    features = np.zeros((len(combats), COUNT))
    features[:, FEATURES.index("enemies_hp_share")] = 2
    features[:, 0], features[:, 3] = luck, strength + rng.normal(size=len(combats))
    margins = np.tanh(0.3 * luck + 0.4 * strength).astype(np.float32)
    seen = Experience((features * ONE).astype(np.int16), margins, combats, np.zeros(len(combats), np.int8))

    def slope(experience):
        model = FloatNet.new(experience, rng)
        fit(model, experience, 12, rng)
        return np.polyfit(features[:, 3], model.run(model.inputs(seen.features))[1], 1)[0]

    assert abs(slope(seen)) < 0.06 < 0.12 < slope(replace(seen, combats=combats * 0))


def test_training_repeats_and_resumes(tmp_path):
    recipe = ValueRecipe(seed="tiny", generations=2, combats=3, games=2, epochs=2)
    first = train_value(recipe, cache=tmp_path)
    damaged, _ = sorted(tmp_path.iterdir())
    damaged.write_bytes(b"cut")
    assert train_value(recipe, cache=tmp_path) == first
    assert first.history[0]["positions"] < first.history[1]["positions"]


def test_the_shipped_network_states_the_default_recipe():
    assert read_net().recipe == ValueRecipe().model_dump()


@pytest.mark.parametrize("key", ["beam-value-v1", "mcts-value-v1"])
def test_play_and_fingerprint_follow_the_file(game, positions, tmp_path, key):
    stored = read_net().model_dump(mode="json")
    (tmp_path / "upside-down.json").write_text(
        json.dumps(stored | {"second": [-w for w in stored["second"]]})
    )
    specs = EngineSpec(key), EngineSpec(key, {"net": str(tmp_path / "upside-down.json")})
    assert specs[0].configuration(game)["details"] != specs[1].configuration(game)["details"]
    ours, reversed_ = (
        sum(game.evaluate(forecast(game, each, spec.build(game).decide(each).plan)) for each in positions)
        for spec in specs
    )
    assert ours > reversed_


def test_a_network_for_other_features_is_refused(tmp_path):
    stored = read_net().model_dump(mode="json")
    del stored["first"]["race"]
    (tmp_path / "old.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=r"'race'.*train value"):
        read_net(tmp_path / "old.json")
