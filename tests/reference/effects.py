"""Runs a list of effects: its guards, and its ops in order."""

from dataclasses import replace

from . import attacks, events, ops, terms
from .model import ENEMIES

QUEUED = ("trait", "retaliation", "sidekick")
"""Scenes that run from the queue, and so leave it to drain afterwards."""


def run(fight, scene, steps):
    for step in steps:
        if not scene.user.alive and scene.user.is_monster:
            break
        run_step(fight, scene, step)
        if scene.origin not in QUEUED:
            events.drain(fight)
    if scene.attack:
        attacks.finish(fight, scene)


def run_step(fight, scene, step):
    if step.guard == "retaliate":
        for holder in terms.recipients(fight, scene, step.guard_arg):
            holder.retaliations.append((scene.skill.action, replace(step, guard=None, guard_arg=None)))
    elif step.guard == "for":
        for scene.each in terms.recipients(fight, scene, step.guard_arg):
            run_ops(fight, scene, step)
    elif step.guard == "crit":
        for scene.struck in list(scene.crits):
            run_ops(fight, scene, step)
    else:
        for _ in range(runs(fight, scene, step)):
            run_ops(fight, scene, step)


def run_ops(fight, scene, step):
    for op in step.ops:
        ops.OPS[op.name](fight, scene, *op.args)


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
