"""Applying damage: Shield, HP, Poise, Stagger, interrupts and death."""

from aetherjudge.aethermancer.combat.codes import aether, event, flag, stat, status
from aetherjudge.aethermancer.combat.kernels.events import emit, emit_fully, is_logging, provoke
from aetherjudge.aethermancer.combat.kernels.memory import clear
from aetherjudge.aethermancer.combat.kernels.minions import kill_minion
from aetherjudge.aethermancer.combat.kernels.modifiers import about_hit, hit_bonus
from aetherjudge.aethermancer.combat.scratch import CallFrame, Sim
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    CEILING,
    DEFEAT,
    ENEMY_SIDE,
    FIRST_ENEMY,
    LOSES_TURN,
    MAX_INTENTS,
    NOBODY,
    PARTY,
    RECOVERING,
    STEADY,
    VICTORY,
    State,
    Unit,
)
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline


@kernel
def drop_intents(unit: Unit) -> None:
    unit.intent_count = 0
    for place in range(MAX_INTENTS):
        clear(unit.intents[place])


@kernel
def leave_combat(s: State, slot: int) -> None:
    s.alive &= ~(1 << slot)
    s.units[slot].turns_left = 0
    drop_intents(s.units[slot])
    if slot == AETHERMANCER_SLOT or not s.alive & PARTY:
        s.outcome = DEFEAT
    elif not s.alive & ENEMY_SIDE:
        s.outcome = VICTORY


@kernel
def interrupt(s: State, sim: Sim, f: CallFrame, source: int, victim: int) -> None:
    if source != NOBODY and source < FIRST_ENEMY:
        f.interrupted = 1
        target, f.event.target = f.event.target, victim
        emit(sim, f, event.INTERRUPT, source, 1)
        f.event.target = target
    if s.units[victim].stacks[status.BURN]:
        emit(sim, f, event.JOB_BURN, victim, 1)


@kernel
def _plans_a_paid_action(s: State, sim: Sim, slot: int) -> bool:
    unit = s.units[slot]
    for place in range(unit.intent_count):
        intent = unit.intents[place]
        if not intent.purged and sim.setup.kits[slot].skills[intent.skill].price:
            return unit.stagger != LOSES_TURN
    return False


@kernel_apart
def _die(s: State, sim: Sim, f: CallFrame, source: int, slot: int) -> None:
    if sim.setup.rules.kill_interrupts and _plans_a_paid_action(s, sim, slot):
        interrupt(s, sim, f, source, slot)
    f.killed = 1
    emit_fully(sim, f, event.DEATH, slot, source, 1, 0, 0, NOBODY)
    while s.units[slot].minion_count:
        kill_minion(s, sim, f, slot, 0)
    leave_combat(s, slot)


@kernel_inline
def lose_poise(s: State, sim: Sim, f: CallFrame, source: int, slot: int, amount: int, it: int) -> None:
    """Lower each bar that a hit's elements match. With `it` at -1, break that much, bar after bar."""
    unit, kit = s.units[slot], sim.setup.kits[slot]
    if unit.stagger != STEADY or kit.poise_count == 0 or unit.hp == 0 or amount <= 0:
        return
    lost = left = 0
    for bar in range(kit.poise_count):
        if it == -1 or it & (kit.poise_elements[bar] | flag.WILD):
            taken = min(unit.poise[bar], amount - lost if it == -1 else amount)
            unit.poise[bar] -= taken
            lost += taken
        left += unit.poise[bar]
    if lost:
        emit_fully(sim, f, event.POISE_LOST, slot, source, lost, 0, 0, left)
    if left == 0:
        unit.stagger, unit.was_staggered = LOSES_TURN, 1
        emit_fully(sim, f, event.STAGGERED, slot, source, 1, max(0, it), 0, NOBODY)
        interrupt(s, sim, f, source, slot)


@kernel
def with_stagger(s: State, sim: Sim, slot: int, damage: int) -> int:
    stagger, rules = s.units[slot].stagger, sim.setup.rules
    if stagger == LOSES_TURN or (stagger == RECOVERING and rules.stagger_lingers):
        damage += (damage * rules.stagger_percent + (99 if rules.stagger_rounds_up else 0)) // 100
    return min(CEILING, damage)


@kernel
def land(
    s: State, sim: Sim, f: CallFrame, source: int, slot: int, damage: int, it: int, shielded: bool
) -> int:
    """Take damage off Shield, then HP. Returns what Shield absorbed."""
    unit = s.units[slot]
    met = unit.shield
    absorbed = min(met, damage) if shielded else 0
    unit.shield -= absorbed
    unit.hp = max(0, unit.hp - damage + absorbed)
    emit_fully(sim, f, event.DAMAGED, slot, source, damage, it, 0, NOBODY)
    if is_logging(sim) and sim.log[sim.log_length - 1].kind == event.DAMAGED:
        line = sim.log[sim.log_length - 1]
        line.subject, line.program = unit.hp, met
    if unit.hp == 0:
        _die(s, sim, f, source, slot)
    return absorbed


@kernel
def land_outside_attack(
    s: State,
    sim: Sim,
    f: CallFrame,
    source: int,
    slot: int,
    damage: int,
    it: int,
    shielded: bool,
    provokes: bool,
) -> int:
    """A loose hit or a tick. Returns its size."""
    damage = with_stagger(s, sim, slot, max(0, damage))
    absorbed = land(s, sim, f, source, slot, damage, it, shielded)
    if absorbed:
        emit_fully(sim, f, event.SHIELD_ABSORBED, slot, source, absorbed, it, 0, NOBODY)
    lose_poise(s, sim, f, source, slot, 1, it)
    if provokes and damage:
        provoke(sim, f, slot, NOBODY)
    return damage


@kernel
def loose_hit(
    s: State, sim: Sim, f: CallFrame, slot: int, damage: int, elements: int, provokes: bool
) -> None:
    it = elements & aether.EVERY_ELEMENT | f.it & flag.DIRECT
    about_hit(sim, f.user, slot, it, damage)
    damage += hit_bonus(s, sim, stat.DAMAGE_TAKEN, slot)
    land_outside_attack(s, sim, f, f.user, slot, damage, it, True, provokes)
