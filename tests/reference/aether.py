"""The two pools: income, paying, draining, purging and stealing."""

from collections import Counter
from math import inf

from . import events, modifiers, poise
from .model import ENEMIES, It
from .tables import KINDS, ORDINARY


def payment(pool, cost):
    """The units that would pay the cost, or None. Wild covers any shortfall."""
    paid = Counter({kind: min(pool[kind], cost.get(kind, 0)) for kind in ORDINARY})
    paid["wild"] = sum(cost.values()) - paid.total()
    return paid if paid["wild"] <= pool["wild"] else None


def about(unit, kind, amount):
    return {"source": unit, "amount": amount, "same": kind, "it": It(elements=(kind,))}


def add(fight, unit, kind, amount):
    fight.pools[unit.side][kind] += amount
    events.announce(fight, "pool_rise", unit, **about(unit, kind, amount))


def make(fight, unit, kind, amount):
    if amount > 0:
        events.announce(fight, "aether_made", unit, **about(unit, kind, amount))
        add(fight, unit, kind, amount)


def spend(fight, unit, units):
    for kind in KINDS:
        if units[kind]:
            fight.pools[unit.side][kind] -= units[kind]
            events.announce(fight, "aether_spent", unit, **about(unit, kind, units[kind]))


def income(fight, unit):
    for _ in range(1 + modifiers.total(fight, unit, "aether")):
        make(fight, unit, fight.dice.pick(income_choices(fight, unit), unit, "income"), 1)


def income_choices(fight, unit):
    if not unit.is_monster:
        return ORDINARY
    pool = fight.pools[unit.side]
    lacking = [k for k in ORDINARY if max(skill.action.cost.get(k, 0) for skill in unit.skills) > pool[k]]
    own = [kind for kind in KINDS if kind in unit.elements]
    return (fight.rules.income_follows_need and lacking) or own or ORDINARY


def largest_stock(pool):
    """Wild comes last. None if the pool is empty."""
    kind = max(ORDINARY, key=lambda kind: pool[kind])
    return kind if pool[kind] else "wild" if pool["wild"] else None


def drain(fight, unit, kind, most):
    pool = fight.pools[unit.side].copy()
    drained = Counter()
    while drained.total() < most and (next_kind := largest_stock(pool) if kind == "any" else kind):
        if not pool[next_kind]:
            break
        pool[next_kind] -= 1
        drained[next_kind] += 1
    spend(fight, unit, drained)
    return drained.total()


def convert(fight, unit, kind, amount):
    pool = fight.pools[unit.side]
    for _ in range(amount):
        stocked = [k for k in ORDINARY if pool[k] and kind in (k, "random")]
        if stocked:
            pool[fight.dice.pick(stocked, unit, "aether")] -= 1
            add(fight, unit, "wild", 1)


def paid_intents(fight):
    return [
        (enemy, intent)
        for enemy in fight.living(ENEMIES)
        for intent in enemy.intents
        if intent.skill.action.price and not intent.purged and enemy.stagger != "loses_turn"
    ]


def walk_intents(fight, pool):
    """What the paid intents would spend of the pool, and the places of those that it does not cover."""
    spent, unpaid = Counter(), []
    for place, (_, intent) in enumerate(paid_intents(fight)):
        paid = payment(pool - spent, intent.skill.action.cost)
        if paid is None:
            unpaid.append(place)
        else:
            spent += paid
    return spent, unpaid


def kind_to_deny(fight, side):
    pool = fight.pools[side]
    needed = walk_intents(fight, pool)[0] if side == ENEMIES else None
    if not needed:
        return largest_stock(pool)

    def rank(kind):
        cancelled = walk_intents(fight, pool - Counter([kind]))[1]
        return (min(cancelled, default=inf), kind == "wild", -pool[kind])

    return min((kind for kind in KINDS if needed[kind]), key=rank)


def deny(fight, scene, amount, *, steal=False, only=None):
    user, side = scene.user, 1 - scene.user.side
    pool, denied = fight.pools[side], Counter()
    for _ in range(amount):
        kind = only or kind_to_deny(fight, side)
        if kind is None or not pool[kind]:
            break
        pool[kind] -= 1
        denied[kind] += 1
        if side == ENEMIES:
            interrupt_unpayable(fight, scene)
    for kind in KINDS:
        if denied[kind]:
            events.announce(fight, "aether_denied", user, **about(user, kind, denied[kind]))
            if steal:
                add(fight, user, kind, denied[kind])


def interrupt_unpayable(fight, scene):
    intents = paid_intents(fight)
    for place in walk_intents(fight, fight.pools[ENEMIES])[1]:
        enemy, intent = intents[place]
        intent.purged = True
        poise.interrupt(fight, scene, enemy)
