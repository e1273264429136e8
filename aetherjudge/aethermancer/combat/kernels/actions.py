"""Performing a chosen action or an artifact, and an enemy's turn."""

from aetherjudge.aethermancer.combat.codes import event, flag, status
from aetherjudge.aethermancer.combat.kernels.attacks import finish_attack, take_aim
from aetherjudge.aethermancer.combat.kernels.bits import has
from aetherjudge.aethermancer.combat.kernels.effects import can_go_on, run_step
from aetherjudge.aethermancer.combat.kernels.events import emit, emit_about, reset_frame
from aetherjudge.aethermancer.combat.kernels.harm import drop_intents
from aetherjudge.aethermancer.combat.kernels.intents import choose_target, forget_promises
from aetherjudge.aethermancer.combat.kernels.memory import clear, copy
from aetherjudge.aethermancer.combat.kernels.minions import emit_minion
from aetherjudge.aethermancer.combat.kernels.modifiers import in_force
from aetherjudge.aethermancer.combat.kernels.moves import legal_targets
from aetherjudge.aethermancer.combat.kernels.pools import budget_covers, open_budget, pay
from aetherjudge.aethermancer.combat.kernels.statuses import tick
from aetherjudge.aethermancer.combat.kernels.triggers import announce, begin_period, drain
from aetherjudge.aethermancer.combat.scratch import BY_ARTIFACT, CHOSEN, TRIGGERED, CallFrame, Sim
from aetherjudge.aethermancer.combat.setup import ACTION_PERIOD, DEDICATED_SUPPORT, NO_TARGET
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    ENEMY,
    LOSES_TURN,
    MAX_MINIONS,
    NOBODY,
    RECOVERING,
    STEADY,
    State,
)
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline


@kernel_inline
def _run_program(s: State, sim: Sim, f: CallFrame, index: int) -> None:
    program = sim.setup.programs[index]
    if program.aim != NOBODY and can_go_on(s, f):
        take_aim(s, sim, f, program.aim)
        announce(s, sim, f)
        drain(s, sim)
    for step in range(program.start, program.end):
        if can_go_on(s, f):
            run_step(s, sim, f, step)
            drain(s, sim)


@kernel
def settle_minions(s: State, sim: Sim, slot: int) -> None:
    """Tag each minion with its place. Those that come later get higher tags."""
    unit = s.units[slot]
    for place in range(MAX_MINIONS):
        unit.minions[place].tag = place if place < unit.minion_count else 0


@kernel
def call_minions(s: State, sim: Sim, f: CallFrame, host: int) -> None:
    """Queue the host's minions, but for any that arrived since they were settled."""
    unit = s.units[host]
    for place in range(unit.minion_count):
        minion = unit.minions[place]
        if minion.tag < MAX_MINIONS:
            emit_minion(sim, f, event.JOB_MINION, host, 1, minion.kind, minion.tag)
    drain(s, sim)


@kernel
def perform(s: State, sim: Sim, actor: int, index: int, target: int) -> None:
    f, unit, skill = sim.acting, s.units[actor], sim.setup.kits[actor].skills[index]
    reset_frame(f, actor, BY_ARTIFACT if actor == AETHERMANCER_SLOT else CHOSEN)
    begin_period(s, sim, ACTION_PERIOD)
    if unit.minion_count:
        settle_minions(s, sim, actor)
    f.event.target, f.skill, f.elements = target, index, skill.elements
    f.it = skill.elements | flag.DIRECT
    f.first_use = not has(unit.used, index)
    unit.used |= skill.remembers_use << index
    emit_about(sim, f, event.USES, actor, 1, index)
    if actor == AETHERMANCER_SLOT:
        s.artifact_used = 1
        s.charges[index] -= 1
    elif skill.free:
        unit.used_this_round |= 1 << index
    else:
        unit.turns_left -= 1
        f.it |= flag.FINAL if unit.turns_left == 0 else 0
    if skill.price:
        f.it |= flag.WILD_PAID if pay(s, sim, f, skill) else 0
        if in_force(s, sim, actor, status.BURN):
            tick(s, sim, f, actor, status.BURN)
        drain(s, sim)
    _run_program(s, sim, f, skill.program)
    if f.aimed:
        finish_attack(s, sim, f)
    elif f.role == CHOSEN and has(s.alive, actor):
        if f.aim == NOBODY:
            emit(sim, f, event.SUPPORT, actor, 1)
        if skill.kind == DEDICATED_SUPPORT:
            emit(sim, f, event.DEDICATED_SUPPORT, actor, 1)
        emit(sim, f, event.ACTION, actor, 1)
    drain(s, sim)
    if unit.minion_count and sim.setup.rules.minions_act_after_host:
        call_minions(s, sim, f, actor)


@kernel_apart
def _reset_poise(s: State, sim: Sim, slot: int) -> None:
    unit, kit, f = s.units[slot], sim.setup.kits[slot], sim.acting
    unit.stagger = STEADY
    for bar in range(kit.poise_count):
        unit.poise[bar] = kit.poise_max[bar]
    reset_frame(f, slot, TRIGGERED)
    emit(sim, f, event.RESETS, slot, 1)
    if kit.reset != NOBODY:
        _run_program(s, sim, f, kit.reset)
        if f.aimed:
            finish_attack(s, sim, f)
            drain(s, sim)


@kernel
def _follow_intent(s: State, sim: Sim, slot: int) -> None:
    """Take the first intent. If it cannot be played, the basic action stands in, unless it was free."""
    unit, skills = s.units[slot], sim.setup.kits[slot].skills
    index, target, purged = 0, NOBODY, 0
    if unit.intent_count:
        index, target, purged = unit.intents[0].skill, unit.intents[0].target, unit.intents[0].purged
        unit.intent_count -= 1
        for place in range(unit.intent_count):
            copy(unit.intents[place], unit.intents[place + 1])
        clear(unit.intents[unit.intent_count])
    open_budget(s, sim, ENEMY)
    planned = skills[index]
    if purged or not (
        planned.playable and budget_covers(sim, planned) and legal_targets(s, sim, slot, planned)
    ):
        if planned.free:
            return
        index = 0
    if skills[index].aims_at == NO_TARGET or not has(legal_targets(s, sim, slot, skills[index]), target):
        forget_promises(sim)
        target = choose_target(s, sim, slot, skills[index])
    perform(s, sim, slot, index, target)


@kernel_apart
def take_enemy_turn(s: State, sim: Sim, slot: int) -> None:
    unit = s.units[slot]
    has_had_a_turn = unit.reactivated
    if unit.stagger == LOSES_TURN:
        unit.stagger = RECOVERING
        reset_frame(sim.acting, slot, TRIGGERED)
        emit(sim, sim.acting, event.LOSES_TURN, slot, 1)
    else:
        while unit.turns_left and unit.stagger != LOSES_TURN and not s.outcome:
            _follow_intent(s, sim, slot)
        due = s.round == sim.setup.rules.reset_round and not unit.was_staggered and not has_had_a_turn
        if (unit.stagger == RECOVERING or due) and has(s.alive, slot) and not s.outcome:
            unit.turns_left = 0
            _reset_poise(s, sim, slot)
    unit.turns_left = 0
    drop_intents(unit)
