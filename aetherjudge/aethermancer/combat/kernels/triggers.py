"""Working through the event queue: running the triggers of traits, and the queued attacks."""

from aetherjudge.aethermancer.combat.codes import aether, event, flag, status
from aetherjudge.aethermancer.combat.kernels.attacks import finish_attack, take_aim
from aetherjudge.aethermancer.combat.kernels.bits import each_of, first, has
from aetherjudge.aethermancer.combat.kernels.effects import can_go_on, run_step
from aetherjudge.aethermancer.combat.kernels.events import emit, emit_about, emit_fully, reset_frame
from aetherjudge.aethermancer.combat.kernels.expressions import enemies_of, evaluate, minion_place
from aetherjudge.aethermancer.combat.kernels.memory import copy
from aetherjudge.aethermancer.combat.kernels.minions import add_essence, emit_minion
from aetherjudge.aethermancer.combat.kernels.modifiers import in_force
from aetherjudge.aethermancer.combat.kernels.statuses import spend, tick
from aetherjudge.aethermancer.combat.scratch import BY_MINION, FOLLOW_UP, TRIGGERED, CallFrame, Event, Sim
from aetherjudge.aethermancer.combat.setup import ACTION_PERIOD, BY_ACTOR, BY_SAME, BY_SOURCE, Trigger
from aetherjudge.aethermancer.combat.state import CEILING, NOBODY, UNITS, State
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline


@kernel
def begin_period(s: State, sim: Sim, period: int) -> None:
    """Zero the counters of this period and of the shorter ones."""
    for index in range(sim.setup.period_end[period]):
        s.counters[index] = 0


@kernel
def count(s: State, sim: Sim, kind: int, actor: int, amount: int) -> None:
    for period in each_of(sim.setup.tallied[kind]):
        counter = sim.setup.tallies[kind][period] + actor
        s.counters[counter] = min(CEILING, s.counters[counter] + amount)


@kernel
def _open_answer(f: CallFrame, cause: Event, holder: int, ancestry: int) -> None:
    reset_frame(f, holder, TRIGGERED)
    copy(f.event, cause)
    f.event.ancestry |= ancestry
    if cause.kind == event.RETALIATE:
        f.event.target, f.event.calm = cause.source, 1


@kernel_inline
def _respond(s: State, sim: Sim, cause: Event, holder: int, index: int, ancestry: int) -> None:
    """Run a program in answer to an event. One that attacks waits its turn in the queue."""
    f, program = sim.answering, sim.setup.programs[index]
    _open_answer(f, cause, holder, ancestry)
    if program.aim != NOBODY:
        emit_fully(
            sim,
            f,
            event.JOB_ATTACK,
            cause.actor,
            cause.source,
            cause.amount,
            cause.it,
            cause.same,
            cause.subject,
        )
        sim.queue[sim.tail - 1].holder, sim.queue[sim.tail - 1].program = holder, index
        return
    emit_about(sim, f, event.TRIGGERS, holder, 1, index)
    f.elements = program.elements
    for step in range(program.start, program.end):
        run_step(s, sim, f, step)


@kernel
def _firings(s: State, trigger: Trigger, cause: Event) -> int:
    times = 1
    if trigger.every:
        total = s.counters[trigger.sum_counter] + cause.amount
        if 0 <= total < trigger.every:
            s.counters[trigger.sum_counter] = total
            return 0
        times, s.counters[trigger.sum_counter] = total // trigger.every, total % trigger.every
    if trigger.limit:
        counter = 0 + trigger.limit_counter
        if trigger.key == BY_ACTOR:
            counter += cause.actor
        elif trigger.key == BY_SOURCE:
            counter += cause.source if cause.source != NOBODY else UNITS
        elif trigger.key == BY_SAME:
            counter += cause.same
        times = max(0, min(times, trigger.limit - s.counters[counter]))
        s.counters[counter] += times
    return times


@kernel
def _passes(s: State, sim: Sim, trigger: Trigger, cause: Event) -> bool:
    if trigger.passes.constant:
        return True
    f = sim.watching
    f.user, f.each = trigger.holder, NOBODY
    copy(f.event, cause)
    if cause.kind == event.RETALIATE:
        f.event.target = cause.source
    return evaluate(s, sim, f, trigger.passes) != 0


@kernel_inline
def _answer(s: State, sim: Sim, cause: Event) -> None:
    """Let each trigger that watches an event answer it: the actor's side first, in party order."""
    listeners = sim.setup.listeners[cause.kind][cause.actor] & ~cause.ancestry
    own_side = sim.setup.triggers_of[cause.actor >> 2]
    while listeners and not s.outcome and not sim.overflowed:
        index = first(listeners & own_side if listeners & own_side else listeners)
        listeners &= ~(1 << index)
        trigger = sim.setup.triggers[index]
        if (
            trigger.needs & (cause.it | flag.ANY)
            and has(s.alive, trigger.holder)
            and _passes(s, sim, trigger, cause)
        ):
            for _ in range(_firings(s, trigger, cause)):
                _respond(s, sim, cause, trigger.holder, trigger.program, 1 << index)


@kernel_inline
def announce(s: State, sim: Sim, f: CallFrame) -> None:
    """Raise `attacked` for each target. All are counted before any is answered."""
    for slot in each_of(f.aimed):
        count(s, sim, event.ATTACKED, slot, 1)
        emit(sim, f, event.ATTACKED, slot, 1)


@kernel
def _make_attack(s: State, sim: Sim, f: CallFrame, index: int) -> None:
    """Run a program whose turn in the queue has come. Only its `attacked` events jump the queue."""
    program = sim.setup.programs[index]
    f.it |= f.elements
    if program.aim != NOBODY:
        begin_period(s, sim, ACTION_PERIOD)
        take_aim(s, sim, f, program.aim)
        start = sim.tail
        announce(s, sim, f)
        for place in range(start, sim.tail):
            _answer(s, sim, sim.queue[place])
            sim.queue[place].kind = NOBODY
    for step in range(program.start, program.end):
        run_step(s, sim, f, step)
    if f.aimed:
        finish_attack(s, sim, f)


@kernel
def _follow_up(s: State, sim: Sim, f: CallFrame, job: Event) -> bool:
    foes = enemies_of(s, f.user)
    f.event.target = first(foes) if job.it & flag.AREA else job.target
    if not has(foes, f.event.target) or not s.units[f.user].stacks[status.SIDEKICK]:
        return False
    f.role, f.it, f.elements = FOLLOW_UP, flag.SIDEKICK, sim.setup.kits[f.user].elements
    emit(sim, f, event.FOLLOWS_UP, f.user, 1)
    spend(s, sim, f, f.user, status.SIDEKICK, 1)
    return True


@kernel_apart
def _do_job(s: State, sim: Sim, job: Event) -> None:
    f, kind = sim.waiting, job.kind
    reset_frame(f, job.holder if kind == event.JOB_ATTACK else job.actor, TRIGGERED)
    copy(f.event, job)
    if not can_go_on(s, f):
        return
    place = minion_place(s.units[f.user], job.subject)
    index = NOBODY
    if kind == event.JOB_ATTACK:
        index = job.program
        f.elements = sim.setup.programs[index].elements
        emit_about(sim, f, event.TRIGGERS, f.user, 1, index)
    elif kind == event.JOB_SIDEKICK:
        index = sim.setup.sidekick if _follow_up(s, sim, f, job) else NOBODY
    elif kind == event.JOB_BURN:
        if in_force(s, sim, f.user, status.BURN):
            tick(s, sim, f, f.user, status.BURN)
    elif place != NOBODY and kind == event.JOB_ESSENCE:
        add_essence(s, sim, f, f.user, place, -sim.setup.rules.minion_essence_cost)
    elif place != NOBODY:
        index = sim.setup.minion_kinds[job.same].program
        foes = enemies_of(s, f.user)
        f.event.target = job.target if has(foes, job.target) else first(foes)
        f.role, f.elements = BY_MINION, job.it & aether.EVERY_ELEMENT
        emit_about(sim, f, event.MINION_ACTS, f.user, 1, job.same)
    if index == NOBODY:
        return
    _make_attack(s, sim, f, index)
    if kind == event.JOB_MINION:
        emit_minion(sim, f, event.MINION_ACTION, f.user, 1, job.same, job.subject)
        if f.aimed:
            emit_minion(sim, f, event.MINION_ATTACK, f.user, 1, job.same, job.subject)
        emit_minion(sim, f, event.JOB_ESSENCE, f.user, 1, job.same, job.subject)


@kernel_apart
def _empty_queue(s: State, sim: Sim) -> None:
    head = 0
    while head < sim.tail and not s.outcome and not sim.overflowed:
        item = sim.queue[head]
        head += 1
        if item.kind >= event.FIRST_JOB:
            _do_job(s, sim, item)
        elif item.kind != NOBODY:
            if item.kind != event.ATTACKED:
                count(s, sim, item.kind, item.actor, item.amount)
            if item.kind == event.RETALIATE and has(s.alive, item.actor):
                holder = s.units[item.actor]
                for place in range(holder.retaliation_count):
                    _respond(s, sim, item, item.actor, holder.retaliations[place], 0)
            _answer(s, sim, item)
    sim.tail = 0


@kernel
def drain(s: State, sim: Sim) -> None:
    if sim.tail:
        _empty_queue(s, sim)
