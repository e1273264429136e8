"""A monster's stats, from its perks, its minions and every trait that reaches it."""

from . import terms
from .model import Event, Scene

CHANCES = ("crit_chance", "evasion")


def bonuses(fight, unit, stat, about):
    """One number for each time that something adds to the stat. `about` describes the hit, if any."""
    perk = getattr(unit.perks, stat, ())
    found = list(perk) if isinstance(perk, tuple) else [perk]
    found += [minion.kind.bonus for minion in unit.minions if minion.kind.stat == stat]
    about = about or Event("")
    for holder in fight.units.values():
        for trait in holder.traits if holder.alive else ():
            for modifier in trait.modifiers:
                if modifier.stat == stat and reaches(modifier.scope, holder, unit):
                    scene = Scene(holder, "trait", about.target, event=about, each=unit)
                    amount = terms.value(fight, scene, modifier.value)
                    times = terms.value(fight, scene, modifier.times)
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
