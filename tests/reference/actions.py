"""Which moves are legal, and what using an action, an artifact or a capture does."""

from . import aether, effects, events, harm, minions, statuses, terms
from .model import ALLIES, NO_TARGET, Cause, It, Scene

CAPTURE = "capture"
SUPPORT_EVENTS = {"support": ("support",), "dedicated_support": ("support", "dedicated_support")}


def legal_moves(fight):
    """As (actor's slot, skill's place, target's slot)."""
    return [
        (unit.slot, place, target.slot if target else NO_TARGET)
        for unit in movers(fight)
        for place, skill in enumerate(unit.skills)
        if is_ready(fight, unit, skill)
        for target in legal_targets(fight, unit, skill)
    ]


def movers(fight):
    if fight.outcome:
        return []
    waiting = [ally for ally in fight.monsters(ALLIES) if ally.turns_left]
    if fight.rules.initiative:
        # One whose turn has passed can only have been reactivated, and moves within the present turn.
        waiting = [ally for ally in waiting if ally in fight.initiative]
    return waiting if fight.artifact_used or not waiting else [*waiting, fight.aethermancer]


def is_ready(fight, unit, skill):
    if not unit.is_monster:
        return skill.charges > 0
    return (
        not is_spent(fight, unit, skill)
        and aether.payment(fight.pools[unit.side], skill.action.cost) is not None
    )


def is_spent(fight, unit, skill):
    rivals = unit.skills if fight.rules.one_free_action_per_monster else [skill]
    return skill.action.free and any(rival.used_this_round for rival in rivals)


def legal_targets(fight, unit, skill):
    """None stands for an action that takes no target."""
    action = skill.action
    candidates = {"enemy": fight.foes(unit), "ally": fight.friends(unit)}.get(action.target, [None])
    return [target for target in candidates if suits(fight, unit, action, target)]


def suits(fight, unit, action, target):
    if action.kind == CAPTURE:
        return can_capture(fight, target)
    scene = Scene(unit, "action", target)
    for op in action.ops("pay"):
        status, stacks, who = op.args
        if sum(payer.statuses[status] for payer in terms.recipients(fight, scene, who)) < int(stacks):
            return False
    if action.ops("sacrifice") and not target.minions:
        return False
    return not (action.ops("reactivate") and (target is unit or not target.can_be_reactivated))


def can_capture(fight, enemy):
    if enemy.champion or enemy.captured:
        return False
    if percent := fight.rules.capture_corruption_percent:
        return 100 * enemy.corruption >= percent * enemy.max_hp
    return enemy.stagger != "none"


def use_artifact(fight, skill, target):
    events.close_period(fight, "action")
    skill.charges -= 1
    fight.artifact_used = True
    fight.fired["artifact", skill.action.name] += 1
    scene = Scene(fight.aethermancer, "artifact", target)
    if skill.action.kind == CAPTURE:
        target.captured = True
        if fight.rules.capture_removes_enemy:
            harm.remove(fight, target)
    else:
        effects.run(fight, scene, skill.action.steps)
    events.drain(fight)
    if fight.rules.minions_act_after_host:
        minions.all_act(fight, list(fight.aethermancer.minions), scene.target)


def use_action(fight, unit, skill, target):
    events.close_period(fight, "action")
    action = skill.action
    fight.fired["action", action.name] += 1
    elements = action.elements
    if skill is unit.skills[0] and fight.rules.basic_attack_has_elements:
        elements = unit.elements
    if action.target == "all_enemies":
        target = fight.first_foe(unit)
    paid = aether.payment(fight.pools[unit.side], action.cost)
    it = It(elements, final=not action.free and unit.turns_left == 1, wild_paid=paid["wild"] > 0)
    scene = Scene(unit, "action", target, elements, it=it, skill=skill, first_use=not skill.used)
    skill.used = True
    if action.free:
        skill.used_this_round = True
    else:
        unit.turns_left -= 1
    hosted = list(unit.minions)
    with fight.caused_by(Cause(target)):
        aether.spend(fight, unit, paid)
        if action.price:
            statuses.tick_if_active(fight, unit, "burn")
        events.drain(fight)
        if unit.alive:
            effects.run(fight, scene, action.steps)
        if unit.alive and not scene.attack:
            for name in (*SUPPORT_EVENTS.get(action.kind, ()), "action"):
                events.announce(fight, name, unit, source=unit, it=it)
        events.drain(fight)
    if fight.rules.minions_act_after_host:
        minions.all_act(fight, hosted, scene.target)
