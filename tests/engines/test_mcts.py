import json
from pathlib import Path

import pytest
import toy_game
from arena import Fight, dealt, enemy, monster

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.io.errors import InputError
from aetherjudge.search.mcts.generic import search
from aetherjudge.search.mcts.tree import considered_visits


@pytest.fixture(scope="module")
def vectors():
    """What `gumbel_muzero_policy` of mctx 0.0.71 (Apache-2.0) gives on small problems, in float64.

    The method is from Danihelka et al., "Policy improvement by planning with Gumbel", ICLR 2022.
    """
    return json.loads(Path(__file__).with_name("gumbel-vectors.json").read_text())


def test_the_halving_schedules_are_those_of_mctx(vectors):
    for each in vectors["schedules"]:
        assert [considered_visits(each["m"], each["n"], i) for i in range(each["n"])] == each[
            "considered_visits"
        ]


@pytest.mark.parametrize("number", [*range(1, 12), 14])
def test_the_default_setting_vectors_of_mctx(vectors, number):
    problem = vectors["problems"][number - 1]
    states, legal, expected = problem["states"], problem["root_legal"], problem["expected"]

    def actions(node):
        row, is_root = node
        return legal if is_root else [] if states[row]["terminal"] else range(problem["num_actions"])

    def evaluate(node):
        return states[node[0]]["value"], [states[node[0]]["logits"][action] for action in actions(node)]

    def step(node, index):
        row, action = states[node[0]], actions(node)[index]
        return (row["next"][action], False), row["reward"][action]

    budget = problem["config"]["num_simulations"], problem["config"]["max_considered"]
    found = search((0, True), evaluate, step, [problem["gumbel"][action] for action in legal], *budget)
    assert legal[found.move] == expected["action"]
    assert found.visits == [expected["visit_counts"][action] for action in legal]
    assert found.policy == pytest.approx([expected["improved_policy"][action] for action in legal], abs=1e-9)
    assert found.value == pytest.approx(expected["root_value"], abs=1e-9)


def test_sixty_four_simulations_halve_sixteen_moves():
    def evaluate(arm):
        return (0.0, [0.0] * 20) if arm is None else (arm / 20, [])

    found = search(None, evaluate, lambda _, arm: (arm, 0.0), [0.0] * 20, 64)
    assert (found.move, sorted(found.visits, reverse=True)) == (
        15,
        [15, 15, 7, 7, *[3] * 4, *[1] * 8, *[0] * 4],
    )


def test_it_finds_a_win_that_takes_two_moves():
    fight = Fight(monster("Ann", "Wind Kick", "Roar"), enemy(hp=16))
    engine = EngineSpec("mcts-archive").build(fight.game)
    assert play_out(fight.game, fight.game, engine, fight.position).final.header[:2] == (1, 1)


def test_its_steps_grow_with_its_simulations_and_include_its_prior():
    game = Aethermancer()

    def steps(**parameters):
        return EngineSpec("mcts-archive", parameters).build(game).decide(dealt(game, 1)).steps

    assert steps(simulations=16, temperature=0) < steps(simulations=16) < steps(simulations=256)


def loves_to_guard(game, state, moves):
    return [50.0 * (move == "guard") for move in moves]


def wants_to_lose(game, state):
    return -state.hero / 30


def too_few(game, state, moves):
    return [0.0]


def test_value_and_prior_can_be_replaced_in_any_game():
    def move(**parameters):
        engine = EngineSpec("mcts-archive", {"gumbel_scale": 0} | parameters).build(toy_game.Duel())
        return engine.decide(toy_game.State(0, hero=5, foe=6)).plan[0]

    assert move() == "strike"
    assert move(prior=f"{__name__}:loves_to_guard") == "guard"
    assert move(value=f"{__name__}:wants_to_lose", temperature=0) == "smash"
    with pytest.raises(InputError, match="one finite logit for each move"):
        move(prior=f"{__name__}:too_few")
