import pytest
from arena import Fight, enemy, monster

from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.engines.variants import overuse
from aetherjudge.core.engines.spec import EngineSpec

FLASK, WHIP = "Aethermancer:Monster Flask:Ann", "Aethermancer:Aethermancer Whip:Foe"
ITEMS = ["Monster Flask", "Aethermancer Whip"]


@pytest.mark.parametrize(
    ("ann", "foe", "text", "expected"),
    [
        (monster("Ann", hp=50), None, FLASK, None),
        (monster("Ann", hp=51), None, FLASK, "flask"),
        (monster("Ann", hp=9, max_hp=18), None, FLASK, "flask"),
        (None, None, WHIP, "whip"),
        (None, enemy(hp=4), WHIP, None),
        (None, enemy("Foe", "Wind Kick", intends="Wind Kick"), WHIP, None),
        (None, None, "Ann:Basic Attack:Foe", None),
    ],
)
def test_overuse(ann, foe, text, expected):
    fight = Fight(ann, foe, items=ITEMS, enemy_aether={"wind": 2})
    before, move = fight.position, fight.game.decode_move(fight.position, text)
    assert overuse(before, move, fight.play(text).position) == expected


def test_it_refuses_a_flask_above_half_hp_even_where_that_saves_a_life():
    fight = Fight(monster("Ann", hp=60), enemy(perks=Perks(damage=30)), items=["Monster Flask"])

    def plan(key):
        moves = EngineSpec(key).build(fight.game).decide(fight.position).plan
        return [fight.game.encode_move(fight.position, move) for move in moves]

    assert FLASK in plan("beam")
    assert FLASK not in plan("beam-antiwaste-v1")
