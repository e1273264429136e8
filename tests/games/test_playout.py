import pytest
from arena import Fight, enemy, monster

from aetherjudge.aethermancer.combat.codes import draw
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import IllegalPlanError, play_out


def forced(fight, world, *texts):
    plan = [fight.game.decode_move(fight.position, text) for text in texts]
    return play_out(
        fight.game, world, EngineSpec("heuristic-baseline").build(fight.game), fight.position, plan
    )


def test_the_engine_is_asked_again_when_chance_spoils_its_plan():
    fight = Fight(monster("Ann", perks=Perks(crit_chance=(10,))), enemy(hp=5), others=[enemy("Other", hp=9)])
    lucky = Simulator()
    lucky.follow({(1, 0, draw.CRIT, 0): 1})
    turns = forced(fight, lucky, "Ann:Basic Attack:Foe", "Bob:Basic Attack:Foe").turns
    assert (len(turns[0].played), turns[1].state.header.round) == (1, 1)


def test_a_plan_that_no_luck_could_make_legal_is_the_engines_fault():
    fight = Fight()
    with pytest.raises(IllegalPlanError):
        forced(fight, fight.game, "Ann:Basic Attack:Foe", "Ann:Basic Attack:Foe")


def test_the_chain_wants_a_quick_victory_and_a_slow_defeat():
    def chain(round_number, ann_hp, foe_hp):
        dead = monster("Bob", hp=0)
        fight = Fight(monster("Ann", hp=ann_hp), enemy(hp=foe_hp), bob=dead, round=round_number)
        return fight.game.chain(fight.position)

    assert chain(3, 1, 0) > chain(4, 99, 0) > chain(2, 0, 5) > chain(9, 0, 6) > chain(8, 0, 6)
