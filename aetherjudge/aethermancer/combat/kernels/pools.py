"""Aether: making, paying, draining, purging and stealing it."""

from aetherjudge.aethermancer.combat.codes import aether, draw, event
from aetherjudge.aethermancer.combat.kernels.bits import each_of, has, only
from aetherjudge.aethermancer.combat.kernels.chance import pick
from aetherjudge.aethermancer.combat.kernels.events import emit, emit_aether
from aetherjudge.aethermancer.combat.kernels.harm import interrupt
from aetherjudge.aethermancer.combat.scratch import CallFrame, Sim
from aetherjudge.aethermancer.combat.setup import Skill
from aetherjudge.aethermancer.combat.state import (
    CEILING,
    ENEMY,
    FIRST_ENEMY,
    LOSES_TURN,
    NOBODY,
    UNITS,
    State,
)
from aetherjudge.jit.kernels import kernel, kernel_inline

ORDINARY = (1 << aether.WILD) - 1
_NONE_CANCELLED = 100


@kernel
def _add(s: State, sim: Sim, f: CallFrame, slot: int, kind: int, amount: int) -> None:
    pool = s.pools[slot >> 2]
    pool[kind] = min(CEILING, pool[kind] + amount)
    emit_aether(sim, f, event.POOL_RISE, slot, amount, kind)


@kernel_inline
def make(s: State, sim: Sim, f: CallFrame, slot: int, kind: int, amount: int) -> None:
    if amount > 0:
        emit_aether(sim, f, event.AETHER_MADE, slot, amount, kind)
        _add(s, sim, f, slot, kind, amount)


@kernel
def _clear_drawn(sim: Sim) -> None:
    for kind in range(aether.COUNT):
        sim.drawn[kind] = 0


@kernel
def generate(s: State, sim: Sim, f: CallFrame, slot: int, wanted: int, amount: int) -> None:
    if wanted != aether.RANDOM:
        kinds = sim.setup.kits[f.user].elements if wanted == aether.OWN else only(wanted)
        for kind in each_of(kinds & aether.EVERY_ELEMENT):
            make(s, sim, f, slot, kind, amount)
        return
    _clear_drawn(sim)
    kinds = 0
    for _ in range(amount):
        kind = pick(s, sim, slot, draw.AETHER, ORDINARY)
        sim.drawn[kind] += 1
        kinds |= 1 << kind
    for kind in each_of(kinds):
        make(s, sim, f, slot, kind, sim.drawn[kind])


@kernel
def open_budget(s: State, sim: Sim, side: int) -> None:
    """Copy a pool to the budget, where payments can be tried."""
    for kind in range(aether.COUNT):
        sim.budget[kind] = s.pools[side][kind]


@kernel
def budget_covers(sim: Sim, skill: Skill) -> bool:
    wild = 0 + skill.cost[aether.WILD]
    for kind in range(aether.WILD):
        wild += max(0, skill.cost[kind] - sim.budget[kind])
    return wild <= sim.budget[aether.WILD]


@kernel
def charge_budget(sim: Sim, skill: Skill) -> None:
    for kind in range(aether.WILD):
        paid = min(skill.cost[kind], sim.budget[kind])
        sim.budget[kind] -= paid
        sim.budget[aether.WILD] -= skill.cost[kind] - paid
    sim.budget[aether.WILD] -= skill.cost[aether.WILD]


@kernel
def _spend(s: State, sim: Sim, f: CallFrame, kind: int, amount: int) -> None:
    if amount:
        s.pools[f.user >> 2][kind] -= amount
        emit_aether(sim, f, event.AETHER_SPENT, f.user, amount, kind)


@kernel
def pay(s: State, sim: Sim, f: CallFrame, skill: Skill) -> bool:
    """Returns whether any Wild was spent."""
    pool = s.pools[f.user >> 2]
    wild = 0 + skill.cost[aether.WILD]
    for kind in each_of(skill.cost_elements):
        spent = min(skill.cost[kind], pool[kind])
        wild += skill.cost[kind] - spent
        _spend(s, sim, f, kind, spent)
    _spend(s, sim, f, aether.WILD, wild)
    return wild > 0


@kernel
def _largest_stock(s: State, side: int) -> int:
    """Wild comes last; -1 for an empty pool."""
    pool = s.pools[side]
    largest = 0
    for kind in range(aether.WILD):
        if pool[kind] > pool[largest]:
            largest = kind
    if pool[largest]:
        return largest
    return aether.WILD if pool[aether.WILD] else NOBODY


@kernel
def _walk_intents(s: State, sim: Sim, f: CallFrame, cancel: bool) -> int:
    """Charge the enemies' intents to the budget in order. Returns the number of the first it cannot pay."""
    number, earliest = 0, _NONE_CANCELLED
    for slot in range(FIRST_ENEMY, UNITS):
        unit = s.units[slot]
        for place in range(unit.intent_count if unit.stagger != LOSES_TURN else 0):
            intent = unit.intents[place]
            skill = sim.setup.kits[slot].skills[intent.skill]
            number += 1
            if intent.purged:
                continue
            if budget_covers(sim, skill):
                charge_budget(sim, skill)
                continue
            earliest = min(earliest, number)
            if cancel:
                intent.purged = 1
                emit(sim, f, event.PURGED, slot, 1)
                interrupt(s, sim, f, f.user, slot)
    return earliest


@kernel
def _most_needed(s: State, sim: Sim, f: CallFrame) -> int:
    """The kind that the player's purge takes: needed first, then cancelling earliest, then most stocked."""
    pool = s.pools[ENEMY]
    open_budget(s, sim, ENEMY)
    _walk_intents(s, sim, f, False)
    needed = 0
    for kind in range(aether.COUNT):
        needed |= int(sim.budget[kind] < pool[kind]) << kind
    best, best_rank = _largest_stock(s, ENEMY), -1
    for kind in range(aether.COUNT):
        if has(needed, kind):
            open_budget(s, sim, ENEMY)
            sim.budget[kind] -= 1
            rank = (_NONE_CANCELLED - _walk_intents(s, sim, f, False)) * (CEILING + 1)
            rank += pool[kind] if kind != aether.WILD else 0
            if rank > best_rank:
                best, best_rank = kind, rank
    return best


@kernel
def deny(s: State, sim: Sim, f: CallFrame, wanted: int, amount: int, keep: bool) -> None:
    """Purge the opposing pool, or with `keep` steal from it."""
    side = 1 - (f.user >> 2)
    _clear_drawn(sim)
    for _ in range(amount):
        kind = wanted
        if wanted == aether.ANY:
            kind = _most_needed(s, sim, f) if side == ENEMY else _largest_stock(s, side)
        if kind == NOBODY or s.pools[side][kind] == 0:
            break
        s.pools[side][kind] -= 1
        sim.drawn[kind] += 1
        if side == ENEMY:
            open_budget(s, sim, ENEMY)
            _walk_intents(s, sim, f, True)
    for kind in range(aether.COUNT):
        if sim.drawn[kind]:
            emit_aether(sim, f, event.AETHER_DENIED, f.user, sim.drawn[kind], kind)
            if keep:
                _add(s, sim, f, f.user, kind, sim.drawn[kind])


@kernel
def drain_pool(s: State, sim: Sim, f: CallFrame, wanted: int, amount: int) -> int:
    side = f.user >> 2
    _clear_drawn(sim)
    taken = 0
    while taken < amount:
        kind = _largest_stock(s, side) if wanted == aether.ANY else wanted
        if kind == NOBODY or s.pools[side][kind] == 0:
            break
        s.pools[side][kind] -= 1
        sim.drawn[kind] += 1
        taken += 1
    for kind in range(aether.COUNT):
        if sim.drawn[kind]:
            emit_aether(sim, f, event.AETHER_SPENT, f.user, sim.drawn[kind], kind)
    return taken


@kernel
def convert(s: State, sim: Sim, f: CallFrame, wanted: int, amount: int) -> None:
    pool = s.pools[f.user >> 2]
    converted = 0
    while converted < amount:
        stocked = 0
        for kind in range(aether.WILD):
            if pool[kind] and (wanted == kind or wanted == aether.RANDOM):
                stocked |= 1 << kind
        if not stocked:
            break
        pool[pick(s, sim, f.user, draw.AETHER, stocked)] -= 1
        converted += 1
    if converted:
        _add(s, sim, f, f.user, aether.WILD, converted)
