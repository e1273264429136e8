"""The order of play: rounds, turns, and `play`, which runs from one player move to the next."""

from aetherjudge.aethermancer.combat.codes import aether, draw, event, stat, status
from aetherjudge.aethermancer.combat.kernels.actions import (
    call_minions,
    perform,
    settle_minions,
    take_enemy_turn,
)
from aetherjudge.aethermancer.combat.kernels.bits import each_of, first, has
from aetherjudge.aethermancer.combat.kernels.chance import pick
from aetherjudge.aethermancer.combat.kernels.events import emit, reset_frame
from aetherjudge.aethermancer.combat.kernels.expressions import side_of
from aetherjudge.aethermancer.combat.kernels.intents import choose_intents
from aetherjudge.aethermancer.combat.kernels.modifiers import bonus, in_force
from aetherjudge.aethermancer.combat.kernels.moves import actor_of, movers, skill_of, target_of
from aetherjudge.aethermancer.combat.kernels.pools import ORDINARY, make
from aetherjudge.aethermancer.combat.kernels.statuses import gain, remove_stacks, shield, tick
from aetherjudge.aethermancer.combat.kernels.triggers import begin_period, drain
from aetherjudge.aethermancer.combat.scratch import TRIGGERED, Sim
from aetherjudge.aethermancer.combat.setup import ACTION_PERIOD, ROUND_PERIOD, TURN_PERIOD
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    CEILING,
    ENEMY_SIDE,
    FIRST_ENEMY,
    MAX_RETALIATIONS,
    NOBODY,
    PLAYER_SIDE,
    STEADY,
    TIMEOUT,
    UNITS,
    VICTORY,
    State,
)
from aetherjudge.jit.kernels import kernel, kernel_apart

OPEN_COMBAT = -1
"""In place of a move: run the start of combat on monsters that have not fought yet."""
RESUME = -2
"""In place of a move: go on to the player's next move, if it is not theirs now."""


@kernel
def _next_turn(s: State, sim: Sim) -> int:
    """Who acts next: a whole side, or under initiative the fastest unit. Empty when the round is over."""
    waiting = s.alive & ~s.opened
    if not sim.setup.rules.initiative:
        if not s.opened:
            return PLAYER_SIDE
        return ENEMY_SIDE & ~s.opened
    fastest, top_speed = 0, -1
    for slot in range(UNITS):
        speed = sim.setup.kits[slot].speed // (1 if s.units[slot].stagger == STEADY else 2)
        if has(waiting, slot) and speed > top_speed:
            fastest, top_speed = 1 << slot, speed
    return fastest


@kernel
def _age(s: State, sim: Sim, units: int) -> None:
    for slot in each_of(units & s.alive & sim.setup.aging):
        reset_frame(sim.acting, slot, TRIGGERED)
        gain(s, sim, sim.acting, slot, status.AGE, sim.setup.rules.aging_rate)
    drain(s, sim)


@kernel
def _tick_all(s: State, sim: Sim, units: int, which: int) -> None:
    # Until the queue is drained, a tick can kill only its own holder.
    for slot in each_of(units & s.alive):
        if s.units[slot].stacks[which] and not s.outcome and in_force(s, sim, slot, which):
            reset_frame(sim.acting, slot, TRIGGERED)
            tick(s, sim, sim.acting, slot, which)
    drain(s, sim)


@kernel
def _tell_all(s: State, sim: Sim, units: int, kind: int) -> None:
    f = sim.acting
    reset_frame(f, NOBODY, TRIGGERED)
    for slot in each_of(0 if s.outcome else units & s.alive):
        f.user = slot
        if kind == event.TURN_START:
            shield(s, sim, f, slot, bonus(s, sim, stat.SHIELD_GENERATOR, slot))
        emit(sim, f, kind, slot, 1)
    drain(s, sim)


@kernel
def _expire(s: State, sim: Sim, units: int) -> None:
    """Shields and granted Retaliates end as their holder's turn comes round."""
    for slot in each_of(units & s.alive):
        unit = s.units[slot]
        if unit.shield and s.round > 1 and sim.setup.rules.shields_expire:
            unit.shield = max(0, min(unit.shield, bonus(s, sim, stat.SHIELD_KEPT, slot)))
        unit.retaliation_count = 0
        for place in range(MAX_RETALIATIONS):
            unit.retaliations[place] = 0


@kernel_apart
def _open_turn(s: State, sim: Sim, units: int) -> None:
    s.turn = units
    s.opened |= units
    if units != PLAYER_SIDE:
        # For the player's side the round's start has done both, so that income counts in the new turn.
        begin_period(s, sim, TURN_PERIOD)
        _expire(s, sim, units)
    for slot in range(UNITS):
        s.units[slot].has_attacked = 0
    _age(s, sim, units)
    ticking = 0
    for slot in each_of(units & s.alive):
        stacks = s.units[slot].stacks
        ticking |= stacks[status.REGENERATION] | stacks[status.POISON] | stacks[status.BLEED]
    if ticking:
        _tick_all(s, sim, units, status.REGENERATION)
        _tick_all(s, sim, units, status.POISON)
        _tick_all(s, sim, units, status.BLEED)
    _tell_all(s, sim, units, event.TURN_START)


@kernel_apart
def _close_turn(s: State, sim: Sim) -> None:
    begin_period(s, sim, ACTION_PERIOD)
    for slot in each_of(0 if sim.setup.rules.minions_act_after_host else s.turn):
        if has(s.alive, slot) and not s.outcome:
            reset_frame(sim.acting, slot, TRIGGERED)
            settle_minions(s, sim, slot)
            call_minions(s, sim, sim.acting, slot)
    drain(s, sim)
    _tell_all(s, sim, s.turn, event.TURN_END)
    for slot in each_of(0 if s.outcome else side_of(first(s.turn)) & s.alive):
        if s.units[slot].has_attacked:
            remove_stacks(s.units[slot], status.TEMP_POWER, CEILING)


@kernel
def _earn_income(s: State, sim: Sim, slot: int) -> None:
    """The acting frame must be as `reset_frame` leaves it."""
    kit, pool = sim.setup.kits[slot], s.pools[slot >> 2]
    sim.acting.user = slot
    for _ in range(1 + bonus(s, sim, stat.AETHER, slot)):
        lacking = 0
        for kind in range(aether.WILD if sim.setup.rules.income_follows_need else 0):
            lacking |= int(kit.largest_cost[kind] > pool[kind]) << kind
        options = lacking if lacking else kit.elements if kit.elements else ORDINARY
        make(s, sim, sim.acting, slot, pick(s, sim, slot, draw.INCOME, options), 1)


@kernel_apart
def _open_round(s: State, sim: Sim) -> None:
    s.round += 1
    s.opened = s.turn = s.artifact_used = 0
    for index in range(sim.setup.carry_count):
        carry = sim.setup.carries[index]
        for slot in range(UNITS):
            s.counters[carry.last + slot] = s.counters[carry.present + slot]
    begin_period(s, sim, ROUND_PERIOD)
    for slot in range(UNITS):
        unit = s.units[slot]
        unit.used_this_round = unit.reactivated = 0
        fights = has(s.alive, slot) and slot != AETHERMANCER_SLOT
        unit.turns_left = 1 + sim.setup.kits[slot].champion if fights else 0
        for purpose in range(draw.COUNT):
            unit.draws[purpose] = 0
    reset_frame(sim.acting, AETHERMANCER_SLOT, TRIGGERED)
    emit(sim, sim.acting, event.ROUND, AETHERMANCER_SLOT, s.round)
    if sim.setup.reads_tide:
        s.tide = pick(s, sim, AETHERMANCER_SLOT, draw.EFFECT, ORDINARY)
    if not sim.setup.rules.initiative:
        _expire(s, sim, PLAYER_SIDE)
    for slot in each_of(s.alive | 1 << AETHERMANCER_SLOT):
        _earn_income(s, sim, slot)
    drain(s, sim)
    if not s.outcome:
        choose_intents(s, sim)


@kernel
def _age_statuses(s: State) -> None:
    for slot in range(UNITS):
        unit = s.units[slot]
        for which in range(status.COUNT if has(s.alive, slot) else 0):
            if unit.rounds_left[which] == 1:
                remove_stacks(unit, which, CEILING)
            elif unit.rounds_left[which]:
                unit.rounds_left[which] -= 1


@kernel_apart
def _open_combat(s: State, sim: Sim) -> None:
    for slot in range(UNITS):
        unit = s.units[slot]
        if has(s.alive, slot):
            unit.max_hp = max(1, min(CEILING, unit.max_hp + bonus(s, sim, stat.HEALTH, slot)))
            unit.hp = max(1, unit.max_hp - unit.corruption)
    s.round = 0
    _tell_all(s, sim, s.alive, event.COMBAT_START)
    s.opened = s.turn = 0


@kernel
def _advance(s: State, sim: Sim) -> None:
    while not s.outcome and not sim.overflowed:
        mover = first(movers(s))
        if mover >= FIRST_ENEMY:
            take_enemy_turn(s, sim, mover)
            continue
        if mover != NOBODY:
            return
        if s.turn:
            _close_turn(s, sim)
        if not s.outcome and (s.round == 0 or not _next_turn(s, sim)):
            if s.round >= sim.setup.rules.round_cap:
                s.outcome = TIMEOUT
                return
            if sim.setup.rules.status_rounds and s.round:
                _age_statuses(s)
            _open_round(s, sim)
        if not s.outcome:
            _open_turn(s, sim, _next_turn(s, sim))


@kernel
def play(s: State, sim: Sim, move: int) -> None:
    """Make a legal move, then run the combat on until the player is to move again, or it ends."""
    sim.tail = sim.next_tag = sim.overflowed = 0
    if move == OPEN_COMBAT:
        _open_combat(s, sim)
    elif move != RESUME:
        perform(s, sim, actor_of(move), skill_of(move), target_of(move))
    _advance(s, sim)
    if sim.overflowed:
        raise OverflowError("the traits of this combat set off more events than the queue holds")
    begin_period(s, sim, ACTION_PERIOD)
    if s.outcome:
        s.opened = s.turn = 0
    for slot in range(UNITS if sim.setup.minion_kind_count else 0):
        if s.units[slot].minion_count:
            settle_minions(s, sim, slot)
    for slot in range(FIRST_ENEMY if s.outcome == VICTORY and move != RESUME else 0):
        if has(s.alive, slot):
            unit = s.units[slot]
            unit.corruption = max(0, unit.corruption - bonus(s, sim, stat.CORRUPTION_CLEANSE, slot))
