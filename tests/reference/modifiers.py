"""A monster's stats, from its perks, its minions and every trait that reaches it."""

from . import terms
from .model import Event, Scene


def bonuses(fight, unit, stat, about):
    """One number for each time that something adds to the stat. `about` describes the hit, if any."""
    perk = vars(unit.perks).get(stat, ())
    found = list(perk) if isinstance(perk, tuple) else [perk]
    found += [minion.kind.bonus for minion in unit.minions if minion.kind.stat == stat]
    for holder, modifier in fight.modifiers[stat]:
        if holder.alive and reaches(modifier.scope, holder, unit):
            scene = Scene(holder, "trait", about and about.target, event=about or Event(""), each=unit)
            amount, times = (terms.value(fight, scene, text) for text in (modifier.value, modifier.times))
            found += [amount] * times
            fight.fired[modifier] += bool(amount and times)
    return found


def reaches(scope, holder, unit):
    if scope == "mod":
        return holder is unit
    return (holder.side == unit.side) == (scope == "team_mod")


def total(fight, unit, stat, about=None):
    return sum(bonuses(fight, unit, stat, about))


def chances(fight, unit, stat, about=None):
    return [percent for percent in bonuses(fight, unit, stat, about) if percent > 0]
