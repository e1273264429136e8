"""An attack, hit by hit, and what follows it."""

from dataclasses import replace

from . import effects, events, harm, modifiers, statuses
from .model import ALLIES, Attack, Event, Scene
from .notation import parse_effects


def percent_up(amount, percent):
    return (amount * percent + 99) // 100


def redirected(fight, target):
    """Who takes a single-target attack aimed at the target."""
    for guard in fight.friends(target):
        if guard is not target and statuses.is_active(fight, guard, "redirect"):
            statuses.use(fight, guard, "redirect", 1)
            return guard
    return target


def begin(fight, scene, victims):
    scene.attack = Attack()
    for victim in victims:
        events.announce(fight, "attacked", victim, source=scene.user, it=scene.it)
    events.drain(fight)
    for victim in victims:
        scene.attack.dodging[victim] = statuses.is_active(fight, victim, "dodge")
        if scene.attack.dodging[victim]:
            statuses.use(fight, victim, "dodge", 1)


def strike(fight, scene, victims, hits, base, elements):
    user = scene.user
    if scene.attack is None:
        begin(fight, scene, victims)
        if scene.origin != "minion":
            hits += modifiers.total(fight, user, "hits", Event("", source=user, it=scene.it))
    for _ in range(hits):
        victims = [victim for victim in victims if victim.alive]
        if not victims or not user.alive:
            return
        it = replace(scene.it, elements=elements, hit=scene.attack.hits[victims[0]] + 1)
        forced = weakened = False
        if scene.origin != "minion":
            about = Event("", source=user, it=it)
            forced = statuses.is_active(fight, user, "force", about) and statuses.use(fight, user, "force", 1)
            weakened = statuses.is_active(fight, user, "weakness") and statuses.use(
                fight, user, "weakness", 1
            )
        for victim in victims:
            scene.attack.hits[victim] += 1
            land(fight, scene, victim, base, replace(it, forced=bool(forced)), weakened)


def land(fight, scene, victim, base, it, weakened):
    user, rules = scene.user, fight.rules
    about = Event("", source=user, target=victim, it=it)
    dodged = scene.attack.dodging.get(victim) and it.hit % rules.dodge_every == 0
    if dodged or fight.dice.succeeds(modifiers.chances(fight, victim, "evasion", about), victim, "evasion"):
        events.announce(fight, "evade", victim, source=user, it=it)
        return
    damage = base + attacker_bonus(fight, scene, about)
    if weakened:
        damage -= rules.weakness_reduction + modifiers.total(fight, user, "weakness_effect")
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
    if is_critical(fight, scene, about):
        it = replace(it, crit=True)
        damage += crit_bonus(fight, scene, damage, about)
        scene.crits.append(victim)
        scene.first_hit_crit |= it.hit == 1
        events.announce(fight, "crit", user, source=user, target=victim, it=it)
    scene.already_hit.append(victim)
    harm.suffer(fight, scene, user, victim, damage + terror, it)


def attacker_bonus(fight, scene, about):
    user = scene.user
    if scene.origin == "minion":
        return modifiers.total(fight, user, "minion_damage", about)
    stats = ["damage", *(f"{element}_damage" for element in about.it.elements)]
    stats += ["sidekick_damage"] * about.it.sidekick
    power = user.statuses["power"] + user.statuses["temp_power"]
    return power * fight.rules.power_damage + sum(modifiers.total(fight, user, stat, about) for stat in stats)


def is_critical(fight, scene, about):
    user = scene.user
    if scene.origin == "minion":
        return False
    if about.it.forced or (scene.crit_first and about.it.hit == 1):
        return True
    percents = scene.crit_chances + modifiers.chances(fight, user, "crit_chance", about)
    return fight.dice.succeeds(percents + [10] * user.statuses["glory"], user, "crit")


def crit_bonus(fight, scene, damage, about):
    percent = fight.rules.crit_percent + 20 * scene.user.statuses["glory"]
    flat = scene.crit_damage + modifiers.total(fight, scene.user, "crit_damage", about)
    return percent_up(damage, percent) + flat


def finish(fight, scene):
    """Corruption, On Attack traits, Sidekicks, then Retaliate."""
    user, attack, rules = scene.user, scene.attack, fight.rules
    victims = list(attack.dodging)
    for victim in victims:
        if victim.side == ALLIES or rules.capture_corruption_percent:
            shielded = attack.absorbed[victim] if rules.shielded_damage_corrupts else 0
            statuses.corrupt(fight, victim, attack.hp_lost[victim] + shielded)
        if attack.absorbed[victim]:
            events.announce(fight, "shield_absorbed", victim, source=user, amount=attack.absorbed[victim])
    target = fight.first_foe(user) if scene.it.area else victims[0]
    if scene.origin == "minion":
        events.announce(fight, "minion_attack", user, target=target, minion=scene.minion)
    elif user.is_monster:
        user.has_attacked = True
        source = scene.event.source if scene.it.sidekick else user
        events.announce(fight, "attack", user, source=source, target=target, it=scene.it)
        if scene.origin != "action":
            events.announce(fight, "action", user, source=source, target=target, it=scene.it)
        if not scene.it.sidekick:
            for ally in fight.friends(user):
                if ally is not user:
                    events.later(fight, lambda ally=ally: follow_up(fight, ally, scene, target))
    for victim in victims:
        harm.provoke(fight, scene, victim, user)


def follow_up(fight, ally, leader, target):
    if leader.it.area:
        target = fight.first_foe(ally)
    if ally.alive and target.alive and statuses.is_active(fight, ally, "sidekick"):
        statuses.use(fight, ally, "sidekick", 1)
        event = Event("", source=leader.user)
        scene = Scene(ally, "sidekick", target, ally.elements, event, retaliatory=leader.retaliatory)
        scene.it = replace(scene.it, sidekick=True, elements=ally.elements)
        effects.run(fight, scene, parse_effects(f"dmg:1:{fight.rules.sidekick_damage}:target"))
