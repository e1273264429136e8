"""What the frames showed of each monster. They are read with our own tables, whatever `--content` says."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.view import Monster, Skill
from aetherjudge.aethermancer.live.following.board import read_board
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.names import look_up
from aetherjudge.aethermancer.mod.reader import roster
from aetherjudge.io.errors import InputError

_HEALTH_BONUS = re.compile(r"(?<!\w)mod:health:(\d+)(:self\.level)?")


@dataclass
class Sighting:
    """One monster in one combat."""

    combat: str
    enemy: bool
    monster: Monster
    """As first seen, before any action could raise its HP."""
    level: int | None
    kit: tuple[str, ...] = ()
    """Empty unless the game listed its actions."""
    described: dict[str, Skill] = field(default_factory=dict)
    """The actions that came with a tooltip, as it reads."""
    intents: Counter[str] = field(default_factory=Counter)
    """How often it opened a round by announcing each action."""

    @property
    def base_hp(self) -> int:
        """Without what its traits add when a combat opens, since the simulator adds that itself."""
        traits = load_content().traits
        rules = " ".join(traits[name].rules for name in self.monster.traits if name in traits)
        added = sum(int(n) * ((self.level or 0) if each else 1) for n, each in _HEALTH_BONUS.findall(rules))
        return max(1, self.monster.max_hp - added)


class Sightings:
    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Sighting] = {}

    def all(self) -> list[Sighting]:
        return list(self._found.values())

    def add(self, combat: str, frame: Frame) -> None:
        """Takes the first frame of each round."""
        with suppress(InputError):
            saved = read_board(frame, load_content()).saved
            sides = zip((saved.combat.allies, saved.combat.enemies), roster(saved.shown), strict=True)
            for enemy, (monsters, shown) in enumerate(sides):
                for monster in (each for each in monsters if each.hp):
                    first = Sighting(combat, bool(enemy), monster, monster.level if frame.levels else None)
                    _note(self._found.setdefault((combat, monster.name), first), monster, shown[monster.name])


def _note(sighting: Sighting, monster: Monster, shown: wire.Monster) -> None:
    if shown.skills and not sighting.kit:
        sighting.kit = tuple(skill.name for skill in monster.skills)
    tooltips = [each.name for each in shown.skills or () if each.description]
    for skill in monster.skills:
        if look_up(skill.name, tooltips):
            sighting.described.setdefault(skill.name, skill)
    # A staggered enemy may still show last round's intent.
    if monster.stagger == "none":
        sighting.intents.update(intent.action for intent in monster.intents)
