"""Stacks, their ticks, healing, Shield and Corruption."""

from . import events, harm, modifiers
from .model import It, Scene
from .tables import DEBUFFS

RANDOM_BUFFS = ("temp_power", "force", "glory", "dodge", "sidekick", "regeneration")
CORRUPTION_STEPS = (3, 6, 10, 15, 20)


def apply(fight, source, unit, status, stacks, it=None):
    if stacks <= 0 or not unit.alive:
        return
    if status in ("affliction", "buff"):
        pool = RANDOM_BUFFS if status == "buff" else [d for d in DEBUFFS if d in fight.rules.affliction_pool]
        drawn = [fight.dice.pick(pool, unit, "status") for _ in range(stacks)]
        for option in pool:
            apply(fight, source, unit, option, drawn.count(option), it)
        return
    if status == "terror":
        stacks += modifiers.total(fight, source, "terror_application")
    unit.statuses[status] = 1 if status == "glory" else unit.statuses[status] + stacks
    if fight.rules.status_rounds and status not in ("age", "cooking"):
        unit.status_rounds[status] = fight.rules.status_rounds
    events.announce(fight, status, unit, same=status, source=source, amount=stacks, it=it or It())


def use(fight, unit, status, most):
    """Spends up to that many stacks, and says how many."""
    stacks = min(most, unit.statuses[status])
    if stacks > 0:
        unit.statuses[status] -= stacks
        events.announce(fight, f"{status}_used", unit, same=status, amount=stacks)
    return stacks


def is_active(fight, unit, status, about=None):
    return unit.statuses[status] > 0 and not modifiers.total(fight, unit, f"{status}_off", about)


def spend_one(fight, unit, status, about=None):
    """The automatic use of a stack. Says whether there was one to use."""
    return is_active(fight, unit, status, about) and use(fight, unit, status, 1) > 0


def cleanse(fight, source, unit, most):
    """The debuffs removed, one entry a stack."""
    removed = []
    while len(removed) < most and unit.debuffs:
        removed.append(max(DEBUFFS, key=lambda debuff: unit.statuses[debuff]))
        unit.statuses[removed[-1]] -= 1
    if removed:
        events.announce(fight, "cleansed", unit, source=source, amount=len(removed))
    return removed


def tick(fight, unit, status):
    """Runs one tick and gives its size."""
    rules, stacks = fight.rules, unit.statuses[status]
    if not stacks or not unit.alive or fight.outcome:
        return 0
    size, lost, element = {
        "regeneration": (rules.regeneration_heal, 1, None),
        "burn": (stacks, rules.burn_decay, "fire"),
        "poison": (stacks, rules.poison_decay, "earth"),
        "bleed": (rules.bleed_damage * stacks, (stacks + 1) // 2, "wild"),
    }[status]
    size += modifiers.total(fight, unit, f"{status}_effect")
    size += sum(modifiers.total(fight, foe, f"{status}_damage") for foe in fight.foes(unit))
    size = max(0, size)
    if status == "regeneration":
        heal(fight, None, unit, size)
    else:
        it = It(("wild" if modifiers.total(fight, unit, f"{status}_wild") else element,))
        pierces = status == "burn" and not rules.shield_absorbs_burn
        size = harm.suffer(fight, Scene(unit, "tick"), None, unit, size, it, pierces=pierces)
        if size:
            harm.provoke(fight, unit, None)
    events.announce(fight, f"{status}_tick", unit, amount=size, same=status)
    use(fight, unit, status, lost)
    return size


def tick_if_active(fight, unit, status):
    if is_active(fight, unit, status):
        tick(fight, unit, status)


def heal(fight, source, unit, amount):
    if amount > 0:
        unit.hp = min(unit.max_hp, unit.hp + amount)
        events.announce(fight, "healing", unit, source=source, amount=amount)


def shield(fight, source, unit, amount):
    if amount > 0:
        unit.shield += amount
        events.announce(fight, "shield", unit, source=source, amount=amount)


def corrupt(fight, unit, hp_lost):
    gained = sum(hp_lost >= step for step in CORRUPTION_STEPS)
    if gained:
        gained = max(0, gained - modifiers.total(fight, unit, "corruption_guard"))
        percent = fight.rules.corruption_cap_percent
        cap = unit.max_hp - 1 if percent == 100 else unit.max_hp * percent // 100
        unit.corruption = max(unit.corruption, min(unit.corruption + gained, cap))


def count_down(unit):
    for status in list(unit.status_rounds):
        unit.status_rounds[status] -= 1
        if not unit.status_rounds[status]:
            del unit.status_rounds[status]
            unit.statuses[status] = 0
