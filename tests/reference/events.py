"""The queue of events and follow-ups, and the traits that answer them."""

from . import effects, terms
from .model import PERIODS, Event, Scene
from .tables import BUFFS


def announce(fight, name, actor, **details):
    details.setdefault("target", fight.action_target)
    event = Event(name, actor, lineage=fight.lineage, **details)
    for period in PERIODS:
        fight.sums[period][actor, name] += event.amount
    fight.queue.append((fight.lineage, lambda: answer(fight, event)))


def announce_status(fight, status, suffix, actor, **details):
    """Under the status's own name, and then its class's."""
    for name in (status, "buff" if status in BUFFS else "debuff"):
        announce(fight, name + suffix, actor, same=status, **details)


def later(fight, job):
    fight.queue.append((fight.lineage, job))


def drain(fight):
    outer = fight.lineage
    while fight.queue:
        fight.lineage, job = fight.queue.popleft()
        job()
    fight.lineage = outer


def close_period(fight, period):
    if period == "round":
        fight.sums["last_round"] = fight.sums["round"].copy()
    fight.sums[period].clear()


def answer(fight, event):
    for holder in fight.everyone(event.actor.side):
        for trait in holder.traits:
            for trigger in trait.triggers:
                if holder.alive and hears(holder, trigger, event):
                    fire(fight, holder, trigger, event)


def hears(holder, trigger, event):
    ours = event.actor.side == holder.side
    own = event.actor is holder
    in_scope = {"": ours if event.name == "pool_rise" else own, "own": own, "team": ours, "enemy": not ours}
    watched = any(name == event.name and in_scope.get(prefix, True) for prefix, name in trigger.watches)
    return watched and (holder, trigger) not in event.lineage


def scene_for(holder, event):
    return Scene(
        holder, "trait", event.target, event=event, struck=event.target, same=event.same,
        retaliatory=event.name == "retaliate",
    )  # fmt: skip


def fire(fight, holder, trigger, event):
    if trigger.condition and not terms.value(fight, scene_for(holder, event), trigger.condition):
        return
    for _ in range(multiples_passed(fight, holder, trigger, event)):
        if within_limit(fight, holder, trigger, event):
            fight.fired[trigger] += 1
            fight.lineage = event.lineage | {(holder, trigger)}
            effects.run(fight, scene_for(holder, event), trigger.steps)


def multiples_passed(fight, holder, trigger, event):
    if trigger.every is None:
        return 1
    sums = fight.sums[trigger.every_period]
    before = sums[holder, trigger]
    sums[holder, trigger] += event.amount
    return sums[holder, trigger] // trigger.every - before // trigger.every


def within_limit(fight, holder, trigger, event):
    limit = trigger.limit
    if limit is None:
        return True
    key = (holder, trigger, limit.key and getattr(event, limit.key))
    fight.sums[limit.period][key] += 1
    return fight.sums[limit.period][key] <= limit.firings
