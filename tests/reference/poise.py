"""Poise, Stagger, interrupts and resets."""

from . import effects, events, modifiers, statuses
from .model import Event, It, Scene
from .tables import RESETS

CHAMPION_RESETS = {"Warden": "purge", "Star Spawn (Shifted)": "aether"}


def is_exposed(fight, unit):
    return unit.stagger == "loses_turn" or (unit.stagger == "recovering" and fight.rules.stagger_lingers)


def wear(fight, scene, source, unit, damage, it):
    matched = [
        bar
        for bar in unit.poise
        if bar.element == "any" or bar.element in it.elements or "wild" in it.elements
    ]
    if matched:
        amount = 1 + it.crit + (scene.poise_bonus if it.hit else 0)
        if source:
            about = Event("", source=source, target=unit, amount=damage, it=it)
            amount += modifiers.total(fight, source, "poise_damage", about)
        lower(fight, scene, unit, matched, amount, it)


def lower(fight, scene, unit, bars, amount, it=None):
    for bar in bars:
        bar.current = max(0, bar.current - amount)
    if bars and unit.stagger == "none" and not any(bar.current for bar in unit.poise):
        unit.stagger, unit.was_staggered = "loses_turn", True
        unit.intents.clear()
        events.announce(fight, "staggered", unit, source=scene.user, it=it or It())
        interrupt(fight, scene, unit)


def interrupt(fight, scene, unit):
    scene.interrupted = True
    if scene.user.side != unit.side:
        events.announce(fight, "interrupt", scene.user, target=unit)
    if statuses.is_active(fight, unit, "burn"):
        statuses.tick(fight, unit, "burn", scene)


def reset_if_due(fight, unit):
    if unit.stagger == "recovering" or (fight.round == fight.rules.reset_round and not unit.was_staggered):
        unit.stagger = "none"
        for bar in unit.poise:
            bar.current = bar.max
        themes = [CHAMPION_RESETS.get(unit.form)] if unit.champion else []
        if theme := next((theme for theme in [*themes, *unit.types] if theme in RESETS), None):
            fight.fired["reset", theme] += 1
            effects.run(fight, Scene(unit, "reset"), RESETS[theme])
