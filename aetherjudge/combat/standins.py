"""Monsters at a level, from the tables. Every formula here is a stand-in: the game's own are not known."""

from aetherjudge.combat.rows import MonsterRow
from aetherjudge.combat.view import Element, PoiseBar

_ORDINARY: tuple[Element, ...] = ("fire", "earth", "water", "wind")
_CHAMPION_HP = (350, 600, 900)
_CHAMPION_POISE = (17, 22, 27)
_SPEED_BY_TYPE = {"dodge": 3, "critical": 2, "sidekick": 1, "shield": -1, "age": -2, "tank": -3}


def own_hp(form: MonsterRow, level: int) -> int:
    return (form.own_hp or (50 if "tank" in form.types else 40)) + 2 * (level - 1)


def enemy_hp(form: MonsterRow, level: int) -> int:
    base = form.enemy_hp or (29 if "tank" in form.types else 23)
    return (base * (10 + 3 * (level - 1)) + 5) // 10


def enemy_poise(form: MonsterRow, level: int) -> PoiseBar:
    """The growth with level is the game's. Unless seen, the element is a fixed one that the form lacks."""
    most = (form.poise or 4) * (1000 + 175 * (level - 1)) // 1000
    lacking = [element for element in _ORDINARY if element not in form.elements] or list(_ORDINARY)
    seen = form.poise_element_seen if form.poise_element_seen != "any" else None
    return PoiseBar(element=seen or lacking[len(form.species) % len(lacking)], current=most, max=most)


def champion_hp(tier: int) -> int:
    return _CHAMPION_HP[tier - 1]


def champion_poise(tier: int) -> PoiseBar:
    return PoiseBar(element="any", current=_CHAMPION_POISE[tier - 1], max=_CHAMPION_POISE[tier - 1])


def speed(types: tuple[str, ...]) -> int:
    """Only the `paper` rules read it."""
    return 10 + sum(_SPEED_BY_TYPE.get(name, 0) for name in types)
