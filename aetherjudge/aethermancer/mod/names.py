"""Match the game's names with the tables', and number duplicates, as a Combat needs unique names."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from aetherjudge.aethermancer.combat.view import AETHERMANCER, Combat, Monster

ENEMY_MARK = " (enemy)"
SHIFTED_MARK = " (Shifted)"

T = TypeVar("T", bound=str)


def look_up(name: str, choices: Iterable[T]) -> T | None:
    """The choice that differs from a name only in case, spaces or punctuation."""
    letters = _letters(name)
    return next((choice for choice in choices if _letters(choice) == letters), None)


@functools.lru_cache(maxsize=4096)
def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()


def shown_name(name: str) -> str:
    return name.removesuffix(ENEMY_MARK)


def species_of(name: str) -> str:
    return re.sub(r" \d+$", "", shown_name(name))


def artifact_named(name: str, choices: Collection[str]) -> str | None:
    """The mod numbers the copies of an artifact, and a Combat holds them as one."""
    return look_up(name, choices) or look_up(species_of(name), choices)


def numbered(names: Sequence[str]) -> list[str]:
    """One side's names. Where the mod has left two alike, they are numbered in list order."""
    counts = Counter(name.casefold() for name in names)
    taken = set(counts)
    unique = []
    for name in names:
        if counts[name.casefold()] > 1:
            candidates = (f"{species_of(name)} {number}" for number in itertools.count(1))
            name = next(each for each in candidates if each.casefold() not in taken)
            taken.add(name.casefold())
        unique.append(name)
    return unique


def apart(enemies: Sequence[str], allies: Sequence[str]) -> list[str]:
    """Mark each enemy that is named like an ally."""
    taken = {name.casefold() for name in allies}
    return [name + ENEMY_MARK if name.casefold() in taken else name for name in enemies]


def meant_by(name: str, side: Sequence[Monster]) -> list[Monster]:
    """Whom a name may mean: the monster shown under it, or else the living of that species."""
    name = name.strip().casefold()
    exact = [each for each in side if name in (each.name.casefold(), shown_name(each.name).casefold())]
    return exact or [each for each in side if each.hp and species_of(each.name).casefold() == name]


def shown_move(move: str) -> str:
    """A move in the state's own names. An action aims at one side only, so the mark adds nothing."""
    return shown_name(move)


def readings(move: str, combat: Combat) -> list[str]:
    """What a move written in the game's names may be in ours."""
    parts = [part.strip() for part in move.split(":")]
    if len(actors := meant_by(parts[0], combat.allies)) == 1:
        parts[0] = actors[0].name
    elif len(parts) > 1 and look_up(parts[0], [AETHERMANCER]):
        parts[1] = artifact_named(parts[1], [each.name for each in combat.artifacts]) or parts[1]
    sides = (combat.enemies, combat.allies) if len(parts) > 2 else ()
    targets = [meant[0].name for side in sides if len(meant := meant_by(parts[-1], side)) == 1]
    return [":".join([*parts[:-1], target]) for target in targets or parts[-1:]]
