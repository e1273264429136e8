import pytest

from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import forecast


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


@pytest.fixture(scope="module")
def positions(game):
    return [game.decode(each.state) for each in find_corpus("post-fix").snapshots[::8]]


def test_futures_reorder_the_beams_plans_and_are_counted_as_steps(game, positions):
    overruled = 0
    for position in positions:
        plain = EngineSpec("beam-value-averaged-v1", {"plans": 1}).build(game).top_k(position, 6)
        averaged = EngineSpec("beam-value-averaged-v1").build(game).top_k(position, 6)
        ours, beams = ([each.plan for each in ranking.plans] for ranking in (averaged, plain))
        scores = [each.score for each in averaged.plans]
        assert (set(ours), scores) == (set(beams), sorted(scores, reverse=True))
        assert ours[0] == EngineSpec("beam-value-averaged-v1").build(game).decide(position).plan
        assert ours == beams or averaged.steps > plain.steps
        overruled += ours[0] != beams[0]
    assert 0 < overruled < len(positions) / 2


def test_a_plan_made_for_expected_damage_stops_before_a_move_that_a_real_crit_rules_out(game, positions):
    combat = next(each.view() for each in positions if sum(bool(e.hp) for e in each.view().enemies) > 1)
    allies = tuple(each.model_copy(update={"perks": Perks(crit_chance=(55,))}) for each in combat.allies)
    search = {"chance": "expected", "lookahead": 1, "widths": [64], "inner_widths": [64], "tail_rounds": 0}
    beam, cut_short = EngineSpec("beam", search).build(game), 0
    for hp in range(4, 16):
        enemies = tuple(each.model_copy(update={"hp": hp}) for each in combat.enemies)
        position = game.position(combat.model_copy(update={"allies": allies, "enemies": enemies}))
        ends = [forecast(game, position, each.plan) for each in beam.top_k(position, 64).plans]
        cut_short += sum(not game.decision_ended(position, end) for end in ends)
    assert cut_short
