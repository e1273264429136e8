"""The order of play: side by side, or by Speed."""

from contextlib import suppress

from . import actions, aether, events, minions, modifiers, poise, policies, statuses
from .model import ALLIES, ENEMIES, TIMEOUT, CombatOver
from .tables import ORDINARY

SPEED_BY_TYPE = {"dodge": 3, "critical": 2, "sidekick": 1, "shield": -1, "age": -2, "tank": -3}


def begin(fight):
    with suppress(CombatOver):
        for unit in fight.everyone(ALLIES):
            unit.max_hp += modifiers.total(fight, unit, "health")
            unit.hp = max(1, unit.max_hp - unit.corruption)
        for unit in fight.everyone(ALLIES):
            events.announce(fight, "combat_start", unit)
        events.drain(fight)
        open_round(fight)
        if fight.rules.initiative:
            next_by_speed(fight)
        else:
            open_turn(fight, fight.living(ALLIES))


def play(fight, move):
    """Makes the player's move, and plays on until their next."""
    slot, place, target_slot = move
    unit, target = fight.units[slot], fight.units.get(target_slot)
    with suppress(CombatOver):
        if unit.is_monster:
            actions.use_action(fight, unit, unit.skills[place], target)
        else:
            unit.turns_left = 0
            actions.use_artifact(fight, unit.skills[place], target)
        if fight.rules.initiative:
            if not unit.turns_left:
                close_turn(fight, [unit])
                next_by_speed(fight)
        else:
            while not any(ally.turns_left for ally in fight.monsters(ALLIES)):
                close_turn(fight, fight.living(ALLIES))
                enemy_turn(fight, fight.living(ENEMIES))
                next_round(fight)
                open_turn(fight, fight.living(ALLIES))


def speed(unit):
    if not unit.is_monster:
        return 0
    full = 10 + sum(SPEED_BY_TYPE.get(type_, 0) for type_ in unit.types)
    return full if unit.stagger == "none" else full // 2


def next_by_speed(fight):
    while True:
        waiting = [unit for unit in fight.units.values() if unit.alive and unit.turns_left]
        if not waiting:
            next_round(fight)
            continue
        unit = max(waiting, key=speed)
        fight.initiative.append(unit)
        if unit.side == ENEMIES:
            enemy_turn(fight, [unit])
            continue
        open_turn(fight, [unit])
        if actions.legal_moves(fight):
            return
        unit.turns_left = 0
        close_turn(fight, [unit])


def next_round(fight):
    if fight.round >= fight.rules.round_cap:
        fight.outcome = TIMEOUT
        raise CombatOver
    for unit in fight.everyone(ALLIES):
        statuses.count_down(unit)
    events.close_period(fight, "round")
    fight.round += 1
    open_round(fight)


def open_round(fight):
    fight.artifact_used = False
    fight.initiative.clear()
    if any(trait.name == "Tides of the Void" for unit in fight.units.values() for trait in unit.traits):
        fight.tide = fight.dice.pick(ORDINARY, fight.aethermancer, "effect")
    for unit in fight.units.values():
        if unit.alive or not unit.is_monster:
            unit.turns_left, unit.reactivated = 1 + unit.champion, False
            for skill in unit.skills:
                skill.used_this_round = False
            fight.pending_income += [(unit, kind) for kind in aether.income(fight, unit)]
    policies.announce_intents(fight)


def open_turn(fight, units):
    events.close_period(fight, "turn")
    for unit in units:
        unit.retaliations.clear()
        if fight.round > 1 and fight.rules.shields_expire:
            unit.shield = min(unit.shield, modifiers.total(fight, unit, "shield_kept"))
    for unit, kind in list(fight.pending_income):
        if unit.side == units[0].side:
            fight.pending_income.remove((unit, kind))
            for name in ("pool_rise", "aether_made"):
                events.announce(fight, name, unit, **aether.about(kind, 1))
    events.drain(fight)
    for unit in units:
        if any(trait.aging for trait in unit.traits):
            statuses.apply(fight, unit, unit, "age", fight.rules.aging_rate)
    events.drain(fight)
    for status in ("regeneration", "poison", "bleed"):
        for unit in units:
            if statuses.is_active(fight, unit, status):
                statuses.tick(fight, unit, status)
        events.drain(fight)
    for unit in units:
        events.announce(fight, "turn_start", unit)
    events.drain(fight)


def close_turn(fight, units):
    for unit in units if not fight.rules.minions_act_after_host else ():
        for minion in list(unit.minions):
            minions.act(fight, minion, None)
    for unit in units:
        events.announce(fight, "turn_end", unit)
    events.drain(fight)
    for unit in units:
        if unit.has_attacked:
            unit.statuses["temp_power"], unit.has_attacked = 0, False


def enemy_turn(fight, enemies):
    open_turn(fight, enemies)
    for enemy in enemies:
        if enemy.stagger == "loses_turn":
            enemy.stagger = "recovering"
        else:
            while enemy.intents:
                carry_out(fight, enemy, enemy.intents.pop(0))
            if enemy.alive:
                poise.reset_if_due(fight, enemy)
        enemy.turns_left = 0
    close_turn(fight, enemies)


def carry_out(fight, enemy, intent):
    skill, target = intent.skill, intent.target
    if (
        intent.purged
        or not actions.is_ready(fight, enemy, skill)
        or not actions.legal_targets(fight, enemy, skill)
    ):
        skill = enemy.skills[0]
    targets = actions.legal_targets(fight, enemy, skill)
    if target not in targets:
        target = fight.dice.pick(targets, enemy, "target")
    actions.use_action(fight, enemy, skill, target)
