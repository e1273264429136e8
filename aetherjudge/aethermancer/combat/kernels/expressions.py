"""Evaluating expressions, and choosing an op's recipients."""

from aetherjudge.aethermancer.combat.codes import aether, draw, flag, status, term, who
from aetherjudge.aethermancer.combat.kernels.bits import each_of, first, has, only
from aetherjudge.aethermancer.combat.kernels.chance import pick
from aetherjudge.aethermancer.combat.kernels.memory import byte_at
from aetherjudge.aethermancer.combat.scratch import CallFrame, Sim
from aetherjudge.aethermancer.combat.setup import Expression, Selector, Term
from aetherjudge.aethermancer.combat.state import (
    CEILING,
    ENEMY_SIDE,
    FIRST_ENEMY,
    NOBODY,
    PLAYER_SIDE,
    State,
    Unit,
)
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline

_BOUND = 1 << 30


@kernel
def side_of(unit: int) -> int:
    return PLAYER_SIDE if unit < FIRST_ENEMY else ENEMY_SIDE


@kernel
def allies_of(s: State, unit: int) -> int:
    return s.alive & side_of(unit)


@kernel
def enemies_of(s: State, unit: int) -> int:
    return s.alive & ~side_of(unit)


@kernel
def minion_place(unit: Unit, tag: int) -> int:
    for place in range(unit.minion_count):
        if unit.minions[place].tag == tag:
            return place
    return NOBODY


@kernel_apart
def _unnamed_group(s: State, f: CallFrame, group: int) -> int:
    if group == who.ALLIES:
        return allies_of(s, f.user)
    if group == who.ENEMIES:
        return enemies_of(s, f.user)
    if group == who.STRUCK:
        return only(f.event.subject)
    if group == who.FOE:
        foes = enemies_of(s, f.user)
        return only(f.event.target if has(foes, f.event.target) else first(foes))
    if group == who.FRIEND:
        return only(f.event.target if has(allies_of(s, f.user), f.event.target) else f.user)
    return s.alive


@kernel
def _group(s: State, f: CallFrame, group: int, named: int) -> int:
    """A named unit is included even if dead, so that its stacks can be read."""
    return only(byte_at(f, named)) if named else _unnamed_group(s, f, group)


@kernel
def _field(s: State, sim: Sim, slot: int, field: int) -> int:
    unit = s.units[slot]
    total = 0
    if field < status.COUNT:
        total = unit.stacks[field]
    elif field == term.HP:
        total = unit.hp
    elif field == term.SHIELD:
        total = unit.shield
    elif field == term.MAX_HP:
        total = unit.max_hp
    elif field == term.MISSING_HP:
        total = unit.max_hp - unit.hp
    elif field == term.BUFFS:
        for buff in range(status.FIRST_DEBUFF):
            total += unit.stacks[buff]
    elif field == term.DEBUFFS:
        for debuff in range(status.FIRST_DEBUFF, status.COUNT):
            total += unit.stacks[debuff]
    elif field == term.LEVEL:
        total = sim.setup.kits[slot].level
    elif field == term.MINIONS:
        total = unit.minion_count
    else:
        for place in range(unit.minion_count):
            total += unit.minions[place].essence
    return total


@kernel_apart
def _total(s: State, sim: Sim, f: CallFrame, item: Term) -> int:
    """The variables that take a loop."""
    code, argument = item.code, item.argument
    total = 0
    if code == term.FIELD:
        for slot in each_of(_group(s, f, item.group, item.named)):
            total += _field(s, sim, slot, argument)
    elif code == term.TALLY:
        for slot in each_of(_group(s, f, item.group, item.named)):
            total += s.counters[argument + slot]
    elif code == term.UNIT:
        total = _group(s, f, item.group, item.named)
    elif code == term.POOL:
        wanted = f.event.same if argument == aether.SAME else argument
        for kind in range(aether.COUNT):
            if wanted == kind or wanted == aether.ANY:
                total += s.pools[f.user >> 2][kind]
    else:
        host = s.units[f.event.actor]
        place = minion_place(host, f.event.subject)
        total = host.minions[place].essence if place != NOBODY else 0
    return total


@kernel_inline
def _variable(s: State, sim: Sim, f: CallFrame, item: Term) -> int:
    code, argument = item.code, item.argument
    if code == term.FIELD and item.named and argument < status.COUNT:
        slot = byte_at(f, item.named)
        value = 0 + s.units[slot].stacks[argument] if slot != NOBODY else 0
    elif code == term.SAME_UNIT:
        value = int(byte_at(f, item.named) == byte_at(f, argument))
    elif code == term.FLAG:
        value = int(f.event.it & argument != 0)
    elif code == term.CONSTANT:
        value = argument
    elif code == term.TAKEN:
        value = f.taken
    elif code == term.AMOUNT:
        value = f.event.amount
    elif code == term.HIT:
        value = f.event.it >> flag.HIT_SHIFT
    elif code == term.TIDE:
        value = f.event.it >> s.tide & 1
    elif code == term.OURS:
        value = int(has(side_of(f.user), f.event.source))
    elif code == term.CRIT_CHANCE:
        value = f.crit_chance
    else:
        value = _total(s, sim, f, item)
    return int((item.least <= value) & (value <= item.most)) if item.is_test else value


@kernel
def _operate(code: int, left: int, right: int) -> int:
    if code == term.ADD:
        return left + right
    if code == term.SUBTRACT:
        return left - right
    if code == term.MULTIPLY:
        return left * right
    if code == term.DIVIDE:
        return left // right if right else 0
    if code == term.MODULO:
        return left % right if right else 0
    if code == term.MIN:
        return min(left, right)
    if code == term.MAX:
        return max(left, right)
    if left < right:
        return int(code == term.LESS or code == term.AT_MOST or code == term.UNEQUAL)
    if left > right:
        return int(code == term.MORE or code == term.AT_LEAST or code == term.UNEQUAL)
    return int(code == term.EQUAL or code == term.AT_MOST or code == term.AT_LEAST)


@kernel_apart
def _run_terms(s: State, sim: Sim, f: CallFrame, start: int, end: int) -> int:
    """The top of the stack is kept in `value`."""
    value = depth = 0
    for index in range(start, end):
        item = sim.setup.terms[index]
        if item.code < term.FIRST_OPERATOR:
            sim.stack[depth] = value
            depth += 1
            value = _variable(s, sim, f, item)
            continue
        left, right = value, 0 + item.argument
        if item.group != term.WITH_CONSTANT:
            depth -= 1
            left, right = sim.stack[depth], value
        value = max(-_BOUND, min(_BOUND, _operate(item.code, left, right)))
    return value


@kernel_apart
def _compute(s: State, sim: Sim, f: CallFrame, expression: Expression) -> int:
    if expression.end - expression.start == 1:
        value = _variable(s, sim, f, sim.setup.terms[expression.start])
    else:
        value = _run_terms(s, sim, f, expression.start, expression.end)
    return max(-CEILING, min(CEILING, value))


@kernel
def evaluate(s: State, sim: Sim, f: CallFrame, expression: Expression) -> int:
    if expression.start == expression.end:
        return expression.constant
    return _compute(s, sim, f, expression)


@kernel
def evaluate_for(s: State, sim: Sim, f: CallFrame, expression: Expression, each: int) -> int:
    if expression.start == expression.end:
        return expression.constant
    outer, f.each = f.each, each
    value = _compute(s, sim, f, expression)
    f.each = outer
    return value


@kernel_apart
def _choose(s: State, sim: Sim, f: CallFrame, selector: Selector, members: int) -> int:
    if selector.pick == who.LEAST_FRESH:
        members &= ~f.already_hit
    chosen, least, lowest = 0, NOBODY, 0
    for slot in each_of(members):
        if evaluate_for(s, sim, f, selector.passes, slot):
            key = evaluate_for(s, sim, f, selector.key, slot)
            if not chosen or key < lowest:
                least, lowest = slot, key
            chosen |= 1 << slot
    if selector.pick == who.EVERY:
        return chosen
    if selector.pick == who.RANDOM:
        return only(pick(s, sim, f.user, draw.TARGET, chosen))
    if selector.pick == who.LEAST_FRESH:
        f.already_hit |= only(least)
    return only(least)


@kernel
def select(s: State, sim: Sim, f: CallFrame, index: int) -> int:
    """The living recipients that a selector names."""
    selector = sim.setup.selectors[index]
    # The Aethermancer makes Aether even under rules that give them no HP.
    members = _group(s, f, selector.group, selector.named) & (s.alive | 1 << f.user)
    if selector.pick == who.EVERY and selector.passes.constant:
        return members
    return _choose(s, sim, f, selector, members)
