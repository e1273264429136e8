"""Minions and their Essence."""

from . import effects, events, modifiers
from .model import It, Minion, Scene


def summon(fight, source, host, kind, essence):
    if len(host.minions) >= fight.rules.minion_limit + modifiers.total(fight, host, "minion_limit"):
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
    host = minion.host
    if minion not in host.minions:
        return
    target = aimed_at if aimed_at in fight.foes(host) else fight.first_foe(host)
    fight.fired["minion", minion.kind.name] += 1
    elements = minion.kind.elements
    effects.run(
        fight, Scene(host, "minion", target, elements, it=It(elements), minion=minion), minion.kind.steps
    )
    events.announce(fight, "minion_action", host, target=target, minion=minion)
    events.drain(fight)
    add_essence(fight, minion, -fight.rules.minion_essence_cost)
    events.drain(fight)
