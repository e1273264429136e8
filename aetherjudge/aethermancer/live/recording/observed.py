"""Collect what a recording showed of each monster, and write it as CSV tables for `--content`.

The frames are read with the shipped tables, whatever `--content` says.
"""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import ValidationError

from aetherjudge.aethermancer.combat import seen
from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.notation.effects import parse_effects
from aetherjudge.aethermancer.combat.notation.syntax import first_attack
from aetherjudge.aethermancer.combat.rows import ActionRow, MonsterRow
from aetherjudge.aethermancer.combat.view import Monster, Skill
from aetherjudge.aethermancer.live.following.board import read_board
from aetherjudge.aethermancer.live.frames import Frame, Provenance
from aetherjudge.aethermancer.live.recording.folder import OBSERVED, SIGHTINGS
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.monsters import BASIC_ACTIONS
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


T = TypeVar("T", bound=Hashable)
Cells = dict[str, object]

_MONSTER_COLUMNS = (
    "name", "own_hp_at", "enemy_hp_at", "poise_at", "champion_hp_at", "champion_poise_at", "enemy_actions",
    "action_1", "action_1_evidence", "action_2", "action_2_evidence", "source",
)  # fmt: skip
_ACTION_COLUMNS = (
    "name", "enemy_effects", "effects", "kind", "target", "elements", "cost_fire", "cost_earth", "cost_water",
    "cost_wind", "cost_wild", "pool", "captured", "doubt", "source",
)  # fmt: skip
_SIGHTING_COLUMNS = (
    "format_version", "source", "combat", "side", "name", "form", "level", "max_hp", "poise", "traits", "kit",
    "intents",
)  # fmt: skip
_FORMULA_SIGNS = ("=", "+", "-", "@")


def observed_files(sightings: Sightings, provenance: Provenance) -> dict[str, bytes]:
    """By path within the recording."""
    found, label = sightings.all(), {"source": f"{provenance} recording"}
    actions = _actions(found)
    playable = {*load_content().actions, *actions}
    monsters = [
        _monster(row, own, playable)
        for name, row in load_content().monsters.items()
        if (own := [each for each in found if each.monster.form == name])
    ]
    return {
        f"{OBSERVED}/actions.csv": _csv(_ACTION_COLUMNS, [each | label for each in actions.values()]),
        f"{OBSERVED}/monsters.csv": _csv(_MONSTER_COLUMNS, [each | label for each in monsters]),
        SIGHTINGS: _csv(_SIGHTING_COLUMNS, [_plain(each) | label for each in found]),
    }


def _usual(values: Iterable[T]) -> T:
    """The most frequent; of equals, the first seen."""
    return Counter(values).most_common(1)[0][0]


def _by_level(figures: Iterable[tuple[int | None, int | str]]) -> str:
    levels = defaultdict(list)
    for level, figure in figures:
        if figure:
            levels[level].append(figure)
    return seen.cell_text({level: _usual(each) for level, each in levels.items()})


def _monster(row: MonsterRow, found: Sequence[Sighting], playable: set[str]) -> Cells:
    allies, enemies = ([each for each in found if each.enemy == side] for side in (False, True))
    cells: Cells = {"name": row.name, "own_hp_at": _by_level((each.level, each.base_hp) for each in allies)}
    for champion, hp, poise in (
        (False, "enemy_hp_at", "poise_at"),
        (True, "champion_hp_at", "champion_poise_at"),
    ):
        met = [each for each in enemies if each.monster.champion == champion]
        cells[hp] = _by_level((each.level, each.base_hp) for each in met)
        cells[poise] = _by_level((each.level, seen.poise_text(each.monster.poise)) for each in met)

    # The generator deals a champion's form only as a champion.
    dealt = [each for each in enemies if each.monster.champion == bool(row.champion_tier)]
    if kits := [each.kit for each in dealt if each.kit and each.described]:
        cells["enemy_actions"] = "|".join(name for name in _usual(kits) if name in playable)
    for slot, name in _starting_actions(row, allies, enemies, playable).items():
        cells |= {slot: name, f"{slot}_evidence": "seen"}
    return cells


def _starting_actions(
    row: MonsterRow, allies: Sequence[Sighting], enemies: Sequence[Sighting], playable: set[str]
) -> dict[str, str]:
    """An ally that has learnt nothing shows both. Failing that, enemies' moves replace our guesses."""
    slots = ("action_1", "action_2")
    kits = [tuple(name for name in each.kit if name not in BASIC_ACTIONS) for each in allies]
    if starting := [kit for kit in kits if len(kit) == len(slots) and playable.issuperset(kit)]:
        return dict(zip(slots, _usual(starting), strict=True))
    used = sum((each.intents for each in enemies), Counter[str]())
    new = [
        name for name, _ in used.most_common() if name in playable - {*row.starting_actions, *BASIC_ACTIONS}
    ]
    guessed = [s for s in slots if getattr(row, f"{s}_evidence") == "guess" and getattr(row, s) not in used]
    return dict(zip(guessed, new, strict=False))


def _actions(found: Sequence[Sighting]) -> dict[str, Cells]:
    ours, rows = load_content().actions, {}
    taken = {name.casefold() for name in ours}
    for name in sorted({name for each in found for name in each.described}):
        by_allies, by_enemies = (
            [each.described[name] for each in found if each.enemy == side and name in each.described]
            for side in (False, True)
        )
        if name not in ours:
            row = _new_action(_usual(by_allies or by_enemies), cost_seen=bool(by_allies))
            if row is None or not _is_plain(name) or name.casefold() in taken:
                continue
            rows[name] = row
            taken.add(name.casefold())
        # An enemy's tooltip may include its perks, so its figure must not reach the party's actions.
        effects = _usual(each.effects for each in by_enemies) if by_enemies else None
        if effects and effects != rows.get(name, {}).get("effects"):
            rows.setdefault(name, {"name": name})["enemy_effects"] = effects
    return rows


def _is_plain(name: str) -> bool:
    """Whether it comes back unchanged from a list in a cell."""
    return name[0].isalnum() and name.isprintable() and "|" not in name and name == " ".join(name.split())


def _new_action(skill: Skill, cost_seen: bool) -> Cells | None:
    if not skill.effects:
        return None
    cost = {kind: units for kind, units in (skill.cost or {}).items() if units}
    attacks, aimed = first_attack(parse_effects(skill.effects)) is not None, ":target" in skill.effects
    cells: Cells = {
        "name": skill.name,
        "effects": skill.effects,
        "kind": "attack" if attacks else "support",
        "target": ("enemy" if aimed else "all_enemies") if attacks else ("ally" if aimed else "none"),
        "pool": "special",
        "captured": "partial",
        "doubt": "Read from its tooltip." + ("" if cost_seen else " Its cost is assumed."),
        **({"elements": "|".join(cost)} if cost else {}),
        **{f"cost_{kind}": units for kind, units in cost.items()},
    }
    try:
        ActionRow.model_validate(cells)
    except ValidationError:
        return None
    return cells


def _plain(sighting: Sighting) -> Cells:
    monster = sighting.monster
    return {
        "format_version": 1,
        "combat": sighting.combat,
        "side": "champion" if monster.champion else "enemy" if sighting.enemy else "ally",
        "name": monster.name,
        "form": monster.form,
        "level": sighting.level or "",
        "max_hp": monster.max_hp,
        "poise": seen.poise_text(monster.poise),
        "traits": "|".join(monster.traits),
        "kit": "|".join(sighting.kit),
        "intents": "|".join(f"{name} x{times}" for name, times in sighting.intents.most_common()),
    }


def _csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_as_text(row.get(column, "")) for column in columns] for row in rows)
    # The mark tells a spreadsheet that this is UTF-8.
    return text.getvalue().encode("utf-8-sig", "replace")


def _as_text(value: object) -> str:
    """A spreadsheet must not run a name as a formula."""
    text = "".join(each if each.isprintable() else " " for each in str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text
