"""Compile the content rows that one combat uses into the `Setup` record that the kernels read."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat import formulas
from aetherjudge.aethermancer.combat.assembler import Assembler, CounterName, is_required
from aetherjudge.aethermancer.combat.codes import aether, op, status
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.notation.effects import element_bits, parse_effects
from aetherjudge.aethermancer.combat.notation.traits import parse_modifier
from aetherjudge.aethermancer.combat.rules import Ruleset
from aetherjudge.aethermancer.combat.setup import Setup
from aetherjudge.aethermancer.combat.skills import ResolvedSkill, resolve_artifact, resolve_skill
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY, NOBODY, UNITS
from aetherjudge.aethermancer.combat.view import AETHERMANCER, Artifact, Combat, Monster, Skill
from aetherjudge.io.errors import InputError
from aetherjudge.jit.records import dtype_of

# The two champions whose reset is known; any other monster's is that of its first Type with one.
_CHAMPION_RESETS = {"Warden": "purge", "Star Spawn (Shifted)": "aether"}


@dataclass(frozen=True)
class Participants:
    """The part of a combat that never changes: a monster, at rest, or None for each slot."""

    monsters: tuple[Monster | None, ...]
    artifacts: tuple[Artifact, ...]


@dataclass(frozen=True, eq=False)
class Linked:
    roster: Participants
    rules: Ruleset
    setup: bytes
    names: tuple[str, ...]
    skills: tuple[tuple[ResolvedSkill, ...], ...]
    program_names: tuple[str, ...]
    minion_names: tuple[str, ...]
    granted: dict[str, int]
    counter_names: tuple[CounterName, ...]

    @property
    def record(self) -> Any:
        """The Setup record, read-only."""
        return np.frombuffer(self.setup, dtype_of(Setup))[0]


def seats(combat: Combat) -> list[Monster | None]:
    """The combat's monsters by slot."""
    seated: list[Monster | None] = [None] * UNITS
    seated[: len(combat.allies)] = combat.allies
    seated[AETHERMANCER_SLOT] = combat.aethermancer
    seated[FIRST_ENEMY : FIRST_ENEMY + len(combat.enemies)] = combat.enemies
    return seated


def link(combat: Combat, rules: Ruleset, content: Content) -> Linked:
    seated = seats(combat)
    present = [monster for monster in seated if monster is not None]
    seated[AETHERMANCER_SLOT] = None
    roster = Participants(
        tuple(monster and _at_rest(monster) for monster in seated),
        tuple(artifact.model_copy(update={"charges": 0}) for artifact in combat.artifacts),
    )
    linked = _link(roster, rules, content, (), ())
    # A saved state may hold a minion or a Retaliate that no living kit accounts for.
    minions = {minion.name for monster in present for minion in monster.minions} - set(linked.minion_names)
    granters = {name for monster in present for name in monster.retaliations} - set(linked.granted)
    return _link(roster, rules, content, tuple(sorted(minions)), tuple(sorted(granters)))


def _at_rest(monster: Monster) -> Monster:
    kept = ("name", "form", "level", "champion", "elements", "types", "traits", "perks")
    return Monster(
        **{field: getattr(monster, field) for field in kept},
        skills=tuple(Skill(name=each.name, cost=each.cost, effects=each.effects) for each in monster.skills),
        hp=1,
        max_hp=1,
        poise=tuple(bar.model_copy(update={"current": 0}) for bar in monster.poise),
    )


@functools.lru_cache(maxsize=128)
def _link(
    roster: Participants,
    rules: Ruleset,
    content: Content,
    minions: tuple[str, ...],
    granters: tuple[str, ...],
) -> Linked:
    assembler = Assembler(content)
    setup = assembler.setup
    switches = rules.model_dump() | {
        "affliction_pool": sum(1 << status.CODES[d] for d in rules.affliction_pool)
    }
    for switch, value in switches.items():
        setup["rules"][switch] = value
    setup["sidekick"] = assembler.program(
        "Sidekick", parse_effects(f"dmg:1:{rules.sidekick_damage}:target"), 0
    )

    skills: list[tuple[ResolvedSkill, ...]] = []
    for slot, monster in enumerate(roster.monsters):
        if monster is not None:
            _link_monster(assembler, slot, monster, content)
            skills.append(_skills(monster, rules, content))
        elif slot == AETHERMANCER_SLOT:
            skills.append(tuple(resolve_artifact(artifact, content) for artifact in roster.artifacts))
        else:
            skills.append(())
        _link_skills(assembler, slot, skills[slot])
    for name in minions:
        assembler.minion(name)
    for name in granters:
        granter = resolve_skill(Skill(name=name), content)
        assembler.program(name, granter.effects, element_bits(granter.elements))
        if name not in assembler.granted:
            raise InputError(f"{name!r} grants no Retaliate; remove it from `retaliations`")
    assembler.finish()

    names = [monster.name if monster else "" for monster in roster.monsters]
    names[AETHERMANCER_SLOT] = AETHERMANCER
    return Linked(
        roster, rules, setup.tobytes(), tuple(names), tuple(skills), tuple(assembler.program_names),
        tuple(assembler.minion_names), assembler.granted, tuple(assembler.counter_names),
    )  # fmt: skip


def _skills(monster: Monster, rules: Ruleset, content: Content) -> tuple[ResolvedSkill, ...]:
    basic, *others = (resolve_skill(skill, content) for skill in monster.skills)
    demanding = any(is_required(step, item) for step in basic.effects for item in step.ops)
    if not basic.effects or basic.price or basic.free or demanding:
        raise InputError(
            f"{monster.name}'s first skill, {basic.name}, is not a basic action that can always be played; "
            "list Basic Attack first"
        )
    return (replace(basic, elements=monster.elements if rules.basic_attack_has_elements else ()), *others)


def _link_monster(assembler: Assembler, slot: int, monster: Monster, content: Content) -> None:
    kit, form = assembler.setup["kits"][slot], content.monsters.get(monster.form)
    is_enemy = slot >= FIRST_ENEMY
    kit["elements"], kit["level"] = element_bits(monster.elements), monster.level
    kit["champion"] = monster.champion and is_enemy
    kit["speed"] = (form and form.speed) or formulas.speed(monster.types)
    for place, bar in enumerate(monster.poise if is_enemy else ()):
        kit["poise_count"], kit["poise_max"][place] = place + 1, bar.max
        kit["poise_elements"][place] = (
            aether.EVERY_ELEMENT if bar.element == "any" else element_bits([bar.element])
        )

    themes = [_CHAMPION_RESETS.get(monster.form, "") if monster.champion else "", *monster.types]
    reset = next((content.reset_actions[theme] for theme in themes if theme in content.reset_actions), None)
    kit["reset"] = (
        assembler.program("Reset", parse_effects(reset.effects), 0) if reset and is_enemy else NOBODY
    )

    for perk, values in monster.perks:
        for value in values if isinstance(values, tuple) else (values,):
            if value:
                assembler.modifier(parse_modifier(f"mod:{perk}:{value}"), slot)
    for name in dict.fromkeys(monster.traits):
        if (trait := content.traits.get(name)) is not None:
            assembler.setup["aging"] |= trait.parsed.aging << slot
            assembler.trait(name, trait.parsed, slot)


def _link_skills(assembler: Assembler, slot: int, skills: tuple[ResolvedSkill, ...]) -> None:
    kit = assembler.setup["kits"][slot]
    kit["skill_count"] = len(skills)
    kit["dearest_first"][1 : len(skills) or 1] = sorted(
        range(1, len(skills)), key=lambda index: -skills[index].price
    )
    kit["playable"] = sum(bool(skill.effects) << index for index, skill in enumerate(skills))
    kit["free"] = sum(skill.free << index for index, skill in enumerate(skills))
    is_enemy = slot >= FIRST_ENEMY
    for skill, placed in zip(skills, kit["skills"], strict=False):
        for kind, units in skill.cost:
            code = aether.CODES[kind]
            placed["cost"][code] = units
            placed["cost_elements"] |= (code != aether.WILD) << code
            kit["largest_cost"][code] = max(units, kit["largest_cost"][code])
        guards = {step.guard for step in skill.effects}
        placed["elements"] = element_bits(skill.elements)
        placed["program"] = assembler.program(skill.name, skill.effects, element_bits(skill.elements))
        placed["playable"] = bool(skill.effects)
        placed["has_requirements"] = any(
            is_required(step, item) for step in skill.effects for item in step.ops
        )
        once = is_enemy and skill.price > 0 and (op.INTERRUPT in guards or skill.script_below_percent > 0)
        placed["remembers_use"] = op.FIRST in guards or once
        placed["hits"], placed["damage"], placed["area"] = skill.forecast()
        for field in ("price", "kind", "free", "aims_at", "purpose", "script_below_percent"):
            placed[field] = getattr(skill, field)
