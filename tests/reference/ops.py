"""One function for each op of the notation, taking the op's arguments as written."""

from . import aether, attacks, effects, events, harm, minions, modifiers, poise, statuses, terms
from .model import It
from .tables import ACTIONS, DEBUFFS, KINDS, MINIONS, ORDINARY, listed

OPS = {}
EVERYTHING = 10**9
WISHES = ("Bountiful Wish", "Fierce Wish", "Mischievous Wish", "Protective Wish")


def op(function):
    OPS[function.__name__.rstrip("_")] = function
    return function


def amounts(fight, scene, who, text):
    """Each living recipient with its own amount, where that is positive."""
    for unit in terms.recipients(fight, scene, who):
        amount = EVERYTHING if text == "all" else terms.value_for(fight, scene, text, unit)
        if amount > 0 and unit.alive and not fight.outcome:
            yield unit, amount


def elements_of(scene, text):
    if text == "same":
        return scene.event.minion.kind.elements if scene.event.minion else (scene.same,)
    return listed(text) if text else scene.elements


def meant(scene, name):
    return scene.same if name == "same" else name


@op
def dmg(fight, scene, hits, damage, who, elements=None):
    hits, damage = terms.value(fight, scene, hits), terms.value(fight, scene, damage)
    if scene.attack and hits > 0 and damage > 0:
        growth = scene.skill.growth if scene.skill else 0
        attacks.strike(fight, scene, hits, damage + growth, elements_of(scene, elements))


@op
def hit(fight, scene, damage, who, elements=None, provokes=True):
    for unit, amount in amounts(fight, scene, who, damage):
        scene.already_hit.append(unit)
        harm.loose_hit(fight, scene, unit, amount, elements_of(scene, elements), provokes=provokes)


@op
def splash(fight, scene, damage, who, elements=None):
    hit(fight, scene, damage, who, elements, provokes=False)


def give(fight, scene, times, size, who, stat, deliver):
    stat = f"minion_{stat}" if scene.origin == "minion" else stat
    for unit, amount in amounts(fight, scene, who, size):
        for _ in range(terms.value_for(fight, scene, times, unit)):
            deliver(fight, scene.user, unit, amount + modifiers.total(fight, scene.user, stat))


@op
def heal(fight, scene, times, size, who):
    give(fight, scene, times, size, who, "healing", statuses.heal)


@op
def shield(fight, scene, times, size, who):
    give(fight, scene, times, size, who, "shielding", statuses.shield)


@op
def apply(fight, scene, status, stacks, who):
    for unit, amount in amounts(fight, scene, who, stacks):
        statuses.apply(
            fight, scene.user, unit, meant(scene, status), amount, It(direct=scene.origin == "action")
        )


@op
def deepen(fight, scene, stacks, who):
    for unit, amount in amounts(fight, scene, who, stacks):
        for debuff in DEBUFFS:
            if unit.statuses[debuff]:
                statuses.apply(fight, scene.user, unit, debuff, amount, It(direct=scene.origin == "action"))


@op
def cleanse(fight, scene, most, who):
    removed = []
    for unit, amount in amounts(fight, scene, who, most):
        removed += statuses.cleanse(fight, scene.user, unit, amount)
    scene.taken = len(removed)
    if removed:
        scene.same = removed[-1]


@op
def take(fight, scene, status, most, who):
    scene.taken = sum(statuses.use(fight, unit, status, n) for unit, n in amounts(fight, scene, who, most))


@op
def pay(fight, scene, status, stacks, who):
    owed = int(stacks)
    for unit in terms.recipients(fight, scene, who):
        owed -= statuses.use(fight, unit, status, owed)


@op
def trigger(fight, scene, status, who):
    scene.taken = sum(statuses.tick(fight, unit, status) for unit in terms.recipients(fight, scene, who))


@op
def gen(fight, scene, kind, units, who):
    for unit in [each for each in terms.members(fight, scene, who) if each.alive or each is scene.user]:
        amount = terms.value_for(fight, scene, units, unit)
        if kind == "random":
            drawn = [fight.dice.pick(ORDINARY, unit, "aether") for _ in range(amount)]
            for element in ORDINARY:
                aether.make(fight, unit, element, drawn.count(element))
        elif kind == "own":
            for element in KINDS:
                aether.make(fight, unit, element, amount * (element in scene.user.elements))
        else:
            aether.make(fight, unit, meant(scene, kind), amount)


@op
def purge(fight, scene, units, kind=None):
    aether.deny(fight, scene, terms.value(fight, scene, units), only=meant(scene, kind))


@op
def steal(fight, scene, units):
    aether.deny(fight, scene, terms.value(fight, scene, units), steal=True)


@op
def drain(fight, scene, kind, most):
    scene.taken = aether.drain(fight, scene.user, kind, EVERYTHING if most == "all" else int(most))


@op
def convert(fight, scene, kind, units):
    aether.convert(fight, scene.user, kind, int(units))


@op
def crit_chance(fight, scene, percent):
    scene.crit_chances.append(int(percent))


@op
def crit_damage(fight, scene, extra):
    scene.crit_damage += int(extra)


@op
def crit_first(fight, scene):
    scene.crit_first = True


@op
def poise_bonus(fight, scene, extra):
    scene.poise_bonus += terms.value(fight, scene, extra)


@op
def break_(fight, scene, points, who):
    for unit, amount in amounts(fight, scene, who, points):
        poise.shatter(fight, scene, unit, amount)


@op
def uncorrupt(fight, scene, points, who):
    for unit, amount in amounts(fight, scene, who, points):
        unit.corruption = max(0, unit.corruption - amount)


@op
def maxhp(fight, scene, points, who):
    for unit, amount in amounts(fight, scene, who, points):
        unit.max_hp += amount


@op
def grow(fight, scene, points):
    scene.skill.growth += int(points)


@op
def reactivate(fight, scene, who):
    for unit in terms.recipients(fight, scene, who):
        if unit.can_be_reactivated:
            unit.reactivated, unit.turns_left = True, 1


@op
def summon(fight, scene, name, essence, who):
    kind = scene.event.minion.kind if name == "same" else MINIONS[name]
    for host, amount in amounts(fight, scene, who, essence):
        minions.summon(fight, scene.user, host, kind, amount)


@op
def essence(fight, scene, points, who):
    if who == "minion" or scene.origin == "minion":
        chosen = [scene.minion or scene.event.minion]
    else:
        chosen = [minion for host in terms.recipients(fight, scene, who) for minion in host.minions]
    for minion in chosen:
        minions.add_essence(fight, minion, terms.value(fight, scene, points))


@op
def sacrifice(fight, scene, who):
    for host in terms.recipients(fight, scene, who):
        if host.minions:
            minions.kill(fight, min(host.minions, key=lambda minion: minion.essence))


@op
def on_attack(fight, scene, who):
    for unit in terms.recipients(fight, scene, who):
        events.announce(fight, "attack", scene.user, source=scene.user, target=unit)


@op
def special(fight, scene, name):
    if name == "wish":
        wish = ACTIONS[fight.dice.pick(WISHES, scene.user, "effect")]
        scene.target = terms.named(fight, scene, "lowest_ally")
        for step in wish.steps:
            effects.run_step(fight, scene, step)
