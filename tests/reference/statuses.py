"""Stacks, their ticks, healing, Shield and Corruption."""

from . import events, harm, modifiers
from .model import It, Scene
from .tables import DEBUFFS

RANDOM_BUFFS = ("power", "force", "glory", "dodge", "sidekick", "regeneration")
CORRUPTION_STEPS = (3, 6, 10, 15, 20)


def apply(fight, source, unit, status, stacks, it=None):
    if stacks <= 0 or not unit.alive:
        return
    if status in ("affliction", "buff"):
        pool = RANDOM_BUFFS if status == "buff" else [d for d in DEBUFFS if d in fight.rules.affliction_pool]
        for _ in range(stacks):
            apply(fight, source, unit, fight.dice.pick(pool, source, "status"), 1, it)
        return
    if status == "terror":
        stacks += modifiers.total(fight, source, "terror_application")
    unit.statuses[status] = 1 if status == "glory" else unit.statuses[status] + stacks
    if fight.rules.status_rounds and status not in ("age", "cooking"):
        unit.status_rounds[status] = fight.rules.status_rounds
    events.announce_status(fight, status, "", unit, source=source, amount=stacks, it=it or It())


def use(fight, unit, status, most):
    """Spends up to that many stacks, and says how many."""
    stacks = min(most, unit.statuses[status])
    if stacks > 0:
        unit.statuses[status] -= stacks
        events.announce_status(fight, status, "_used", unit, amount=stacks)
    return stacks


def is_active(fight, unit, status, about=None):
    return unit.statuses[status] > 0 and not modifiers.total(fight, unit, f"{status}_off", about)


def cleanse(fight, source, unit, most):
    """The debuffs removed, one entry a stack."""
    removed = []
    while len(removed) < most and unit.debuffs:
        removed.append(max(DEBUFFS, key=lambda debuff: unit.statuses[debuff]))
        unit.statuses[removed[-1]] -= 1
    if removed:
        events.announce(fight, "cleansed", unit, source=source, amount=len(removed))
    return removed


def tick(fight, unit, status, cause=None):
    """Runs one tick and gives its size. `cause` is the scene that gets the credit for what follows."""
    rules, stacks = fight.rules, unit.statuses[status]
    if not stacks or not unit.alive:
        return 0
    size, lost, element = {
        "regeneration": (rules.regeneration_heal, 1, None),
        "burn": (stacks, rules.burn_decay, "fire"),
        "poison": (stacks, rules.poison_decay, "earth"),
        "bleed": (rules.bleed_damage * stacks, (stacks + 1) // 2, "wild"),
    }[status]
    size = max(0, size + modifiers.total(fight, unit, f"{status}_effect"))
    if status == "regeneration":
        heal(fight, None, unit, size)
    else:
        if modifiers.total(fight, unit, f"{status}_wild"):
            element = "wild"
        pierces = status == "burn" and not rules.shield_absorbs_burn
        size = harm.suffer(
            fight, cause or Scene(unit, "tick"), None, unit, size, It((element,)), pierces=pierces
        )
        harm.provoke(fight, cause, unit, None)
    events.announce(fight, f"{status}_tick", unit, amount=size, same=status)
    use(fight, unit, status, lost)
    return size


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
        unit.corruption = max(unit.corruption, min(unit.corruption + gained, unit.max_hp * 3 // 4))


def count_down(unit):
    for status in list(unit.status_rounds):
        unit.status_rounds[status] -= 1
        if not unit.status_rounds[status]:
            del unit.status_rounds[status]
            unit.statuses[status] = 0
