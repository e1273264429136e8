"""Statuses gained, spent, cleansed and ticking; healing and Shield."""

from aetherjudge.aethermancer.combat.codes import draw, event, flag, stat, status
from aetherjudge.aethermancer.combat.kernels.chance import pick
from aetherjudge.aethermancer.combat.kernels.events import emit, emit_about, emit_fully, is_logging
from aetherjudge.aethermancer.combat.kernels.harm import land_outside_attack
from aetherjudge.aethermancer.combat.kernels.modifiers import bonus
from aetherjudge.aethermancer.combat.scratch import CallFrame, Sim
from aetherjudge.aethermancer.combat.state import CEILING, NOBODY, State, Unit
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline


@kernel
def heal(s: State, sim: Sim, f: CallFrame, source: int, slot: int, amount: int) -> None:
    if amount > 0:
        unit = s.units[slot]
        unit.hp = min(unit.max_hp, unit.hp + amount)
        emit_fully(sim, f, event.HEALING, slot, source, min(CEILING, amount), f.it, 0, NOBODY)
        if is_logging(sim) and sim.log[sim.log_length - 1].kind == event.HEALING:
            sim.log[sim.log_length - 1].subject = unit.hp


@kernel
def shield(s: State, sim: Sim, f: CallFrame, slot: int, amount: int) -> None:
    if amount > 0:
        unit = s.units[slot]
        unit.shield = min(CEILING, unit.shield + amount)
        emit(sim, f, event.SHIELD, slot, min(CEILING, amount))


@kernel_inline
def gain(s: State, sim: Sim, f: CallFrame, slot: int, which: int, stacks: int) -> None:
    """One application of a status."""
    unit = s.units[slot]
    if which == status.TERROR:
        stacks = min(CEILING, stacks + bonus(s, sim, stat.TERROR_APPLICATION, f.user))
    if stacks <= 0:
        return
    unit.stacks[which] = 1 if which == status.GLORY else min(CEILING, unit.stacks[which] + stacks)
    if which != status.AGE and which != status.COOKING:
        unit.rounds_left[which] = sim.setup.rules.status_rounds
    emit_about(sim, f, event.GAINED + which, slot, stacks, which)


@kernel_apart
def gain_random(s: State, sim: Sim, f: CallFrame, slot: int, pool: int, stacks: int) -> None:
    """Draw each stack from a pool; each status drawn is one application."""
    for which in range(status.COUNT):
        sim.drawn[which] = 0
    for _ in range(stacks):
        sim.drawn[pick(s, sim, slot, draw.STATUS, pool)] += 1
    for which in range(status.COUNT):
        if sim.drawn[which]:
            gain(s, sim, f, slot, which, sim.drawn[which])


@kernel
def remove_stacks(unit: Unit, which: int, stacks: int) -> int:
    removed = min(stacks, unit.stacks[which])
    unit.stacks[which] -= removed
    if unit.stacks[which] == 0:
        unit.rounds_left[which] = 0
    return removed


@kernel
def spend(s: State, sim: Sim, f: CallFrame, slot: int, which: int, stacks: int) -> int:
    spent = remove_stacks(s.units[slot], which, stacks)
    if spent:
        emit_about(sim, f, event.USED + which, slot, spent, which)
    return spent


@kernel_apart
def cleanse(s: State, sim: Sim, f: CallFrame, slot: int, stacks: int) -> int:
    """Remove stacks one by one from the largest debuff. The last one removed becomes the frame's `same`."""
    unit = s.units[slot]
    removed = 0
    while removed < stacks:
        largest = status.FIRST_DEBUFF
        for debuff in range(status.FIRST_DEBUFF, status.COUNT):
            if unit.stacks[debuff] > unit.stacks[largest]:
                largest = debuff
        if not remove_stacks(unit, largest, 1):
            break
        removed += 1
        f.event.same = largest
    if removed:
        emit(sim, f, event.CLEANSED, slot, removed)
    return removed


@kernel_apart
def tick(s: State, sim: Sim, f: CallFrame, slot: int, which: int) -> int:
    """One tick of Regeneration, Burn, Poison or Bleed. Returns its size."""
    stacks, rules = s.units[slot].stacks[which], sim.setup.rules
    if stacks == 0:
        return 0
    extra = bonus(s, sim, stat.EFFECT + which, slot)
    it, lost = 0, 1
    if which == status.REGENERATION:
        amount = max(0, min(CEILING, rules.regeneration_heal + extra))
        heal(s, sim, f, NOBODY, slot, amount)
    else:
        if which == status.BURN:
            amount, it, lost = stacks, flag.FIRE, rules.burn_decay
        elif which == status.POISON:
            wild = bonus(s, sim, stat.POISON_WILD, slot) > 0
            amount, it, lost = stacks, flag.WILD if wild else flag.EARTH, rules.poison_decay
        else:
            amount, it, lost = rules.bleed_damage * stacks, flag.WILD, (stacks + 1) // 2
        shielded = which != status.BURN or rules.shield_absorbs_burn != 0
        amount = land_outside_attack(s, sim, f, NOBODY, slot, amount + extra, it, shielded, True)
    emit_fully(sim, f, event.TICK + which, slot, NOBODY, amount, it, which, NOBODY)
    spend(s, sim, f, slot, which, lost)
    return amount
