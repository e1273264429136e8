"""The hand-written score of a position, as a sum of named terms. `explain` lists them."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat.codes import aether, status
from aetherjudge.aethermancer.combat.kernels.bits import has
from aetherjudge.aethermancer.combat.kernels.intents import expected_damage
from aetherjudge.aethermancer.combat.kernels.memory import clear
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.setup import ATTACK
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    DEFEAT,
    ENEMY,
    FIRST_ENEMY,
    LOSES_TURN,
    PLAYER,
    RECOVERING,
    TIMEOUT,
    UNITS,
    VICTORY,
    State,
    Unit,
)
from aetherjudge.aethermancer.engines.weights import POINT, Weights, resolve_weights
from aetherjudge.jit.kernels import entry, kernel
from aetherjudge.jit.records import I64, Record, dtype_of

_DOT_ROUNDS = 3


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


@kernel
def _share(value: int, percent: int) -> int:
    return value * percent // 100


@kernel
def _essence(unit: Unit) -> int:
    total = 0
    for place in range(unit.minion_count):
        total += unit.minions[place].essence
    return total


@kernel
def _score_enemy(s: State, sim: Sim, w: Weights, t: ScoreTerms, slot: int) -> None:
    unit, kit = s.units[slot], sim.setup.kits[slot]
    stacks = unit.stacks
    presence, hp = w.enemy_alive + w.enemy_level * kit.level, w.enemy_hp * unit.hp
    if s.outcome:
        t.contextual_damage += presence + hp
        return
    poison, bleed = stacks[status.POISON], stacks[status.BLEED] * sim.setup.rules.bleed_damage
    if poison + bleed >= unit.hp and not stacks[status.REGENERATION]:
        # Its next tick kills it, so further damage is mostly wasted.
        t.contextual_damage += _share(presence, w.doomed_alive_share) + _share(hp, w.doomed_hp_share)
        return
    missing = unit.max_hp - unit.hp
    t.contextual_damage += presence + hp + w.enemy_shield * unit.shield
    t.contextual_damage += w.focus * (100 * missing // unit.max_hp) ** 2 // 10_000

    ticks = min(poison, _DOT_ROUNDS)
    dot = w.poison_damage * (poison * ticks - ticks * (ticks - 1) // 2) + w.bleed_damage * (
        bleed + bleed // 2
    )
    dot += w.burn_damage * stacks[status.BURN] * _DOT_ROUNDS * (1 + kit.champion)
    if unit.shield:
        dot = _share(dot, w.shielded_dot_share)
    cap = w.stack_cap // POINT
    # Whatever is still to come is worth less than the HP that it would take.
    t.contextual_dot += min(dot + w.enemy_terror * stacks[status.TERROR], _share(-hp, w.dot_cap_share))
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
    t.poise_progress += _share(poise, w.champion_poise_share) if kit.champion else poise

    t.enemy_statuses += (
        w.enemy_power * stacks[status.POWER] * (1 + kit.champion)
        + w.enemy_temp_power * stacks[status.TEMP_POWER]
        + w.enemy_force * min(cap, stacks[status.FORCE])
        + w.enemy_dodge * min(cap, stacks[status.DODGE])
        + w.enemy_sidekick * min(cap, stacks[status.SIDEKICK])
        + w.enemy_redirect * min(cap, stacks[status.REDIRECT])
        + w.enemy_regeneration * min(cap, stacks[status.REGENERATION])
        + w.enemy_age * stacks[status.AGE]
        + w.enemy_retaliate * unit.retaliation_count
        + w.enemy_essence * min(cap, _essence(unit))
    )


@kernel
def _ally_statuses(w: Weights, unit: Unit) -> int:
    stacks, cap = unit.stacks, w.stack_cap // POINT
    return (
        w.ally_power * stacks[status.POWER]
        + w.ally_temp_power * stacks[status.TEMP_POWER]
        + w.ally_force * min(cap, stacks[status.FORCE])
        + w.ally_glory * stacks[status.GLORY]
        + w.ally_dodge * min(cap, stacks[status.DODGE])
        + w.ally_sidekick * min(cap, stacks[status.SIDEKICK])
        + w.ally_redirect * min(cap, stacks[status.REDIRECT])
        + w.ally_regeneration * min(cap, stacks[status.REGENERATION])
        + w.ally_age * stacks[status.AGE]
        + w.ally_cooking * min(cap, stacks[status.COOKING])
        + w.ally_burn * stacks[status.BURN]
        + w.ally_poison * stacks[status.POISON]
        + w.ally_bleed * stacks[status.BLEED]
        + w.ally_terror * stacks[status.TERROR]
        + w.ally_weakness * min(cap, stacks[status.WEAKNESS])
        + w.ally_retaliate * unit.retaliation_count
        + w.ally_essence * min(cap, _essence(unit))
    )


@kernel
def _threat(s: State, sim: Sim, w: Weights) -> int:
    incoming = sim.promised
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
                for victim in range(FIRST_ENEMY):
                    incoming[victim] += damage if skill.area or victim == intent.target else 0
    threat = 0
    for slot in range(FIRST_ENEMY):
        unit = s.units[slot]
        if incoming[slot] and has(s.alive, slot):
            lost = max(0, incoming[slot] + unit.stacks[status.TERROR] - unit.shield)
            threat += w.threat * min(lost, unit.hp) + (w.threat_lethal if lost >= unit.hp else 0)
    return threat


@kernel
def _aether_stock(s: State, sim: Sim, w: Weights) -> int:
    value = usable = theirs = 0
    for kind in range(aether.COUNT):
        cap = 0
        for slot in range(AETHERMANCER_SLOT):
            cap += sim.setup.kits[slot].largest_cost[kind] if has(s.alive, slot) else 0
        usable += cap
        cap = _share(usable if kind == aether.WILD else cap, w.aether_cap_share)
        stock = s.pools[PLAYER][kind]
        value += (w.wild_aether if kind == aether.WILD else w.aether) * min(stock, cap)
        value += w.aether_hoarded * max(0, stock - cap)
        theirs += s.pools[ENEMY][kind]
    return value + w.enemy_aether * min(theirs, w.enemy_aether_cap // POINT)


@kernel
def score(s: State, sim: Sim, w: Weights, t: ScoreTerms, at_horizon: bool) -> int:
    """Fill `t`, and return its sum. Short of the horizon, a position is one in mid-round."""
    clear(t)
    enemy_hp = captures = 0
    for slot in range(FIRST_ENEMY, UNITS):
        captures += s.units[slot].captured
        if has(s.alive, slot):
            enemy_hp += s.units[slot].hp
            _score_enemy(s, sim, w, t, slot)

    hp = max_hp = 0
    for slot in range(FIRST_ENEMY):
        unit = s.units[slot]
        max_hp += unit.max_hp if slot != AETHERMANCER_SLOT else 0
        if not has(s.alive, slot) or s.outcome == DEFEAT:
            continue
        # After a victory HP comes back in full, so nothing is gained by healing before the last blow.
        kept = unit.max_hp if s.outcome == VICTORY else unit.hp
        t.party += w.ally_hp_in_danger * max(0, _share(unit.max_hp, w.danger_share) - kept)
        if slot == AETHERMANCER_SLOT:
            t.party += w.aethermancer_hp * kept
            continue
        hp += unit.hp
        t.party += w.ally_alive + w.ally_hp * kept + w.ally_corruption * unit.corruption
        if not s.outcome:
            t.party += w.ally_shield * min(unit.shield, unit.max_hp)
            t.tempo += 0 if at_horizon else w.turn_left * unit.turns_left
            t.ally_statuses += _ally_statuses(w, unit)

    if s.outcome == DEFEAT:
        t.outcome = w.defeat + w.round_survived * s.round
    else:
        t.outcome = w.round * s.round + (
            w.victory if s.outcome == VICTORY else w.timeout if s.outcome == TIMEOUT else 0
        )
        for index in range(sim.setup.kits[AETHERMANCER_SLOT].skill_count):
            t.artifacts += w.artifact_charge * s.charges[index]
        if captures:
            slack = w.least_slack_share + (w.most_slack_share - w.least_slack_share) * hp // max_hp
            t.capture = _share(w.capture * captures, slack)
    if not s.outcome:
        fight_left = min(100, 100 * POINT * enemy_hp // max(1, w.long_fight_hp))
        ceiling = _share(-w.enemy_hp * enemy_hp, w.asset_cap_share)
        t.ally_statuses = min(ceiling, _share(t.ally_statuses, fight_left))
        t.aether_stock = _share(_aether_stock(s, sim, w), min(100, 2 * fight_left))
        t.threat = _share(_threat(s, sim, w), w.threat_at_horizon_share if at_horizon else 100)
    return (
        t.outcome + t.party + t.tempo + t.threat + t.contextual_damage + t.contextual_dot + t.poise_progress
        + t.aether_stock + t.ally_statuses + t.enemy_statuses + t.artifacts + t.capture
    )  # fmt: skip


_simulator = functools.cache(Simulator)


@entry
def score_terms(states: list[State], sims: list[Sim], weights: list[Weights], terms: list[ScoreTerms]) -> int:
    return score(states[0], sims[0], weights[0], terms[0], True)


def explain(position: Position, weights: Mapping[str, float] | None = None) -> dict[str, float]:
    """The terms in points. They add up to the score that the beam gives this position as a leaf."""
    simulator = _simulator()
    simulator.load(position)
    table: Any = np.array([tuple(resolve_weights(weights or {}).values())], dtype_of(Weights))
    terms: Any = np.zeros(1, dtype_of(ScoreTerms))
    score_terms(simulator.states, simulator.sims, table, terms)
    return {name: value / POINT for name, value in zip(terms.dtype.names, terms[0].tolist(), strict=True)}
