"""Poise, Stagger, interrupts and resets."""

from . import effects, events, modifiers, statuses
from .model import Event, It, Scene
from .tables import RESETS

CHAMPION_RESETS = {"Warden": "purge", "Star Spawn (Shifted)": "aether"}


def is_exposed(fight, unit):
    return unit.stagger == "loses_turn" or (unit.stagger == "recovering" and fight.rules.stagger_lingers)


def wear(fight, scene, source, unit, damage, it):
    bars = [
        bar
        for bar in unit.poise
        if it.elements and (bar.element in ("any", *it.elements) or "wild" in it.elements)
    ]
    if bars:
        amount = 1 + it.crit + (scene.poise_bonus if it.hit else 0)
        if it.hit and scene.origin != "minion":
            about = Event("", source=source, target=unit, amount=damage, it=it)
            amount += modifiers.total(fight, source, "poise_damage", about)
        for bar in bars:
            bar.current = max(0, bar.current - amount)
        stagger_if_broken(fight, scene, unit, it)


def shatter(fight, scene, unit, amount):
    for bar in unit.poise:
        lost = min(amount, bar.current)
        bar.current -= lost
        amount -= lost
    stagger_if_broken(fight, scene, unit, It())


def stagger_if_broken(fight, scene, unit, it):
    if unit.poise and unit.stagger == "none" and not any(bar.current for bar in unit.poise):
        unit.stagger, unit.was_staggered = "loses_turn", True
        events.announce(fight, "staggered", unit, source=scene.user, it=it)
        interrupt(fight, scene, unit)


def interrupt(fight, scene, unit):
    scene.interrupted = True
    if scene.user.side != unit.side:
        events.announce(fight, "interrupt", scene.user, target=unit)
    if statuses.is_active(fight, unit, "burn"):
        events.later(fight, lambda: statuses.tick(fight, unit, "burn"))


def reset_if_due(fight, unit):
    scheduled = fight.round == fight.rules.reset_round and not unit.was_staggered
    if (scheduled and unit.reset_in != fight.round) or unit.stagger == "recovering":
        unit.stagger, unit.reset_in = "none", fight.round
        for bar in unit.poise:
            bar.current = bar.max
        themes = [CHAMPION_RESETS.get(unit.form)] if unit.champion else []
        if theme := next((theme for theme in [*themes, *unit.types] if theme in RESETS), None):
            fight.fired["reset", theme] += 1
            effects.run(fight, Scene(unit, "reset"), RESETS[theme])
