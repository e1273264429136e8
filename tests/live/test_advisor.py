import json
import threading

import mod_states as mod
import pytest

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import advise
from aetherjudge.aethermancer.live.advisor import Advisor
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.mod.reader import parse_state
from aetherjudge.core.engines.spec import EngineSpec

RELEASE = threading.Event()


class Troubled:
    def __init__(self, game, rng, trouble: str):
        self.game, self.trouble = game, trouble

    def decide(self, state):
        if self.trouble == "hangs":
            RELEASE.wait()
        while self.trouble == "searches":
            self.game.legal_moves(state)
        raise RuntimeError("no idea")


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def advice_on(game, state, engine="beam", seconds=60, enemy_actions=None, **parameters):
    frame = Frame(provenance="live", state=state, enemy_actions=enemy_actions)
    return Advisor(game, EngineSpec(engine, parameters), seconds=seconds).advise(frame)


def test_live_advice_is_that_of_a_saved_state(game):
    live = advice_on(game, mod.state())
    saved = advise(game, parse_state(mod.state(), game.content), EngineSpec("beam"))
    assert [plan.moves for plan in live.plans] == [plan.moves for plan in saved.plans]
    assert (live.engine, live.shortfall, live.plans[0].why_it_loses) == ("beam", None, None)
    assert all(plan.why_it_loses for plan in live.plans[1:])
    replies = [line for line in saved.plans[0].events if line.startswith(("Naga ", "Serket "))]
    assert list(live.plans[0].reply) == replies != []


def test_a_runner_up_that_spares_the_last_enemy_is_told_so(game):
    smash = mod.skill("Ice Smash", "3 x 3 Water damage against target enemy.", water=1)
    state = mod.state(Allies=[mod.ally("Jotunn", smash)], Enemies=[mod.enemy("Naga", hp=8)], Consumables=[])
    best, other = advice_on(game, state).plans
    assert (best.words, best.outcome, best.reply) == (("Jotunn: Ice Smash on Naga",), "victory", ())
    assert other.why_it_loses == "it does not end the fight this round and leaves you with 1 more Corruption"


def test_advice_counts_on_a_perk_that_a_move_has_shown(game):
    """Naga's defense takes 1 from each hit, so Nixe's attack falls short of the kill."""

    def state(hp, water):
        sides = {
            "Allies": [mod.ally("Jotunn"), mod.ally("Nixe")],
            "Enemies": [mod.enemy("Naga", hp=hp, Poise=[])],
        }
        return mod.state(Round=1, PlayerAether=mod.aether(water=water), Consumables=[], **sides)

    def second_advice(before, after):
        advisor = Advisor(game, EngineSpec("beam"), seconds=60)
        advisor.advise(Frame(provenance="live", state=state(before, 1), acted=()))
        moves = ("Jotunn:Basic Attack:Naga",)
        return advisor.advise(Frame(provenance="live", state=state(after, 3), acted=("Jotunn",), moves=moves))

    plain, defended = second_advice(8, 4), second_advice(6, 4)
    assert plain.plans[0].outcome == "victory"
    assert defended.plans[0].outcome is None
    assert any("Perks are guessed" in line for line in defended.assumed)


@pytest.mark.parametrize("trouble", ["hangs", "searches"])
def test_the_deadline_gives_the_best_plan_so_far(game, trouble):
    RELEASE.clear()
    advice = advice_on(game, mod.state(), f"{__name__}:Troubled", 0.3, trouble=trouble)
    RELEASE.set()
    assert advice.shortfall.endswith("ran out of time")
    assert advice.plans[0].moves
    assert "beam" in advice.engine


def test_an_engine_that_raises_leaves_the_beams_plan(game):
    advice = advice_on(game, mod.state(), f"{__name__}:Troubled", trouble="raises")
    assert (advice.engine, advice.shortfall.partition(" ")[2]) == ("beam", "failed (RuntimeError: no idea)")


def test_the_captured_state_and_the_examples_get_advice(game, shared):
    def read(name):
        return json.loads((shared / "game/harness" / name).read_text(encoding="utf-8"))

    assert advice_on(game, read("captured/round1.json")).to_move == ("Cherufe", "Domovoy")
    assert advice_on(game, read("examples/01_state_combat_opening.json")).plans
    actions = read("examples/05_enemy_actions_round3.json")
    advice = advice_on(game, read("examples/02_state_combat_round3.json"), enemy_actions=actions)
    assert advice.doubts
    assert "intends Fire Fang on Domovoy" in advice.board
    assert not any("Toxic Slash" in line for plan in advice.plans for line in plan.reply)


@pytest.mark.parametrize(("safe", "aim"), [(-1, "spares Corruption"), (1, "only to win")])
def test_advice_says_what_the_advisor_plays_for(game, safe, aim):
    live = advice_on(game, mod.state(), "beam-thrifty-v1", safe=safe)
    saved = advise(
        game, parse_state(mod.state(), game.content), EngineSpec("beam-thrifty-v1", {"safe": safe})
    )
    assert aim in live.aim
    assert saved.aim == live.aim
