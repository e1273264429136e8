"""Which moves are legal. A move is one integer: actor, skill and target."""

from aetherjudge.combat.codes import op
from aetherjudge.combat.jit import kernel
from aetherjudge.combat.kernels.effects import can_reactivate
from aetherjudge.combat.kernels.events import reset_frame
from aetherjudge.combat.kernels.expressions import allies_of, enemies_of, evaluate, select
from aetherjudge.combat.kernels.memory import first, has
from aetherjudge.combat.kernels.pools import budget_covers, open_budget
from aetherjudge.combat.scratch import CHOSEN, Sim
from aetherjudge.combat.setup import NO_TARGET, ONE_ENEMY, Op, Skill
from aetherjudge.combat.state import AETHERMANCER_SLOT, NOBODY, PLAYER, STEADY, UNITS, State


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
    for slot in range(UNITS):
        waiting |= int(s.units[slot].turns_left > 0) << slot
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
    members = select(s, sim, f, item.who) & s.alive
    found = 0
    while members:
        slot = first(members)
        members &= members - 1
        if item.code == op.PAY:
            found += s.units[slot].stacks[item.subject]
        elif item.code == op.SACRIFICE:
            found += s.units[slot].minion_count
        elif item.code == op.REACTIVATE:
            found += slot != f.user and can_reactivate(s, slot)
        else:
            found += _can_capture(s, sim, slot)
    return found >= evaluate(s, sim, f, item.amount)


@kernel
def requirements_hold(s: State, sim: Sim, actor: int, skill: Skill, target: int) -> bool:
    """Whether there are stacks to pay, a minion to sacrifice, an ally to reactivate, an enemy to capture."""
    if not skill.has_requirements:
        return True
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


@kernel
def legal_targets(s: State, sim: Sim, actor: int, skill: Skill) -> int:
    """For a skill that takes no target, the actor stands for "legal"."""
    if skill.aims_at == NO_TARGET:
        return 1 << actor if requirements_hold(s, sim, actor, skill, NOBODY) else 0
    targets = enemies_of(s, actor) if skill.aims_at == ONE_ENEMY else allies_of(s, actor)
    for slot in range(UNITS if skill.has_requirements else 0):
        if has(targets, slot) and not requirements_hold(s, sim, actor, skill, slot):
            targets &= ~(1 << slot)
    return targets


@kernel
def _is_available(s: State, sim: Sim, actor: int, index: int) -> bool:
    skill, used = sim.setup.kits[actor].skills[index], s.units[actor].used_this_round
    if not skill.playable:
        return False
    if actor == AETHERMANCER_SLOT:
        return not s.artifact_used and s.charges[index] > 0
    if skill.free and (used != 0 if sim.setup.rules.one_free_action_per_monster else has(used, index)):
        return False
    return budget_covers(sim, skill)


@kernel
def list_moves(s: State, sim: Sim) -> int:
    """Write the player's legal moves to `sim.moves`, and return their number."""
    if s.outcome:
        return 0
    actors = movers(s) | 1 << AETHERMANCER_SLOT
    open_budget(s, sim, PLAYER)
    count = 0
    for actor in range(AETHERMANCER_SLOT + 1):
        kit = sim.setup.kits[actor]
        for index in range(kit.skill_count if has(actors, actor) else 0):
            skill = kit.skills[index]
            targets = legal_targets(s, sim, actor, skill) if _is_available(s, sim, actor, index) else 0
            while targets:
                sim.moves[count] = pack(
                    actor, index, NOBODY if skill.aims_at == NO_TARGET else first(targets)
                )
                targets &= targets - 1
                count += 1
    return count
