"""Damage as it lands: Stagger's bonus, Shield, HP, death, and Retaliate."""

from dataclasses import replace

from . import events, minions, modifiers, poise
from .model import ALLIES, DEFEAT, ENEMIES, VICTORY, Event, It, Scene


def suffer(fight, scene, source, unit, damage, it, *, pierces=False):
    """The steps that every hit and tick shares. Gives the damage before Shield."""
    rules = fight.rules
    if poise.is_exposed(fight, unit):
        damage += (damage * rules.stagger_percent + (99 if rules.stagger_rounds_up else 0)) // 100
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
    if not unit.alive:
        die(fight, scene, source, unit)
    if it.crit:
        events.announce(fight, "crit", source, source=source, struck=unit, it=it)
    if unit.alive:
        poise.wear(fight, scene, source, unit, damage, it)
    return damage


def die(fight, scene, killer, unit):
    scene.killed = True
    if fight.rules.kill_interrupts and planned_to_pay(unit):
        poise.interrupt(fight, scene, unit)
    events.announce(fight, "death", unit, source=killer)
    for minion in list(unit.minions):
        minions.kill(fight, minion)
    remove(fight, unit)


def planned_to_pay(unit):
    return unit.stagger != "loses_turn" and any(i.skill.action.price and not i.purged for i in unit.intents)


def loose_hit(fight, scene, unit, damage, elements, *, provokes):
    it = It(elements)
    damage += modifiers.total(fight, unit, "damage_taken", Event("", source=scene.user, target=unit, it=it))
    suffer(fight, scene, scene.user, unit, damage, it)
    if provokes:
        provoke(fight, unit, None)


def remove(fight, unit):
    unit.removed, unit.turns_left = True, 0
    unit.intents.clear()
    if fight.outcome:
        return
    if not fight.monsters(ALLIES) or not unit.is_monster:
        fight.outcome = DEFEAT
    elif not fight.monsters(ENEMIES):
        fight.outcome = VICTORY


def provoke(fight, unit, attacker):
    if not fight.cause.retaliation:
        with fight.caused_by(replace(fight.cause, retaliation=True)):
            events.later(fight, lambda: retaliate(fight, unit, attacker))


def retaliate(fight, unit, attacker):
    event = Event("retaliate", unit, source=attacker, target=attacker)
    for action, step in unit.retaliations:
        events.react(fight, Scene(unit, "retaliation", attacker, action.elements, event), [step])
    events.answer(fight, event)
