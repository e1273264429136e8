"""An attack, hit by hit, and what follows it."""

from dataclasses import replace
from functools import partial

from . import effects, events, harm, modifiers, statuses, terms
from .model import ALLIES, Attack, Event, It, Scene
from .notation import parse_effects
from .tables import listed


def percent_up(amount, percent):
    return (amount * percent + 99) // 100


def nearest(amount):
    return (2 * amount + 1) // 2


def redirected(fight, target):
    """Who takes a single-target attack aimed at the target."""
    for guard in fight.friends(target):
        if guard is not target and statuses.spend_one(fight, guard, "redirect"):
            return guard
    return target


def take_aim(fight, scene, op):
    """Opens the attack whose first `dmg` op this is."""
    who, *elements = op.args[2:]
    victims = terms.recipients(fight, scene, who)
    if not victims:
        scene.target = None
        return
    area = who == "enemies"
    if not area:
        victims = [redirected(fight, victims[0])]
    scene.attack, scene.target = Attack(victims), victims[0]
    if who == "attacker":
        scene.event = replace(scene.event, source=scene.target)
    scene.it = replace(scene.it, area=area, elements=scene.elements or listed("".join(elements)))
    fight.cause = replace(fight.cause, target=scene.target)
    warnings = [Event("attacked", victim, scene.user, scene.target, it=scene.it) for victim in victims]
    for warning in warnings:
        events.tally(fight, warning)
    for warning in warnings:
        events.answer(fight, warning)


def strike(fight, scene, hits, base, elements):
    user, attack = scene.user, scene.attack
    if scene.origin != "minion" and not attack.hits:
        hits += modifiers.total(fight, user, "hits", Event("", source=user, it=scene.it))
    for _ in range(hits):
        victims = [victim for victim in attack.victims if victim.alive]
        if not victims or fight.outcome:
            return
        attack.hits += 1
        it = replace(scene.it, elements=elements, hit=attack.hits)
        forced, weakened = (spends(fight, scene, status, it) for status in ("force", "weakness"))
        damage = base - weakness_penalty(fight, user) if weakened else base
        for victim in victims:
            if not fight.outcome:
                land(fight, scene, victim, damage, replace(it, forced=forced))


def spends(fight, scene, status, it):
    about = Event("", source=scene.user, it=it)
    return scene.origin != "minion" and statuses.spend_one(fight, scene.user, status, about)


def weakness_penalty(fight, unit):
    return max(0, fight.rules.weakness_reduction + modifiers.total(fight, unit, "weakness_effect"))


def land(fight, scene, victim, base, it):
    user, rules = scene.user, fight.rules
    about = Event("", source=user, target=victim, it=it)
    evaded = evasion(fight, scene, about)
    if evaded == 1:
        events.announce(fight, "evade", victim, source=user, it=it)
        return
    damage = base + attacker_bonus(fight, scene, about)
    damage += modifiers.total(fight, victim, "damage_taken", about)
    damage = max(0, damage - modifiers.total(fight, victim, "defense", about))
    terror = 0
    if it.hit == 1 and statuses.is_active(fight, victim, "terror"):
        stacks = victim.statuses["terror"]
        terror = stacks + modifiers.total(fight, victim, "terror_effect")
        statuses.use(fight, victim, "terror", stacks - stacks * rules.terror_kept_percent // 100)
        it = replace(it, terror=True, elements=("wild",))
    if modifiers.total(fight, user, "hit_wild", about):
        it = replace(it, elements=("wild",))
    if rules.terror_before_crit:
        damage, terror = damage + terror, 0
    if critical := criticality(fight, scene, about):
        damage += critical * crit_bonus(fight, scene, damage, about)
    if 2 * critical > 1:
        it = replace(it, crit=True)
        scene.crits[victim] += 1
        scene.first_hit_crit |= it.hit == 1
    harm.suffer(fight, scene, user, victim, nearest((damage + terror) * (1 - evaded)), it)


def evasion(fight, scene, about):
    victim, hit, dodging = about.target, about.it.hit, scene.attack.dodging
    percents = modifiers.chances(fight, victim, "evasion", about)
    if hit == 1:
        dodging[victim] = statuses.spend_one(fight, victim, "dodge")
    if dodging[victim] and hit % fight.rules.dodge_every == 0:
        return 1
    return fight.dice.extent(percents, victim, "evasion")


def attacker_bonus(fight, scene, about):
    user = scene.user
    if scene.origin == "minion":
        return modifiers.total(fight, user, "minion_damage", about)
    stats = ["damage", *(f"{element}_damage" for element in about.it.elements)]
    stats += ["sidekick_damage"] * about.it.sidekick
    power = user.statuses["power"] + user.statuses["temp_power"]
    return power * fight.rules.power_damage + sum(modifiers.total(fight, user, stat, about) for stat in stats)


def criticality(fight, scene, about):
    user = scene.user
    if scene.origin == "minion":
        return 0
    if about.it.forced or (scene.crit_first and about.it.hit == 1):
        return 1
    percents = scene.crit_chances + modifiers.chances(fight, user, "crit_chance", about)
    return fight.dice.extent(percents + [10] * user.statuses["glory"], user, "crit")


def crit_bonus(fight, scene, damage, about):
    percent = fight.rules.crit_percent + 20 * scene.user.statuses["glory"]
    flat = scene.crit_damage + modifiers.total(fight, scene.user, "crit_damage", about)
    return percent_up(damage, percent) + flat


def corrupt_victims(fight, attack):
    for victim in attack.victims:
        if victim.alive and (victim.side == ALLIES or fight.rules.capture_corruption_percent):
            shielded = attack.absorbed[victim] if fight.rules.shielded_damage_corrupts else 0
            statuses.corrupt(fight, victim, attack.hp_lost[victim] + shielded)


def finish(fight, scene):
    """On Attack traits, Sidekicks, then Retaliate."""
    user, attack = scene.user, scene.attack
    for victim in attack.victims:
        if attack.absorbed[victim]:
            events.announce(fight, "shield_absorbed", victim, source=user, amount=attack.absorbed[victim])
    if user.alive and scene.origin not in ("minion", "artifact"):
        user.has_attacked = True
        source = scene.event.source if scene.it.sidekick else user
        for name in ("attack", "action"):
            events.announce(fight, name, user, source=source, it=scene.it)
        for ally in fight.friends(user):
            if ally is not user and ally.statuses["sidekick"] and not scene.it.sidekick:
                events.later(fight, partial(follow_up, fight, ally, scene))
    for victim in attack.victims:
        harm.provoke(fight, victim, user)


def follow_up(fight, ally, leader):
    target = fight.first_foe(ally) if leader.it.area else leader.target
    if ally.alive and target.alive and statuses.spend_one(fight, ally, "sidekick"):
        call = Event("", source=leader.user)
        scene = Scene(ally, "sidekick", target, ally.elements, call, It(sidekick=True))
        effects.run_queued_attack(fight, scene, parse_effects(f"dmg:1:{fight.rules.sidekick_damage}:target"))
