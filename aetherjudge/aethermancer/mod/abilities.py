"""Read a state's skills and artifacts: the tables' rows, corrected by their tooltips and costs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.view import CAPTURE, Artifact, Element, FrozenMap, Skill, StatusName
from aetherjudge.aethermancer.mod import tooltips, wire
from aetherjudge.aethermancer.mod.names import artifact_named, look_up

_STATS = {"dmg": "damage", "heal": "healing"}


@dataclass
class Notes:
    """What the reader has to own up to, each in one sentence."""

    unmodelled: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Bonuses:
    """What the simulator adds by itself, by op. A tooltip seems to include it, so it must not count twice."""

    fixed: Mapping[str, int] = field(default_factory=dict)
    varying: frozenset[str] = frozenset()


def bonuses(
    statuses: Mapping[StatusName, int], traits: Sequence[str], team_traits: Sequence[str], content: Content
) -> Bonuses:
    fixed = {"dmg": statuses.get("power", 0) + statuses.get("temp_power", 0), "heal": 0}
    varying = set()
    for scope, names in (("mod", traits), ("team_mod", team_traits)):
        rules = [content.traits[name].rules for name in names if name in content.traits]
        for op, stat in _STATS.items():
            for amount in re.findall(rf"\b{scope}:{stat}:(\S+)", " ".join(rules)):
                if amount.isdigit():
                    fixed[op] += int(amount)
                elif "it.sidekick" not in amount:
                    varying.add(op)
    return Bonuses(fixed, frozenset(varying))


def stock(aether: wire.Aether, owner: str, notes: Notes) -> FrozenMap[Element, int]:
    notes.unmodelled += [f"{owner}: unknown kind of Aether {kind!r}; ignored" for kind in aether.others]
    kinds: dict[Element, int] = {
        "fire": aether.fire,
        "earth": aether.earth,
        "water": aether.water,
        "wind": aether.wind,
        "wild": aether.wild,
    }
    return FrozenMap(kinds)


def read_skill(shown: wire.Skill, owner: str, bonus: Bonuses, content: Content, notes: Notes) -> Skill:
    name = look_up(shown.name, content.actions)
    label = f"{owner}'s {name or shown.name}"
    cost = stock(shown.cost, label, notes) if shown.cost else None
    if name is None:
        if cost is None:
            notes.unmodelled.append(f"{owner}: unknown action {shown.name!r}, with no cost; never played")
            return Skill(name=shown.name)
        unknown = f"{owner}: unknown action {shown.name!r}"
        return Skill(
            name=shown.name, cost=cost, effects=_from_tooltip(shown.description, unknown, bonus, notes)
        )
    row = content.actions[name]
    effects = _corrected(row.effects, shown.description, label, bonus, notes)
    return Skill(name=name, cost=None if cost == FrozenMap(row.cost) else cost, effects=effects)


def read_artifact(shown: wire.Consumable, content: Content, notes: Notes) -> Artifact | None:
    name = artifact_named(shown.name, [CAPTURE, *content.artifacts])
    if name is None:
        effects = _from_tooltip(shown.description, f"Unknown artifact {shown.name!r}", Bonuses(), notes)
        return Artifact(name=shown.name, charges=shown.current_charges, effects=effects) if effects else None
    table = "" if name == CAPTURE else content.artifacts[name].effects
    effects = _corrected(table, shown.description, name, Bonuses(), notes)
    return Artifact(name=name, charges=shown.current_charges, effects=effects)


def _from_tooltip(tooltip: str, unknown: str, bonus: Bonuses, notes: Notes) -> str | None:
    reading = tooltips.read(tooltip, bonus.fixed.get("dmg", 0))
    if reading.effects is None:
        notes.unmodelled.append(f"{unknown}; never played")
    else:
        rest = f", but for {reading.unread!r}" if reading.unread else ""
        notes.unmodelled.append(f"{unknown}; played as its tooltip reads{rest}")
    return reading.effects


def _corrected(table: str, tooltip: str, label: str, bonus: Bonuses, notes: Notes) -> str | None:
    """The table's effects with the tooltip's plain figures; None where the two agree."""
    effects = table
    for op, stat in _STATS.items():
        first = re.search(rf"(?:^|;){op}:([^:]*):([^:]*):", effects)
        shown = tooltips.figure(op, tooltip)
        if not (first and shown and first[1].isdigit() and first[2].isdigit()):
            continue
        ours = tooltips.HitsAndAmount(int(first[1]), int(first[2]))
        if shown == ours:
            continue
        amount = shown.amount
        if amount > ours.amount:
            amount = ours.amount if op in bonus.varying else max(amount - bonus.fixed.get(op, 0), ours.amount)
        said = f"{label}: its tooltip's {stat} of {shown}"
        if amount == shown.amount:
            notes.assumed.append(f"{said} replaces our {ours}.")
        else:
            notes.assumed.append(f"{said} includes Power or a trait's bonus; the base is {amount}.")
        effects = f"{effects[: first.start(1)]}{shown.hits}:{amount}{effects[first.end(2) :]}"
    steps = effects.split(";")
    for stated in tooltips.counted_steps(tooltip):
        shape = re.sub(r"\d+", r"\\d+", stated)
        alike = [place for place, step in enumerate(steps) if re.fullmatch(shape, step)]
        if len(alike) == 1 and steps[alike[0]] != stated:
            notes.assumed.append(f"{label}: its tooltip's {stated} replaces our {steps[alike[0]]}.")
            steps[alike[0]] = stated
    effects = ";".join(steps)
    return None if effects == table else effects
