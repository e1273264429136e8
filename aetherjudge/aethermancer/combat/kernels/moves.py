"""Which moves are legal. A move is one integer: actor, skill and target."""

from aetherjudge.aethermancer.combat.codes import op
from aetherjudge.aethermancer.combat.kernels.bits import each_of
from aetherjudge.aethermancer.combat.kernels.effects import can_reactivate
from aetherjudge.aethermancer.combat.kernels.events import reset_frame
from aetherjudge.aethermancer.combat.kernels.expressions import allies_of, enemies_of, evaluate, select
from aetherjudge.aethermancer.combat.kernels.pools import budget_covers, open_budget
from aetherjudge.aethermancer.combat.scratch import CHOSEN, Sim
from aetherjudge.aethermancer.combat.setup import NO_TARGET, ONE_ENEMY, Op, Skill
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    NOBODY,
    PARTY,
    PLAYER,
    STEADY,
    UNITS,
    State,
)
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline


@kernel
def pack(actor: int, skill: int, target: int) -> int:
    return actor << 8 | skill << 4 | target + 1


@kernel
def actor_of(move: int) -> int:
    return move >> 8


@kernel
def skill_of(move: int) -> int:
    return move >> 4 & 15


@kernel
def target_of(move: int) -> int:
    return (move & 15) - 1


@kernel
def movers(s: State) -> int:
    """The units whose turn has begun and who have yet to act."""
    waiting = 0
    for slot in range(UNITS - 1, -1, -1):
        waiting += waiting + (s.units[slot].turns_left > 0)
    return waiting & s.opened & s.alive


@kernel
def _can_capture(s: State, sim: Sim, slot: int) -> bool:
    unit, percent = s.units[slot], sim.setup.rules.capture_corruption_percent
    if sim.setup.kits[slot].champion or unit.captured:
        return False
    return 100 * unit.corruption >= percent * unit.max_hp if percent else unit.stagger != STEADY


@kernel
def _meets(s: State, sim: Sim, item: Op) -> bool:
    f = sim.acting
    found = 0
    for slot in each_of(select(s, sim, f, item.who) & s.alive):
        if item.code == op.PAY:
            found += s.units[slot].stacks[item.subject]
        elif item.code == op.SACRIFICE:
            found += s.units[slot].minion_count
        elif item.code == op.REACTIVATE:
            found += slot != f.user and can_reactivate(s, slot)
        else:
            found += _can_capture(s, sim, slot)
    return found >= evaluate(s, sim, f, item.amount)


@kernel_apart
def _requirements_hold(s: State, sim: Sim, actor: int, skill: Skill, target: int) -> bool:
    """Whether there are stacks to pay, a minion to sacrifice, an ally to reactivate, an enemy to capture."""
    reset_frame(sim.acting, actor, CHOSEN)
    sim.acting.event.target = target
    program = sim.setup.programs[skill.program]
    for index in range(program.start, program.end):
        step = sim.setup.steps[index]
        for place in range(step.start, step.end):
            item = sim.setup.ops[place]
            if item.required and not _meets(s, sim, item):
                return False
    return True


@kernel_inline
def legal_targets(s: State, sim: Sim, actor: int, skill: Skill) -> int:
    """For a skill that takes no target, the actor stands for "legal"."""
    if skill.aims_at == NO_TARGET:
        return (
            1 << actor
            if not skill.has_requirements or _requirements_hold(s, sim, actor, skill, NOBODY)
            else 0
        )
    targets = enemies_of(s, actor) if skill.aims_at == ONE_ENEMY else allies_of(s, actor)
    for slot in each_of(targets if skill.has_requirements else 0):
        if not _requirements_hold(s, sim, actor, skill, slot):
            targets &= ~(1 << slot)
    return targets


@kernel
def _available(s: State, sim: Sim, actor: int) -> int:
    """The skills that can be paid for. There is no branch here, as none could be predicted."""
    kit, used = sim.setup.kits[actor], s.units[actor].used_this_round
    found = 0
    for index in range(kit.skill_count):
        if actor == AETHERMANCER_SLOT:
            found |= int(s.charges[index] > 0) << index
        else:
            found |= int(budget_covers(sim, kit.skills[index])) << index
    spent = -int(used != 0) if sim.setup.rules.one_free_action_per_monster else used
    return found & kit.playable & ~(kit.free & spent)


@kernel
def list_moves(s: State, sim: Sim) -> int:
    """Write the player's legal moves to `sim.moves`, and return their number."""
    if s.outcome:
        return 0
    open_budget(s, sim, PLAYER)
    count = 0
    for actor in each_of(movers(s) & PARTY | (0 if s.artifact_used else 1 << AETHERMANCER_SLOT)):
        for index in each_of(_available(s, sim, actor)):
            skill = sim.setup.kits[actor].skills[index]
            for target in each_of(legal_targets(s, sim, actor, skill)):
                sim.moves[count] = pack(actor, index, NOBODY if skill.aims_at == NO_TARGET else target)
                count += 1
    return count
