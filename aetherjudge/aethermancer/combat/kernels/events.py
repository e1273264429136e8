"""Raising events: into the queue if a trait has a trigger for them, and into the log if it is on."""

from aetherjudge.aethermancer.combat.codes import event, flag
from aetherjudge.aethermancer.combat.kernels.memory import clear
from aetherjudge.aethermancer.combat.kernels.tracing import can_trace
from aetherjudge.aethermancer.combat.scratch import MAX_LOG, MAX_QUEUE, CallFrame, Event, Sim
from aetherjudge.aethermancer.combat.state import NOBODY
from aetherjudge.jit.kernels import kernel


@kernel
def is_logging(sim: Sim) -> bool:
    return can_trace() and sim.logging != 0


@kernel
def reset_frame(f: CallFrame, user: int, role: int) -> None:
    clear(f)
    f.user, f.role = user, role
    f.each = f.skill = f.aim = NOBODY
    f.event.actor = f.event.source = f.event.target = f.event.subject = NOBODY


@kernel
def _write(
    item: Event,
    f: CallFrame,
    kind: int,
    actor: int,
    source: int,
    amount: int,
    it: int,
    same: int,
    subject: int,
) -> None:
    item.kind, item.actor, item.source, item.amount = kind, actor, source, amount
    item.it, item.same, item.subject = it, same, subject
    item.target, item.ancestry, item.calm = f.event.target, f.event.ancestry, f.event.calm


@kernel
def emit_fully(
    sim: Sim, f: CallFrame, kind: int, actor: int, source: int, amount: int, it: int, same: int, subject: int
) -> None:
    if kind < event.FIRST_NOTE and sim.setup.heard[kind][actor] & (it | flag.ANY):
        tail = sim.tail
        _write(sim.queue[tail], f, kind, actor, source, amount, it, same, subject)
        if tail < MAX_QUEUE:
            sim.tail = tail + 1
        else:
            sim.overflowed = 1
    if is_logging(sim) and sim.log_length < MAX_LOG:
        _write(sim.log[sim.log_length], f, kind, actor, source, amount, it, same, subject)
        sim.log_length += 1


@kernel
def emit(sim: Sim, f: CallFrame, kind: int, actor: int, amount: int) -> None:
    """An event caused by the frame's user."""
    emit_fully(sim, f, kind, actor, f.user, amount, f.it, 0, NOBODY)


@kernel
def emit_about(sim: Sim, f: CallFrame, kind: int, actor: int, amount: int, same: int) -> None:
    """An event about one status, skill or the like."""
    emit_fully(sim, f, kind, actor, f.user, amount, f.it, same, NOBODY)


@kernel
def emit_aether(sim: Sim, f: CallFrame, kind: int, actor: int, amount: int, element: int) -> None:
    emit_fully(sim, f, kind, actor, f.user, amount, 1 << element | f.it & flag.DIRECT, element, NOBODY)


@kernel
def provoke(sim: Sim, f: CallFrame, unit: int, attacker: int) -> None:
    """Let a unit retaliate, unless a retaliation led here."""
    if not f.event.calm:
        emit_fully(sim, f, event.RETALIATE, unit, attacker, 1, 0, 0, NOBODY)
