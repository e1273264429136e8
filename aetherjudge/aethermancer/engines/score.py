"""The hand-written score of a position, as a sum of named terms. `explain` lists them."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from aetherjudge.aethermancer.combat.codes import aether, status
from aetherjudge.aethermancer.combat.kernels.bits import each_of, has
from aetherjudge.aethermancer.combat.kernels.intents import expected_damage
from aetherjudge.aethermancer.combat.kernels.memory import clear
from aetherjudge.aethermancer.combat.kernels.percent import share
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.setup import ATTACK
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    DEFEAT,
    ENEMY,
    ENEMY_SIDE,
    FIRST_ENEMY,
    LOSES_TURN,
    MAX_SKILLS,
    PARTY,
    PLAYER,
    PLAYER_SIDE,
    RECOVERING,
    TIMEOUT,
    UNITS,
    VICTORY,
    State,
    Unit,
)
from aetherjudge.aethermancer.engines.weights import POINT, Weights, resolve_weights
from aetherjudge.jit.kernels import entry, kernel, kernel_apart
from aetherjudge.jit.records import I32, I64, Record, dtype_of

_DOT_ROUNDS = 3
_ALL = 1 << 15
"""More stacks than a unit can hold."""


class ScoreTerms(Record):
    outcome: I64
    party: I64
    tempo: I64
    threat: I64
    contextual_damage: I64
    contextual_dot: I64
    poise_progress: I64
    aether_stock: I64
    ally_statuses: I64
    enemy_statuses: I64
    artifacts: I64
    capture: I64


class StackPrices(Record):
    """For each status, what a stack is worth, and how many stacks count."""

    worth: Annotated[list[I32], status.COUNT]
    most: Annotated[list[I32], status.COUNT]


class ScoreSheet(Record):
    """What `open_sheet` works out once for a combat, and the terms of the last score."""

    terms: ScoreTerms
    stack_cap: I64
    enemy_aether_cap: I64
    prices: Annotated[list[StackPrices], UNITS]
    aether_caps: Annotated[list[Annotated[list[I64], aether.COUNT]], PARTY + 1]
    """For each set of living allies, the stock of each kind that they can soon spend."""


@kernel_apart
def _price(prices: StackPrices, which: int, worth: int, most: int) -> None:
    prices.worth[which], prices.most[which] = worth, most


@kernel
def _price_ally(p: StackPrices, w: Weights, cap: int) -> None:
    _price(p, status.POWER, w.ally_power, _ALL)
    _price(p, status.TEMP_POWER, w.ally_temp_power, _ALL)
    _price(p, status.FORCE, w.ally_force, cap)
    _price(p, status.GLORY, w.ally_glory, _ALL)
    _price(p, status.DODGE, w.ally_dodge, cap)
    _price(p, status.SIDEKICK, w.ally_sidekick, cap)
    _price(p, status.REDIRECT, w.ally_redirect, cap)
    _price(p, status.REGENERATION, w.ally_regeneration, cap)
    _price(p, status.AGE, w.ally_age, _ALL)
    _price(p, status.COOKING, w.ally_cooking, cap)
    _price(p, status.BURN, w.ally_burn, _ALL)
    _price(p, status.POISON, w.ally_poison, _ALL)
    _price(p, status.BLEED, w.ally_bleed, _ALL)
    _price(p, status.TERROR, w.ally_terror, _ALL)
    _price(p, status.WEAKNESS, w.ally_weakness, cap)


@kernel
def _price_enemy(p: StackPrices, w: Weights, cap: int, champion: int) -> None:
    """Only its buffs: debuffs count as damage to come."""
    _price(p, status.POWER, w.enemy_power * (1 + champion), _ALL)
    _price(p, status.TEMP_POWER, w.enemy_temp_power, _ALL)
    _price(p, status.FORCE, w.enemy_force, cap)
    _price(p, status.DODGE, w.enemy_dodge, cap)
    _price(p, status.SIDEKICK, w.enemy_sidekick, cap)
    _price(p, status.REDIRECT, w.enemy_redirect, cap)
    _price(p, status.REGENERATION, w.enemy_regeneration, cap)
    _price(p, status.AGE, w.enemy_age, _ALL)


@kernel
def open_sheet(sim: Sim, w: Weights, sheet: ScoreSheet) -> None:
    """Call this before scoring, whenever the combat or the weights have changed."""
    clear(sheet)
    sheet.stack_cap, sheet.enemy_aether_cap = w.stack_cap // POINT, w.enemy_aether_cap // POINT
    for slot in each_of(PARTY):
        _price_ally(sheet.prices[slot], w, sheet.stack_cap)
    for slot in each_of(ENEMY_SIDE):
        _price_enemy(sheet.prices[slot], w, sheet.stack_cap, sim.setup.kits[slot].champion)
    for living in range(PARTY + 1):
        usable = 0
        for kind in range(aether.COUNT):
            cap = 0
            for slot in each_of(living):
                cap += sim.setup.kits[slot].largest_cost[kind]
            usable += cap
            cap = usable if kind == aether.WILD else cap
            sheet.aether_caps[living][kind] = share(cap, w.aether_cap_share)


@kernel_apart
def _stacks_worth(prices: StackPrices, unit: Unit) -> int:
    """Apart, because only then does LLVM make it a few vector instructions."""
    total = 0
    for which in range(status.COUNT):
        total += prices.worth[which] * min(prices.most[which], unit.stacks[which])
    return total


@kernel
def _essence(unit: Unit) -> int:
    total = 0
    for place in range(unit.minion_count):
        total += unit.minions[place].essence
    return total


@kernel
def _score_enemy(s: State, sim: Sim, w: Weights, sheet: ScoreSheet, slot: int) -> None:
    unit, kit, t = s.units[slot], sim.setup.kits[slot], sheet.terms
    stacks = unit.stacks
    presence, hp = w.enemy_alive + w.enemy_level * kit.level, w.enemy_hp * unit.hp
    if s.outcome:
        t.contextual_damage += presence + hp
        return
    poison, bleed = stacks[status.POISON], stacks[status.BLEED] * sim.setup.rules.bleed_damage
    if poison + bleed >= unit.hp and not stacks[status.REGENERATION]:
        # Its next tick kills it, so further damage is mostly wasted.
        t.contextual_damage += share(presence, w.doomed_alive_share) + share(hp, w.doomed_hp_share)
        return
    missing = unit.max_hp - unit.hp
    t.contextual_damage += presence + hp + w.enemy_shield * unit.shield
    t.contextual_damage += w.focus * (100 * missing // unit.max_hp) ** 2 // 10_000

    ticks = min(poison, _DOT_ROUNDS)
    dot = w.poison_damage * (poison * ticks - ticks * (ticks - 1) // 2)
    dot += w.bleed_damage * (bleed + bleed // 2)
    dot += w.burn_damage * stacks[status.BURN] * _DOT_ROUNDS * (1 + kit.champion)
    if unit.shield:
        dot = share(dot, w.shielded_dot_share)
    cap = sheet.stack_cap
    # Whatever is still to come is worth less than the HP that it would take.
    t.contextual_dot += min(dot + w.enemy_terror * stacks[status.TERROR], share(-hp, w.dot_cap_share))
    t.contextual_dot += w.enemy_weakness * min(cap, stacks[status.WEAKNESS])

    if unit.stagger == LOSES_TURN:
        poise = w.staggered
    elif unit.stagger == RECOVERING:
        poise = w.stagger_lingering
    else:
        left = most = 0
        for bar in range(kit.poise_count):
            left, most = left + unit.poise[bar], most + kit.poise_max[bar]
        poise = w.poise_progress * (most - left) // max(1, most)
    t.poise_progress += share(poise, w.champion_poise_share) if kit.champion else poise

    t.enemy_statuses += (
        _stacks_worth(sheet.prices[slot], unit)
        + w.enemy_retaliate * unit.retaliation_count
        + w.enemy_essence * min(cap, _essence(unit))
    )


@kernel
def _score_ally(s: State, w: Weights, sheet: ScoreSheet, slot: int, at_horizon: bool) -> None:
    unit, t = s.units[slot], sheet.terms
    # After a victory HP comes back in full, so nothing is gained by healing before the last blow.
    kept = unit.max_hp if s.outcome == VICTORY else unit.hp
    party = w.ally_hp_in_danger * max(0, share(unit.max_hp, w.danger_share) - kept)
    if slot == AETHERMANCER_SLOT:
        t.party += party + w.aethermancer_hp * kept
        return
    party += w.ally_alive + w.ally_hp * kept + w.ally_corruption * unit.corruption
    if s.outcome:
        t.party += party
        return
    t.party += party + w.ally_shield * min(unit.shield, unit.max_hp)
    t.tempo += 0 if at_horizon else w.turn_left * unit.turns_left
    t.ally_statuses += _stacks_worth(sheet.prices[slot], unit)
    t.ally_statuses += w.ally_retaliate * unit.retaliation_count
    t.ally_statuses += w.ally_essence * min(sheet.stack_cap, _essence(unit))


@kernel
def _capture(s: State, w: Weights, captures: int) -> int:
    hp = max_hp = 0
    for slot in range(AETHERMANCER_SLOT):
        hp += s.units[slot].hp if has(s.alive, slot) else 0
        max_hp += s.units[slot].max_hp
    slack = w.least_slack_share + (w.most_slack_share - w.least_slack_share) * hp // max_hp
    return share(w.capture * captures, slack)


@kernel
def _threat(s: State, sim: Sim, w: Weights) -> int:
    incoming, to_all = sim.promised, 0
    for slot in range(FIRST_ENEMY):
        incoming[slot] = 0
    for slot in range(FIRST_ENEMY, UNITS):
        unit = s.units[slot]
        for place in range(unit.intent_count if unit.stagger != LOSES_TURN else 0):
            intent = unit.intents[place]
            skill = sim.setup.kits[slot].skills[0 if intent.purged else intent.skill]
            if skill.kind == ATTACK and not (
                intent.purged and sim.setup.kits[slot].skills[intent.skill].free
            ):
                damage = min(1 << 20, expected_damage(s, sim, slot, skill))
                if skill.area:
                    to_all += damage
                elif has(PLAYER_SIDE, intent.target):
                    incoming[intent.target] += damage
    threat = 0
    for slot in range(FIRST_ENEMY):
        unit, damage = s.units[slot], incoming[slot] + to_all
        if damage and has(s.alive, slot):
            lost = max(0, damage + unit.stacks[status.TERROR] - unit.shield)
            threat += w.threat * min(lost, unit.hp) + (w.threat_lethal if lost >= unit.hp else 0)
    return threat


@kernel
def _aether_stock(s: State, w: Weights, sheet: ScoreSheet) -> int:
    caps, pool = sheet.aether_caps[s.alive & PARTY], s.pools[PLAYER]
    wild = min(pool[aether.WILD], caps[aether.WILD])
    ordinary = ours = theirs = 0
    for kind in range(aether.WILD):
        ordinary += min(pool[kind], caps[kind])
    for kind in range(aether.COUNT):
        ours, theirs = ours + pool[kind], theirs + s.pools[ENEMY][kind]
    value = w.aether * ordinary + w.wild_aether * wild + w.aether_hoarded * (ours - ordinary - wild)
    return value + w.enemy_aether * min(theirs, sheet.enemy_aether_cap)


@kernel
def score(s: State, sim: Sim, w: Weights, sheet: ScoreSheet, at_horizon: bool) -> int:
    """Fill the sheet's terms, and return their sum. Short of the horizon, a position is one in mid-round."""
    t = sheet.terms
    clear(t)
    enemy_hp = captures = 0
    for slot in range(FIRST_ENEMY, UNITS):
        captures += s.units[slot].captured
    for slot in each_of(s.alive & ENEMY_SIDE):
        enemy_hp += s.units[slot].hp
        _score_enemy(s, sim, w, sheet, slot)
    for slot in each_of(0 if s.outcome == DEFEAT else s.alive & PLAYER_SIDE):
        _score_ally(s, w, sheet, slot, at_horizon)

    if s.outcome == DEFEAT:
        t.outcome = w.defeat + w.round_survived * s.round
    else:
        t.outcome = w.round * s.round + (
            w.victory if s.outcome == VICTORY else w.timeout if s.outcome == TIMEOUT else 0
        )
        charges = 0
        for index in range(MAX_SKILLS):
            charges += s.charges[index]
        t.artifacts = w.artifact_charge * charges
        if captures:
            t.capture = _capture(s, w, captures)
    if not s.outcome:
        fight_left = min(100, 100 * POINT * enemy_hp // max(1, w.long_fight_hp))
        ceiling = share(-w.enemy_hp * enemy_hp, w.asset_cap_share)
        t.ally_statuses = min(ceiling, share(t.ally_statuses, fight_left))
        t.aether_stock = share(_aether_stock(s, w, sheet), min(100, 2 * fight_left))
        t.threat = share(_threat(s, sim, w), w.threat_at_horizon_share if at_horizon else 100)
    return (
        t.outcome + t.party + t.tempo + t.threat + t.contextual_damage + t.contextual_dot + t.poise_progress
        + t.aether_stock + t.ally_statuses + t.enemy_statuses + t.artifacts + t.capture
    )  # fmt: skip


_simulator = functools.cache(Simulator)


@entry
def score_terms(
    states: list[State], sims: list[Sim], weights: list[Weights], sheets: list[ScoreSheet]
) -> int:
    open_sheet(sims[0], weights[0], sheets[0])
    return score(states[0], sims[0], weights[0], sheets[0], True)


def explain(position: Position, weights: Mapping[str, float] | None = None) -> dict[str, float]:
    """The terms in points. They add up to the score that the beam gives this position as a leaf."""
    simulator = _simulator()
    simulator.load(position)
    table: Any = np.array([tuple(resolve_weights(weights or {}).values())], dtype_of(Weights))
    sheets: Any = np.zeros(1, dtype_of(ScoreSheet))
    score_terms(simulator.states, simulator.sims, table, sheets)
    terms = sheets["terms"]
    return {name: value / POINT for name, value in zip(terms.dtype.names, terms[0].tolist(), strict=True)}
