import pytest
import toy_game

from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out

STATES = [toy_game.State(**each.state) for each in toy_game.snapshots(4, 1)]


@pytest.mark.parametrize("state", STATES)
def test_a_wide_and_deep_beam_ends_as_well_as_the_solver(state):
    game = toy_game.Duel()
    beam, solver = EngineSpec("beam-generic", {"width": 2000, "depth": 12}), toy_game.engine("Solver")
    ours, best = (game.chain(play_out(game, game, each.build(game), state).final) for each in (beam, solver))
    assert ours == best


def test_it_ranks_every_plan_and_counts_every_step():
    game = toy_game.Duel()
    ranking = EngineSpec("beam-generic", {"width": 1, "depth": 2}).build(game).top_k(STATES[0], 5)
    assert [each.plan for each in ranking.plans] == [("smash",), ("strike",), ("guard",)]
    assert ranking.steps == game.steps == 6


def test_only_a_game_with_no_running_score_gets_rollouts():
    game, spec = toy_game.Duel(), EngineSpec("beam-generic")
    assert spec.build(game).details["rollouts"] == 0
    game.running_score = False
    assert spec.build(game).decide(STATES[0]).steps == game.steps > 3 + 3 * 4
