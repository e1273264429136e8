"""Raising events: into the queue if anyone listens, and into the log if it is on."""

from aetherjudge.combat.codes import event, flag
from aetherjudge.combat.jit import kernel
from aetherjudge.combat.kernels.memory import clear
from aetherjudge.combat.scratch import MAX_LOG, MAX_QUEUE, Frame, Sim
from aetherjudge.combat.state import NOBODY


@kernel
def reset_frame(f: Frame, user: int, role: int) -> None:
    clear(f)
    f.user, f.role = user, role
    f.each = f.skill = f.aim = NOBODY
    f.event.actor = f.event.source = f.event.target = f.event.subject = NOBODY


@kernel
def _record(
    sim: Sim, f: Frame, kind: int, actor: int, source: int, amount: int, it: int, same: int, subject: int
) -> None:
    for to_log in range(2):
        if to_log:
            if not sim.logging or sim.log_length == MAX_LOG:
                return
            item = sim.log[sim.log_length]
            sim.log_length += 1
        else:
            if not sim.setup.heard[kind]:
                continue
            if sim.tail == MAX_QUEUE:
                raise OverflowError("the traits of this combat set off more events than the queue holds")
            item = sim.queue[sim.tail]
            sim.tail += 1
        item.kind, item.actor, item.source, item.amount = kind, actor, source, amount
        item.it, item.same, item.subject = it, same, subject
        item.target, item.ancestry, item.calm = f.event.target, f.event.ancestry, f.event.calm


@kernel
def emit_fully(
    sim: Sim, f: Frame, kind: int, actor: int, source: int, amount: int, it: int, same: int, subject: int
) -> None:
    if sim.setup.heard[kind] | sim.logging:
        _record(sim, f, kind, actor, source, amount, it, same, subject)


@kernel
def emit(sim: Sim, f: Frame, kind: int, actor: int, amount: int) -> None:
    """An event caused by the frame's user."""
    emit_fully(sim, f, kind, actor, f.user, amount, f.it, 0, NOBODY)


@kernel
def emit_about(sim: Sim, f: Frame, kind: int, actor: int, amount: int, same: int) -> None:
    """An event about one status, skill or the like."""
    emit_fully(sim, f, kind, actor, f.user, amount, f.it, same, NOBODY)


@kernel
def emit_aether(sim: Sim, f: Frame, kind: int, actor: int, amount: int, element: int) -> None:
    emit_fully(sim, f, kind, actor, f.user, amount, 1 << element | f.it & flag.DIRECT, element, NOBODY)


@kernel
def provoke(sim: Sim, f: Frame, unit: int, attacker: int) -> None:
    """Let a unit retaliate, unless a retaliation led here."""
    if not f.event.calm:
        emit_fully(sim, f, event.RETALIATE, unit, attacker, 1, 0, 0, NOBODY)
