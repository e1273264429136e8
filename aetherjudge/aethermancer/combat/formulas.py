"""HP, Poise and Speed of a monster at a level. The game's own formulas are unknown; these are estimates.

A figure given in a table outranks them, and takes no assumed `percent`. They then only scale it to other
levels.
"""

from collections.abc import Callable

from aetherjudge.aethermancer.combat import seen
from aetherjudge.aethermancer.combat.rows import MonsterRow
from aetherjudge.aethermancer.combat.view import LARGEST, Element, PoiseBar

_ORDINARY: tuple[Element, ...] = ("fire", "earth", "water", "wind")
_CHAMPION_HP = (350, 600, 900)
_CHAMPION_POISE = (17, 22, 27)
_SPEED_BY_TYPE = {"dodge": 3, "critical": 2, "sidekick": 1, "shield": -1, "age": -2, "tank": -3}


def own_hp(form: MonsterRow, level: int) -> int:
    figures = seen.read_hp(form.own_hp_at) or {1: form.own_hp or (50 if "tank" in form.types else 40)}
    hp, then = seen.nearest(figures, level)
    return max(1, min(LARGEST, hp + 2 * (level - then)))


def enemy_hp(form: MonsterRow, level: int, percent: int = 100) -> int:
    given = seen.read_hp(form.enemy_hp_at) or ({1: form.enemy_hp} if form.enemy_hp else {})
    hp, then = seen.nearest(given or {1: 29 if "tank" in form.types else 23}, level)
    return _carried(hp, then, level, _hp_growth) * (100 if given else percent) // 100


def enemy_poise(form: MonsterRow, level: int) -> tuple[PoiseBar, ...]:
    """The growth with level is the game's. Unless seen, the element is a fixed one that the form lacks."""
    if form.poise_at:
        bars, then = seen.nearest(seen.read_poise(form.poise_at), level)
        return tuple(_full(bar.element, _carried(bar.max, then, level, _poise_growth)) for bar in bars)
    lacking = [element for element in _ORDINARY if element not in form.elements] or list(_ORDINARY)
    element = form.poise_element_seen if form.poise_element_seen != "any" else None
    most = (form.poise or 4) * _poise_growth(level) // 1000
    return (_full(element or lacking[len(form.species) % len(lacking)], most),)


def champion_hp(form: MonsterRow, tier: int, level: int, percent: int = 100) -> int:
    if form.champion_hp_at:
        return seen.nearest(seen.read_hp(form.champion_hp_at), level)[0]
    return _CHAMPION_HP[tier - 1] * percent // 100


def champion_poise(form: MonsterRow, tier: int, level: int) -> tuple[PoiseBar, ...]:
    if form.champion_poise_at:
        return seen.nearest(seen.read_poise(form.champion_poise_at), level)[0]
    return (_full("any", _CHAMPION_POISE[tier - 1]),)


def speed(types: tuple[str, ...]) -> int:
    """Only the `paper` rules read it."""
    return 10 + sum(_SPEED_BY_TYPE.get(name, 0) for name in types)


def _hp_growth(level: int) -> int:
    return 10 + 3 * (level - 1)


def _poise_growth(level: int) -> int:
    return 1000 + 175 * (level - 1)


def _carried(figure: int, then: int, level: int, growth: Callable[[int], int]) -> int:
    return max(1, min(LARGEST, (figure * growth(level) + growth(then) // 2) // growth(then)))


def _full(element: str, most: int) -> PoiseBar:
    return PoiseBar.model_validate({"element": element, "current": most, "max": most})
