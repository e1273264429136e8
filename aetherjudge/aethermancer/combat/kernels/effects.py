"""The interpreter: one step of an action, trait, minion, reset or artifact."""

from aetherjudge.aethermancer.combat.codes import aether, draw, event, op, stat, status, who
from aetherjudge.aethermancer.combat.kernels.attacks import deal_hits
from aetherjudge.aethermancer.combat.kernels.bits import each_of, has
from aetherjudge.aethermancer.combat.kernels.chance import pick, succeeds
from aetherjudge.aethermancer.combat.kernels.events import emit
from aetherjudge.aethermancer.combat.kernels.expressions import evaluate, evaluate_for, minion_place, select
from aetherjudge.aethermancer.combat.kernels.harm import leave_combat, loose_hit, lose_poise
from aetherjudge.aethermancer.combat.kernels.minions import add_essence, sacrifice, summon
from aetherjudge.aethermancer.combat.kernels.modifiers import add_roll, bonus
from aetherjudge.aethermancer.combat.kernels.pools import convert, deny, drain_pool, generate
from aetherjudge.aethermancer.combat.kernels.statuses import (
    cleanse,
    gain,
    gain_random,
    heal,
    shield,
    spend,
    tick,
)
from aetherjudge.aethermancer.combat.scratch import BY_MINION, CHOSEN, CallFrame, Sim
from aetherjudge.aethermancer.combat.setup import Op, Step
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    CEILING,
    FIRST_ENEMY,
    MAX_RETALIATIONS,
    NOBODY,
    UNITS,
    State,
)
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline


@kernel
def can_go_on(s: State, f: CallFrame) -> bool:
    return not s.outcome and has(s.alive | 1 << AETHERMANCER_SLOT, f.user)


@kernel
def can_reactivate(s: State, slot: int) -> bool:
    unit = s.units[slot]
    return slot != AETHERMANCER_SLOT and not (unit.turns_left or unit.reactivated or unit.stagger)


@kernel
def _elements(f: CallFrame, item: Op) -> int:
    if item.elements == aether.FRAME_ELEMENTS:
        return f.elements
    if item.elements == aether.EVENT_ELEMENTS:
        return f.event.it & aether.EVERY_ELEMENT
    return item.elements


@kernel
def _status(f: CallFrame, item: Op) -> int:
    return f.event.same if item.subject == status.SAME else item.subject


@kernel
def _aether(f: CallFrame, item: Op) -> int:
    return f.event.same if item.subject == aether.SAME else item.subject


@kernel_apart
def _apply(s: State, sim: Sim, f: CallFrame, item: Op) -> None:
    for slot in each_of(select(s, sim, f, item.who) & s.alive):
        amount, which = evaluate_for(s, sim, f, item.amount, slot), _status(f, item)
        if amount <= 0 or which == NOBODY:
            continue
        if which < status.COUNT:
            gain(s, sim, f, slot, which, amount)
        else:
            pool = sim.setup.rules.affliction_pool if which == status.AFFLICTION else status.RANDOM_BUFFS
            gain_random(s, sim, f, slot, pool, amount)


@kernel_apart
def _heal(s: State, sim: Sim, f: CallFrame, item: Op) -> None:
    for slot in each_of(select(s, sim, f, item.who) & s.alive):
        amount = evaluate_for(s, sim, f, item.amount, slot)
        if amount > 0:
            amount += bonus(s, sim, stat.MINION_HEALING if f.role == BY_MINION else stat.HEALING, f.user)
            for _ in range(evaluate_for(s, sim, f, item.times, slot)):
                heal(s, sim, f, f.user, slot, amount)


@kernel_apart
def _shield(s: State, sim: Sim, f: CallFrame, item: Op) -> None:
    for slot in each_of(select(s, sim, f, item.who) & s.alive):
        amount = evaluate_for(s, sim, f, item.amount, slot)
        if amount > 0:
            amount += bonus(s, sim, stat.MINION_SHIELDING if f.role == BY_MINION else stat.SHIELDING, f.user)
            for _ in range(evaluate_for(s, sim, f, item.times, slot)):
                shield(s, sim, f, slot, amount)


@kernel_apart
def _generate(s: State, sim: Sim, f: CallFrame, item: Op) -> None:
    for slot in each_of(select(s, sim, f, item.who)):
        generate(s, sim, f, slot, _aether(f, item), evaluate_for(s, sim, f, item.amount, slot))


@kernel
def _change_statuses(s: State, sim: Sim, f: CallFrame, item: Op, slot: int, amount: int) -> int:
    """Returns what the op adds to `taken`."""
    which = _status(f, item)
    if item.code == op.CLEANSE:
        return cleanse(s, sim, f, slot, amount)
    if item.code == op.DEEPEN:
        for debuff in range(status.FIRST_DEBUFF, status.COUNT):
            if s.units[slot].stacks[debuff]:
                gain(s, sim, f, slot, debuff, amount)
    elif which == NOBODY:
        return 0
    elif item.code == op.TRIGGER:
        return tick(s, sim, f, slot, which)
    else:
        return spend(s, sim, f, slot, which, amount)
    return 0


@kernel
def _affect(s: State, sim: Sim, f: CallFrame, item: Op, slot: int, amount: int) -> None:
    """An op on one living recipient, if it has no kernel of its own."""
    code, unit = item.code, s.units[slot]
    if code == op.HIT or code == op.SPLASH:
        loose_hit(s, sim, f, slot, amount, _elements(f, item), code == op.HIT)
    elif code == op.BREAK:
        lose_poise(s, sim, f, f.user, slot, amount, -1)
    elif code == op.UNCORRUPT:
        unit.corruption = max(0, unit.corruption - amount)
    elif code == op.MAXHP:
        unit.max_hp = min(CEILING, unit.max_hp + amount)
    elif code == op.REACTIVATE:
        if can_reactivate(s, slot):
            unit.turns_left = unit.reactivated = 1
            emit(sim, f, event.REACTIVATED, slot, 1)
    elif code == op.SUMMON:
        summon(s, sim, f, slot, f.event.same if item.subject == op.SAME_MINION else item.subject, amount)
    elif code == op.SACRIFICE:
        sacrifice(s, sim, f, slot)
    elif code == op.ON_ATTACK:
        target, f.event.target = f.event.target, slot
        emit(sim, f, event.ATTACK, f.user, 1)
        f.event.target = target
    else:
        unit.captured = 1
        emit(sim, f, event.CAPTURED, slot, 1)
        if sim.setup.rules.capture_removes_enemy:
            leave_combat(s, slot)


@kernel_apart
def _change_essence(s: State, sim: Sim, f: CallFrame, item: Op, host: int, amount: int) -> None:
    unit = s.units[host]
    only_one = sim.setup.selectors[item.who].group == who.MINION
    place = 0
    while place < unit.minion_count:
        count = unit.minion_count
        if not only_one or place == minion_place(unit, f.event.subject):
            add_essence(s, sim, f, host, place, amount)
        place += unit.minion_count == count


@kernel_apart
def _run_without_recipient(s: State, sim: Sim, f: CallFrame, item: Op, kind: int) -> None:
    code = item.code
    amount = max(0, evaluate(s, sim, f, item.amount))
    if code == op.PURGE or code == op.STEAL:
        deny(s, sim, f, kind, amount, code == op.STEAL)
    elif code == op.DRAIN:
        f.taken = drain_pool(s, sim, f, kind, amount)
    elif code == op.CONVERT:
        convert(s, sim, f, kind, amount)
    elif code == op.CRIT_CHANCE:
        f.crit_odds = add_roll(f.crit_odds, amount)
    elif code == op.CRIT_DAMAGE:
        f.crit_damage = min(CEILING, f.crit_damage + amount)
    elif code == op.CRIT_FIRST:
        f.crit_first = 1
    elif code == op.POISE_BONUS:
        f.poise_bonus = min(CEILING, f.poise_bonus + amount)
    elif code == op.DRAW:
        f.taken = pick(s, sim, f.user, draw.EFFECT, (1 << min(amount, 32)) - 1)
    elif f.skill != NOBODY:
        growth = s.units[f.user].growth
        growth[f.skill] = min(CEILING, growth[f.skill] + amount)


@kernel_apart
def _run_rare_op(s: State, sim: Sim, f: CallFrame, item: Op) -> None:
    code = item.code
    if item.who == NOBODY:
        _run_without_recipient(s, sim, f, item, _aether(f, item))
        return
    if code == op.CLEANSE:
        f.event.same = NOBODY
    taken = 0
    for slot in each_of(select(s, sim, f, item.who)):
        if s.outcome:
            break
        amount = evaluate_for(s, sim, f, item.amount, slot) - (taken if code == op.PAY else 0)
        if code == op.ESSENCE:
            _change_essence(s, sim, f, item, slot, amount)
        elif amount <= 0 or not has(s.alive, slot):
            continue
        elif op.CLEANSE <= code <= op.DEEPEN:
            taken += _change_statuses(s, sim, f, item, slot, amount)
        else:
            _affect(s, sim, f, item, slot, amount)
    if code == op.CLEANSE or code == op.TRIGGER or code == op.TAKE:
        f.taken = min(CEILING, taken)


@kernel_inline
def _run_once(s: State, sim: Sim, f: CallFrame, step: Step) -> bool:
    """Returns whether all its ops ran. The commonest have short kernels of their own."""
    for index in range(step.start, step.end):
        if sim.overflowed or not can_go_on(s, f):
            return False
        item = sim.setup.ops[index]
        if item.code == op.DMG:
            deal_hits(s, sim, f, item, _elements(f, item))
        elif item.code == op.APPLY:
            _apply(s, sim, f, item)
        elif item.code == op.HEAL:
            _heal(s, sim, f, item)
        elif item.code == op.SHIELD:
            _shield(s, sim, f, item)
        elif item.code == op.GEN:
            _generate(s, sim, f, item)
        else:
            _run_rare_op(s, sim, f, item)
    return True


@kernel_apart
def _run_ops(s: State, sim: Sim, f: CallFrame, step: Step, times: int) -> None:
    for _ in range(times):
        if not _run_once(s, sim, f, step):
            return


@kernel
def _times(s: State, sim: Sim, f: CallFrame, step: Step) -> int:
    """How often a plain guard lets its step run."""
    guard = step.guard
    if guard == op.IF:
        f.failed = evaluate(s, sim, f, step.value) == 0
        return 1 - f.failed
    if guard == op.CHANCE:
        odds = evaluate(s, sim, f, step.value) * draw.CERTAIN // 100
        f.failed = not succeeds(s, sim, f.user, draw.EFFECT, odds)
        return 1 - f.failed
    if guard == op.ELSE:
        return f.failed
    if guard == op.REPEAT:
        return evaluate(s, sim, f, step.value)
    if guard == op.FIRST:
        return f.first_use
    if guard == op.INTERRUPT:
        # The player's monsters cannot be interrupted, so an enemy gets the effect once a combat.
        return f.first_use if f.user >= FIRST_ENEMY and f.role == CHOSEN else f.interrupted
    if guard == op.KILL:
        return f.killed
    return f.first_hit_crit if guard == op.FIRST_HIT_CRIT else 1


@kernel_apart
def _run_guarded(s: State, sim: Sim, f: CallFrame, step: Step) -> None:
    if step.guard == op.CRIT:
        for slot in range(UNITS):
            subject, f.event.subject = f.event.subject, slot
            _run_ops(s, sim, f, step, f.tallies[slot].crits)
            f.event.subject = subject
    elif step.guard == op.FOR:
        for slot in each_of(select(s, sim, f, step.who)):
            if has(s.alive, slot):
                f.each = slot
                _run_ops(s, sim, f, step, 1)
                f.each = NOBODY
    elif step.guard == op.RETALIATE:
        for slot in each_of(select(s, sim, f, step.who) & s.alive):
            unit = s.units[slot]
            if unit.retaliation_count < MAX_RETALIATIONS:
                unit.retaliations[unit.retaliation_count] = step.grants
                unit.retaliation_count += 1
    else:
        _run_ops(s, sim, f, step, _times(s, sim, f, step))


@kernel_inline
def run_step(s: State, sim: Sim, f: CallFrame, index: int) -> None:
    step = sim.setup.steps[index]
    if step.guard == op.ALWAYS:
        _run_once(s, sim, f, step)
    else:
        _run_guarded(s, sim, f, step)
