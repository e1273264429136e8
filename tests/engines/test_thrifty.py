import json

import pytest
from arena import dealt

from aetherjudge.aethermancer.engines.thrifty import SHIPPED
from aetherjudge.aethermancer.engines.variants import read_tuned
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.training import thrift
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out

KEY = "beam-thrifty-v1"


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def gained(game, key, state):
    ending = play_out(game, game.world("sampled", 0), EngineSpec(key).build(game), state).final
    return game.measures.lower["corruption"](state, ending)


def test_it_gains_less_corruption_than_the_beam_in_easy_fights(game):
    states = [game.decode(each.state) for each in find_corpus("seen-design").snapshots[::4]]
    beam, thrifty = (sum(gained(game, key, state) for state in states) for key in ("beam", KEY))
    assert thrifty < 0.8 * beam


def test_in_a_fight_that_may_be_lost_it_is_the_averaged_value_beam(game):
    combat = dealt(game, 3).view()
    enemies = tuple(each.model_copy(update={"hp": 900, "max_hp": 900}) for each in combat.enemies)
    state = game.position(combat.model_copy(update={"enemies": enemies}))
    specs = EngineSpec(KEY), EngineSpec("beam-value-averaged-v1"), EngineSpec(KEY, {"safe": -1})
    thrifty, averaged, careless = (spec.build(game).top_k(state, 3) for spec in specs)
    assert thrifty.plans == averaged.plans != careless.plans
    assert thrifty.steps > averaged.steps


def test_the_fingerprint_follows_the_weights_in_the_file(game, tmp_path):
    path, prints = tmp_path / "mine.json", set()
    for price in (40, 80):
        path.write_text(json.dumps({"format": 1, "weights": {"artifact_charge": price}}))
        prints.add(EngineSpec(KEY, {"file": str(path)}).fingerprint(game))
    assert len(prints) == 2


def test_the_search_left_the_prices_as_they_were_set():
    shipped = read_tuned(SHIPPED)
    assert shipped.recipe["goal"] == "thrift"
    assert shipped.weights.items() >= thrift.PRICES.items()


def test_training_combats_range_from_the_seen_strength_to_the_hard_one(game):
    added = {thrift.deal(game.content, f"test-{n}", 0).enemies[0].perks.damage for n in range(200)}
    assert added == set(range(8))


def test_a_grade_charges_for_corruption_and_charges(game):
    start = dealt(game, 3)
    combat = start.view()
    first, *others = combat.allies
    worse = first.model_copy(update={"corruption": first.corruption + 2})
    richer = tuple(each.model_copy(update={"charges": each.charges + 1}) for each in combat.artifacts[:1])
    corrupted = game.position(combat.model_copy(update={"allies": (worse, *others)}))
    stocked = game.position(combat.model_copy(update={"artifacts": richer + combat.artifacts[1:]}))
    a_charge = thrift.grade(game, stocked, start)
    assert a_charge == thrift.grade(game, start, corrupted) < thrift.grade(game, start, start)
