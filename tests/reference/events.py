"""The queue of events and follow-ups, and the traits that answer them."""

from dataclasses import replace

from . import effects, terms
from .model import PERIODS, Event, Scene
from .notation import first_op
from .tables import event_names


def announce(fight, name, actor, **details):
    details.setdefault("target", fight.cause.target)
    event = Event(name, actor, **details)
    later(fight, lambda: answer(fight, event))


def later(fight, job):
    fight.queue.append((fight.cause, job))


def drain(fight):
    fight.stop_if_decided()
    outer = fight.cause
    while fight.queue:
        fight.cause, job = fight.queue.popleft()
        job()
        fight.stop_if_decided()
    fight.cause = outer


def close_period(fight, period):
    if period == "round":
        fight.sums["last_round"] = fight.sums["round"].copy()
    fight.sums[period].clear()


def tally(fight, event):
    for period in PERIODS:
        fight.sums[period][event.actor, event.name] += event.amount


def answer(fight, event):
    if event.name != "attacked":
        tally(fight, event)
    for holder, trigger in fight.listeners[event.actor.side, event.name]:
        if holder.alive and hears(holder, trigger, event):
            fire(fight, holder, trigger, event)


def hears(holder, trigger, event):
    for prefix, name in trigger.watches:
        if event.name in event_names(name):
            ours = event.actor.side == holder.side
            scope = "team" if name == "pool_rise" else prefix or "own"
            if {"own": event.actor is holder, "team": ours, "enemy": not ours, "any": True}[scope]:
                return True
    return False


def scene_for(holder, event):
    return Scene(holder, "trait", event.target, event=event, struck=event.struck, same=event.same)


def fire(fight, holder, trigger, event):
    if (holder, trigger) in fight.cause.firings:
        return
    if trigger.condition and not terms.value(fight, scene_for(holder, event), trigger.condition):
        return
    for _ in range(multiples_passed(fight, holder, trigger, event)):
        if within_limit(fight, holder, trigger, event):
            fight.fired[trigger] += 1
            with fight.caused_by(replace(fight.cause, firings=fight.cause.firings | {(holder, trigger)})):
                react(fight, scene_for(holder, event), trigger.steps)


def react(fight, scene, steps):
    """Runs a trait's or a Retaliate's effects now, unless they attack: then they wait in the queue."""
    if first_op(steps, "dmg"):
        later(fight, lambda: effects.run_queued_attack(fight, scene, steps))
    else:
        effects.run(fight, scene, steps)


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
