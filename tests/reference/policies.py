"""How enemies choose: the stand-in script, and the study's prediction."""

import re
from fractions import Fraction

from . import actions, aether
from .model import ALLIES, ENEMIES, Intent
from .notation import first_op

NEED = {"heal": Fraction(1, 2), "shield": Fraction(3, 4)}
"""The share of HP at which a script heals, or shields."""


def announce_intents(fight):
    pool = fight.pools[ENEMIES].copy()
    plan = Script(fight) if fight.policy == "scripted" else Prediction(fight)
    for enemy in fight.living(ENEMIES):
        enemy.intents = []
        turns = enemy.turns_left
        while turns:
            intent = plan.choose(enemy, [s for s in enemy.skills[1:] if is_open(fight, enemy, s, pool)])
            if enemy.stagger != "loses_turn":
                pool.subtract(aether.payment(pool, intent.skill.action.cost))
            enemy.intents.append(intent)
            turns -= not intent.skill.action.free


def is_open(fight, enemy, skill, pool):
    announced = [intent.skill for intent in enemy.intents]
    if skill.action.free:
        free = [other for other in announced if other.action.free]
        if skill in free or (free and (announced[-1] in free or fight.rules.one_free_action_per_monster)):
            return False
    return aether.payment(pool, skill.action.cost) is not None and actions.legal_targets(fight, enemy, skill)


def share_of_hp(unit):
    return Fraction(unit.hp, unit.max_hp)


def aim(fight, enemy, skill):
    targets = actions.legal_targets(fight, enemy, skill)
    if skill.action.target == "ally":
        return min(targets, key=share_of_hp)
    if fight.policy == "predicted" and skill.action.target == "enemy":
        return min(targets, key=lambda unit: unit.hp + unit.shield)
    return fight.dice.pick(targets, enemy, "target")


def constant_part(text):
    return int(re.match(r"\d*", text)[0] or 1)


class Script:
    def __init__(self, fight):
        self.fight = fight

    def choose(self, enemy, skills):
        fight = self.fight
        wanted = [skill for skill in skills if self.allows(enemy, skill)] or enemy.skills[:1]
        if fight.rules.dearest_action_first:
            skill = max(wanted, key=lambda skill: skill.action.price)
        else:
            skill = fight.dice.pick(wanted, enemy, "effect")
        return Intent(skill, aim(fight, enemy, skill))

    def allows(self, enemy, skill):
        action = skill.action
        care = [
            op.name
            for step in action.steps
            if step.guard != "retaliate"
            for op in step.ops
            if op.name in NEED
        ]
        if action.kind == "attack" or not care:
            return True
        if skill.used or any(intent.skill is skill for intent in enemy.intents):
            return False
        return any(share_of_hp(ally) <= NEED[care[0]] for ally in self.fight.friends(enemy))


class Prediction:
    def __init__(self, fight):
        self.fight = fight
        self.left = {ally: ally.hp + ally.shield for ally in fight.living(ALLIES)}

    def choose(self, enemy, skills):
        ledger = [ally for ally, left in self.left.items() if left > 0]
        weakest = min(ledger, key=self.left.get, default=self.fight.first_foe(enemy))
        basic = enemy.skills[0]
        paid = [skill for skill in skills if skill.action.kind == "attack" and not skill.action.free]
        killing = [skill for skill in paid if self.forecast(enemy, skill) >= self.left[weakest]]
        if not killing and self.forecast(enemy, basic) >= self.left[weakest]:
            killing = [basic]
        if enemy.champion:
            skill = max(killing or paid or [basic], key=lambda s: (s.action.price, self.forecast(enemy, s)))
        else:
            skill = max(killing or paid or [basic], key=lambda s: self.forecast(enemy, s))
        if skill.action.target == "ally":
            return Intent(skill, aim(self.fight, enemy, skill))
        area = skill.action.target == "all_enemies"
        if enemy.stagger != "loses_turn":
            for ally in self.left if area else [weakest]:
                self.left[ally] -= self.forecast(enemy, skill)
        return Intent(skill, None if area else weakest)

    def forecast(self, enemy, skill):
        strike = first_op(skill.action.steps, "dmg")
        if strike is None:
            return 0
        hits, damage = (constant_part(text) for text in strike.args[:2])
        rules, stacks = self.fight.rules, enemy.statuses
        damage += (stacks["power"] + stacks["temp_power"]) * rules.power_damage
        return sum(
            max(0, damage - rules.weakness_reduction * (hit < stacks["weakness"])) for hit in range(hits)
        )
