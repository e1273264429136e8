"""Minions and their Essence."""

from functools import partial

from . import effects, events, modifiers
from .model import Minion, Scene
from .notation import first_op


def summon(fight, source, host, kind, essence):
    while len(host.minions) >= fight.rules.minion_limit + modifiers.total(fight, host, "minion_limit"):
        kill(fight, host.minions[0])
    minion = Minion(kind, essence + modifiers.total(fight, host, "minion_essence"), host)
    host.minions.append(minion)
    if kind.stat == "health":
        host.max_hp += kind.bonus
        host.hp += kind.bonus
    events.announce(fight, "summon", host, source=source, amount=minion.essence, minion=minion)


def kill(fight, minion):
    host = minion.host
    host.minions.remove(minion)
    minion.essence = 0
    if minion.kind.stat == "health":
        host.max_hp -= minion.kind.bonus
        host.hp = min(host.hp, host.max_hp)
    events.announce(fight, "minion_death", host, minion=minion)


def add_essence(fight, minion, amount):
    if minion in minion.host.minions:
        minion.essence += amount
        if minion.essence <= 0:
            kill(fight, minion)


def act(fight, minion, aimed_at):
    host, kind = minion.host, minion.kind
    if minion not in host.minions:
        return
    target = aimed_at if aimed_at in fight.foes(host) else fight.first_foe(host)
    fight.fired["minion", kind.name] += 1
    scene = Scene(host, "minion", target, kind.elements, minion=minion)
    run = effects.run_queued_attack if first_op(kind.steps, "dmg") else effects.run
    run(fight, scene, kind.steps)
    for name in ["minion_action", "minion_attack"] if scene.attack else ["minion_action"]:
        events.announce(fight, name, host, target=scene.target, minion=minion)
    events.later(fight, lambda: add_essence(fight, minion, -fight.rules.minion_essence_cost))


def all_act(fight, minions, aimed_at):
    for minion in minions:
        events.later(fight, partial(act, fight, minion, aimed_at))
    events.drain(fight)
