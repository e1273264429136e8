"""Damage as it lands: Stagger's bonus, Shield, HP, death, and Retaliate."""

from . import effects, events, minions, modifiers, poise
from .model import ALLIES, DEFEAT, ENEMIES, VICTORY, CombatOver, Event, It, Scene


def suffer(fight, scene, source, unit, damage, it, *, pierces=False):
    """The steps that every hit and tick shares. Gives the damage before Shield."""
    if poise.is_exposed(fight, unit):
        damage += (damage * fight.rules.stagger_percent + (99 if fight.rules.stagger_rounds_up else 0)) // 100
    absorbed = 0 if pierces else min(unit.shield, damage)
    lost = min(unit.hp, damage - absorbed)
    unit.shield -= absorbed
    unit.hp -= lost
    events.announce(fight, "damaged", unit, source=source, amount=damage, it=it)
    if it.hit:
        scene.attack.absorbed[unit] += absorbed
        scene.attack.hp_lost[unit] += lost
    elif absorbed:
        events.announce(fight, "shield_absorbed", unit, source=source, amount=absorbed)
    if unit.alive:
        poise.wear(fight, scene, source, unit, damage, it)
    else:
        scene.killed = True
        if any(intent.skill.action.price and not intent.purged for intent in unit.intents):
            poise.interrupt(fight, scene, unit)
        remove(fight, unit, source)
    return damage


def loose_hit(fight, scene, unit, damage, elements, *, provokes):
    it = It(elements)
    damage += modifiers.total(fight, unit, "damage_taken", Event("", source=scene.user, target=unit, it=it))
    suffer(fight, scene, scene.user, unit, damage, it)
    if provokes:
        provoke(fight, scene, unit, None)


def remove(fight, unit, source):
    unit.hp = unit.turns_left = 0
    unit.intents.clear()
    events.announce(fight, "death", unit, source=source)
    for minion in list(unit.minions):
        minions.kill(fight, minion)
    if not fight.monsters(ALLIES) or not unit.is_monster:
        fight.outcome = DEFEAT
    elif not fight.monsters(ENEMIES):
        fight.outcome = VICTORY
    if fight.outcome:
        raise CombatOver


def provoke(fight, scene, unit, attacker):
    if not (scene and scene.retaliatory):
        events.later(fight, lambda: retaliate(fight, unit, attacker))


def retaliate(fight, unit, attacker):
    if not unit.alive:
        return
    events.announce(fight, "retaliate", unit, source=attacker)
    for action, ops in unit.retaliations:
        event = Event("retaliate", unit, attacker)
        scene = Scene(unit, "retaliation", attacker, action.elements, event, retaliatory=True)
        effects.run(fight, scene, [ops])
