"""Which moves are legal, and what using an action, an artifact or a capture does."""

from . import aether, attacks, effects, events, harm, minions, statuses, terms
from .model import ALLIES, NO_TARGET, It, Scene

CAPTURE = "capture"


def legal_moves(fight):
    """As (actor's slot, skill's place, target's slot)."""
    moves = []
    for unit in fight.units.values():
        if unit.turns_left if fight.rules.initiative or unit.is_monster else not fight.artifact_used:
            if unit.side == ALLIES and (not fight.rules.initiative or unit is fight.initiative[-1]):
                for place, skill in enumerate(unit.skills):
                    targets = legal_targets(fight, unit, skill) if is_ready(fight, unit, skill) else []
                    moves += [(unit.slot, place, target.slot if target else NO_TARGET) for target in targets]
    return moves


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
    return not (action.ops("reactivate") and (target is unit or target.turns_left or target.reactivated))


def can_capture(fight, enemy):
    if enemy.champion or enemy.captured:
        return False
    if percent := fight.rules.capture_corruption_percent:
        return 100 * enemy.corruption >= percent * enemy.max_hp
    return enemy.stagger != "none"


def use_artifact(fight, skill, target):
    skill.charges -= 1
    fight.artifact_used = True
    fight.action_target = target
    fight.fired["artifact", skill.action.name] += 1
    if skill.action.kind == CAPTURE:
        target.captured = True
        if fight.rules.capture_removes_enemy:
            harm.remove(fight, target, None)
    else:
        effects.run(fight, Scene(fight.aethermancer, "artifact", target), skill.action.steps)
    close_action(fight)


def use_action(fight, unit, skill, target):
    action = skill.action
    fight.fired["action", action.name] += 1
    elements = action.elements
    if action.name == "Basic Attack" and fight.rules.basic_attack_has_elements:
        elements = unit.elements
    if action.kind == "attack" and action.target == "enemy":
        target = attacks.redirected(fight, target)
    fight.action_target = fight.first_foe(unit) if action.target == "all_enemies" else target
    paid = aether.payment(fight.pools[unit.side], action.cost)
    it = It(elements, area=action.target == "all_enemies", final=not action.free, wild_paid=paid["wild"] > 0)
    scene = Scene(unit, "action", fight.action_target, elements, it=it, skill=skill, first_use=not skill.used)
    skill.used = True
    if action.free:
        skill.used_this_round = True
    else:
        unit.turns_left -= 1
    aether.spend(fight, unit, paid)
    if action.price and statuses.is_active(fight, unit, "burn"):
        statuses.tick(fight, unit, "burn")
    events.drain(fight)
    acting_minions = list(unit.minions) if fight.rules.minions_act_after_host else []
    effects.run(fight, scene, action.steps)
    names = {"attack": [], "support": ["support"], "dedicated_support": ["support", "dedicated_support"]}
    for name in [*names[action.kind], "action"]:
        events.announce(fight, name, unit, source=unit, it=it)
    events.drain(fight)
    for minion in acting_minions:
        minions.act(fight, minion, target)
    close_action(fight)


def close_action(fight):
    events.drain(fight)
    fight.action_target = None
    events.close_period(fight, "action")
