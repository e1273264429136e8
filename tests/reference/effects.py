"""Runs a list of effects: its guards, and its ops in order."""

from dataclasses import replace

from . import attacks, events, ops, terms
from .model import ENEMIES
from .notation import first_op

CHOSEN = ("action", "artifact", "reset")
"""Scenes that do not run from the queue, and so drain it after each step."""


def run(fight, scene, steps):
    with fight.caused_by(replace(fight.cause, target=scene.target)):
        if first_strike := first_op(steps, "dmg"):
            attacks.take_aim(fight, scene, first_strike)
        try:
            settle(fight, scene)
            for step in steps:
                run_step(fight, scene, step)
                settle(fight, scene)
        finally:
            # HP already lost corrupts, even if the combat has just ended.
            if scene.attack:
                attacks.corrupt_victims(fight, scene.attack)
        if scene.attack:
            attacks.finish(fight, scene)


def run_queued_attack(fight, scene, steps):
    if scene.user.alive:
        events.close_period(fight, "action")
        run(fight, scene, steps)


def can_go_on(scene):
    return scene.user.alive or not scene.user.is_monster


def settle(fight, scene):
    if scene.origin in CHOSEN:
        events.drain(fight)


def run_step(fight, scene, step):
    if step.guard == "retaliate":
        for holder in terms.recipients(fight, scene, step.guard_arg):
            holder.retaliations.append((scene.skill.action, replace(step, guard=None, guard_arg=None)))
    elif step.guard == "for":
        for member in terms.recipients(fight, scene, step.guard_arg):
            scene.each = member
            run_ops(fight, scene, step)
    elif step.guard == "crit":
        for victim in sorted(scene.crits.elements(), key=lambda unit: unit.slot):
            scene.struck = victim
            run_ops(fight, scene, step)
    else:
        for _ in range(runs(fight, scene, step)):
            run_ops(fight, scene, step)


def run_ops(fight, scene, step):
    for op in step.ops:
        if can_go_on(scene):
            ops.OPS[op.name](fight, scene, *op.args)
            fight.stop_if_decided()


def runs(fight, scene, step):
    """How many times a step runs."""
    match step.guard:
        case None:
            return 1
        case "if":
            scene.last_test = bool(terms.value(fight, scene, step.guard_arg))
            return scene.last_test
        case "chance":
            scene.last_test = fight.dice.succeeds([int(step.guard_arg)], scene.user, "effect")
            return scene.last_test
        case "else":
            return not scene.last_test
        case "repeat":
            return terms.value(fight, scene, step.guard_arg)
        case "first":
            return scene.first_use
        case "interrupt":
            return scene.first_use if scene.user.side == ENEMIES else scene.interrupted
        case "kill":
            return scene.killed
        case "first_hit_crit":
            return scene.first_hit_crit
    raise ValueError(f"unknown guard {step.guard}")
