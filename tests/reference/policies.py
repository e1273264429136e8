"""How enemies choose: the stand-in script, and the study's prediction."""

from . import actions, aether, terms
from .model import ENEMIES, Intent, Scene


def announce_intents(fight):
    pool = fight.pools[ENEMIES].copy()
    choose = {"scripted": scripted, "predicted": predicted}[fight.policy]
    for enemy in fight.living(ENEMIES):
        enemy.intents = []
        for _ in range(enemy.turns_left if enemy.stagger != "loses_turn" else 0):
            affordable = [
                skill
                for skill in enemy.skills[1:]
                if aether.payment(pool, skill.action.cost) is not None
                and actions.legal_targets(fight, enemy, skill)
            ]
            affordable.sort(key=lambda skill: -skill.action.price)
            intent = choose(fight, enemy, affordable)
            pool.subtract(aether.payment(pool, intent.skill.action.cost))
            enemy.intents.append(intent)


def scripted(fight, enemy, affordable):
    wanted = [skill for skill in affordable if script_allows(fight, enemy, skill)] or enemy.skills[:1]
    skill = wanted[0] if fight.rules.dearest_action_first else fight.dice.pick(wanted, enemy, "effect")
    return Intent(skill, scripted_target(fight, enemy, skill))


def script_allows(fight, enemy, skill):
    action = skill.action
    lowest = min(ally.hp / ally.max_hp for ally in fight.friends(enemy))
    if action.kind != "attack" and action.ops("heal"):
        return not skill.used and lowest <= 0.5
    if action.kind != "attack" and action.ops("shield"):
        return not skill.used and lowest <= 0.75
    return True


def scripted_target(fight, enemy, skill):
    targets = actions.legal_targets(fight, enemy, skill)
    if skill.action.target == "ally":
        return min(targets, key=lambda ally: ally.hp / ally.max_hp)
    return fight.dice.pick(targets, enemy, "target")


def predicted(fight, enemy, affordable):
    """A kill if there is one; else the lowest effective HP, with a paid attack before the free one."""
    weakest = min(fight.foes(enemy), key=lambda unit: unit.hp + unit.shield)
    attacks = [skill for skill in [*affordable, enemy.skills[0]] if skill.action.kind == "attack"]
    killing = [s for s in attacks if listed_damage(fight, enemy, s, weakest) >= weakest.hp + weakest.shield]
    skill = (killing or attacks or enemy.skills)[0]
    return Intent(skill, weakest if skill.action.target == "enemy" else scripted_target(fight, enemy, skill))


def listed_damage(fight, enemy, skill, target):
    scene = Scene(enemy, "action", target)
    return sum(
        terms.value(fight, scene, op.args[0]) * terms.value(fight, scene, op.args[1])
        for op in skill.action.ops("dmg")
    )
