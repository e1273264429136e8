"""The order of play: side by side, or by Speed."""

from contextlib import contextmanager

from . import actions, aether, events, minions, modifiers, poise, policies, statuses
from .model import ALLIES, ENEMIES, TIMEOUT, VICTORY, CombatOver, Intent
from .tables import ORDINARY

SPEED_BY_TYPE = {"dodge": 3, "critical": 2, "sidekick": 1, "shield": -1, "age": -2, "tank": -3}


@contextmanager
def until_decided(fight):
    try:
        yield
    except CombatOver:
        for ally in fight.living(ALLIES) if fight.outcome == VICTORY else ():
            ally.corruption = max(0, ally.corruption - modifiers.total(fight, ally, "corruption_cleanse"))


def begin(fight):
    with until_decided(fight):
        for unit in fight.everyone():
            unit.max_hp += modifiers.total(fight, unit, "health")
            unit.hp = max(1, unit.max_hp - unit.corruption)
        for unit in fight.everyone():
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
    with until_decided(fight):
        if unit.is_monster:
            actions.use_action(fight, unit, unit.skills[place], target)
        else:
            actions.use_artifact(fight, unit.skills[place], target)
        if fight.rules.initiative:
            if not actions.movers(fight):
                close_turn(fight, fight.initiative[-1:])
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
        waiting = [unit for unit in fight.units.values() if unit.alive and unit not in fight.initiative]
        if not waiting:
            next_round(fight)
            continue
        unit = max(waiting, key=speed)
        fight.initiative.append(unit)
        if unit.side == ENEMIES:
            enemy_turn(fight, [unit])
            continue
        open_turn(fight, [unit])
        if actions.movers(fight):
            return
        close_turn(fight, [unit])


def next_round(fight):
    if fight.round >= fight.rules.round_cap:
        fight.outcome = TIMEOUT
        raise CombatOver
    for unit in fight.everyone():
        statuses.count_down(unit)
    fight.round += 1
    open_round(fight)


def open_round(fight):
    for period in ("turn", "round"):
        events.close_period(fight, period)
    fight.dice.open_round(fight.round)
    fight.artifact_used = False
    fight.initiative.clear()
    if any(trait.name == "Tides of the Void" for unit in fight.units.values() for trait in unit.traits):
        fight.tide = fight.dice.pick(ORDINARY, fight.aethermancer, "effect")
    if not fight.rules.initiative:
        expire(fight, fight.living(ALLIES))
    for unit in fight.units.values():
        unit.reactivated = False
        for skill in unit.skills:
            skill.used_this_round = False
        if unit.alive or not unit.is_monster:
            unit.turns_left = unit.is_monster + unit.champion
            aether.income(fight, unit)
    events.drain(fight)
    policies.announce_intents(fight)


def expire(fight, units):
    for unit in units:
        unit.retaliations.clear()
        if fight.round > 1 and fight.rules.shields_expire:
            unit.shield = min(unit.shield, modifiers.total(fight, unit, "shield_kept"))


def open_turn(fight, units):
    for unit in fight.units.values():
        unit.has_attacked = False
    if fight.rules.initiative or units[0].side == ENEMIES:
        events.close_period(fight, "turn")
        expire(fight, units)
    for unit in units:
        if any(trait.aging for trait in unit.traits):
            statuses.apply(fight, unit, unit, "age", fight.rules.aging_rate)
    events.drain(fight)
    for status in ("regeneration", "poison", "bleed"):
        for unit in units:
            statuses.tick_if_active(fight, unit, status)
        events.drain(fight)
    for unit in units:
        statuses.shield(fight, unit, unit, modifiers.total(fight, unit, "shield_generator"))
        events.announce(fight, "turn_start", unit)
    events.drain(fight)


def close_turn(fight, units):
    events.close_period(fight, "action")
    if not fight.rules.minions_act_after_host:
        for unit in units:
            minions.all_act(fight, list(unit.minions), None)
    for unit in units:
        events.announce(fight, "turn_end", unit)
    events.drain(fight)
    for unit in fight.units.values():
        if unit.has_attacked and unit in fight.living(units[0].side):
            unit.statuses["temp_power"] = 0


def enemy_turn(fight, enemies):
    open_turn(fight, enemies)
    while enemy := next((unit for unit in enemies if unit.turns_left), None):
        if enemy.stagger == "loses_turn":
            enemy.stagger = "recovering"
        else:
            while enemy.turns_left and enemy.stagger != "loses_turn":
                # A reactivated enemy has announced nothing for its extra turn.
                intent = enemy.intents.pop(0) if enemy.intents else Intent(enemy.skills[0], None)
                carry_out(fight, enemy, intent)
            if enemy.alive:
                poise.reset_if_due(fight, enemy)
        enemy.turns_left = 0
        enemy.intents.clear()
    close_turn(fight, enemies)


def carry_out(fight, enemy, intent):
    skill, target = intent.skill, intent.target
    playable = actions.is_ready(fight, enemy, skill) and actions.legal_targets(fight, enemy, skill)
    if intent.purged or not playable:
        if skill.action.free:
            return
        skill = enemy.skills[0]
    if target not in actions.legal_targets(fight, enemy, skill):
        target = policies.aim(fight, enemy, skill)
    actions.use_action(fight, enemy, skill, target)
