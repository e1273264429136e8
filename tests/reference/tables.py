"""The content tables, read straight from their CSV files."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from .notation import Step, parse_effects, parse_trait

ORDINARY = ("fire", "earth", "water", "wind")
KINDS = (*ORDINARY, "wild")
BUFFS = (
    "power", "temp_power", "force", "glory", "dodge", "sidekick", "redirect", "regeneration",
    "age", "cooking",
)  # fmt: skip
DEBUFFS = ("burn", "poison", "bleed", "terror", "weakness")


@dataclass(frozen=True, eq=False)
class Action:
    name: str
    kind: str
    free: bool
    target: str
    cost: dict[str, int]
    elements: tuple[str, ...]
    steps: tuple[Step, ...]

    @property
    def price(self):
        return sum(self.cost.values())

    def ops(self, name):
        """Its ops of that name, apart from those that it hands to a Retaliate."""
        return [op for step in self.steps if step.guard != "retaliate" for op in step.ops if op.name == name]


@dataclass(frozen=True)
class MinionKind:
    name: str
    elements: tuple[str, ...]
    stat: str
    bonus: int
    steps: tuple[Step, ...]


@cache
def rows(table):
    with (files("aetherjudge.aethermancer.combat") / "tables" / f"{table}.csv").open(
        encoding="utf-8", newline=""
    ) as file:
        return list(csv.DictReader(file))


def listed(cell):
    return tuple(cell.split("|")) if cell else ()


@cache
def event_names(watched):
    """The events that a name covers: `debuff_used` is `burn_used`, `poison_used` and so on."""
    head, underscore, tail = watched.partition("_")
    return [status + underscore + tail for status in {"buff": BUFFS, "debuff": DEBUFFS}.get(head, [head])]


def action_of(row):
    cost = {kind: int(row[f"cost_{kind}"]) for kind in KINDS if row[f"cost_{kind}"] != "0"}
    steps = parse_effects(row["effects"])
    return Action(
        row["name"], row["kind"], row["free"] == "1", row["target"], cost, listed(row["elements"]), steps
    )


def artifact_of(row):
    return Action(row["name"], "artifact", True, row["target"], {}, (), parse_effects(row["effects"]))


def minion_of(row):
    stat, _, bonus = row["modifier"].partition(":")
    return MinionKind(
        row["name"], listed(row["elements"]), stat, int(bonus or 0), parse_effects(row["effects"])
    )


ACTIONS = {row["name"]: action_of(row) for row in rows("actions")}
ARTIFACTS = {row["name"]: artifact_of(row) for row in rows("artifacts")}
MINIONS = {row["name"]: minion_of(row) for row in rows("minions")}
TRAITS = {row["name"]: parse_trait(row["name"], row["rules"]) for row in rows("traits")}
RESETS = {row["type"]: parse_effects(row["effects"]) for row in rows("reset_actions")}
FORMS = {row["name"]: row for row in rows("monsters")}
