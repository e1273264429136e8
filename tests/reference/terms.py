"""What the notation's expressions and recipients mean in a scene."""

import ast
import operator
import re
from functools import cache

from . import modifiers
from .dice import odds
from .model import Event, It, Minion
from .tables import BUFFS, DEBUFFS, KINDS, event_names

OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip


@cache
def tree(text):
    return ast.parse(text, mode="eval").body


def value(fight, scene, text):
    return evaluate(fight, scene, tree(text))


def value_for(fight, scene, text, each):
    before, scene.each = scene.each, each
    result = value(fight, scene, text)
    scene.each = before
    return result


def evaluate(fight, scene, node):
    match node:
        case ast.Constant(number):
            return number
        case ast.UnaryOp(ast.USub(), operand):
            return -evaluate(fight, scene, operand)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return int(OPERATORS[type(op)](evaluate(fight, scene, left), evaluate(fight, scene, right)))
        case ast.Call(ast.Name("min"), args):
            return min(evaluate(fight, scene, arg) for arg in args)
        case ast.Name("taken"):
            return scene.taken
        case ast.Name("amount"):
            return scene.event.amount
        case ast.Name(name):
            return named(fight, scene, name)
        case ast.Attribute(ast.Name("it"), flag):
            return int(flag_of(fight, scene, flag))
        case ast.Attribute(ast.Name("pool"), kind):
            pool = fight.pools[scene.user.side]
            return pool.total() if kind == "total" else pool[scene.same if kind == "same" else kind]
        case ast.Attribute(ast.Name(who), field):
            return sum(field_of(fight, scene, member, field) for member in members(fight, scene, who))
        case ast.Attribute(ast.Attribute(ast.Name(who), event), period):
            return sum(
                fight.sums[period][m, name] for m in members(fight, scene, who) for name in event_names(event)
            )
    raise ValueError(f"unknown expression {ast.unparse(node)}")


def flag_of(fight, scene, flag):
    event = scene.event
    if flag in KINDS:
        return flag in event.it.elements
    if flag == "tide":
        return fight.tide in event.it.elements
    if flag == "ours":
        return event.source is not None and event.source.side == scene.user.side
    return getattr(event.it, flag)


def field_of(fight, scene, unit, field):
    if field in BUFFS or field in DEBUFFS:
        return unit.statuses[field]
    match field:
        case "missing_hp":
            return unit.max_hp - unit.hp
        case "regeneration_used":
            return fight.sums["combat"][unit, field]
        case "minions":
            return len(unit.minions)
        case "essence" if not isinstance(unit, Minion):
            return sum(minion.essence for minion in unit.minions)
        case "crit_chance":
            return odds(modifiers.chances(fight, unit, field, Event("", it=It(hit=1)))) // 100
    return getattr(unit, field)


def named(fight, scene, name):
    """The one monster, or minion, that a name stands for; dead or alive, or None."""
    user, target = scene.user, scene.target
    match name:
        case "self" | "host" | "holder":
            return user
        case "target" | "each" | "struck":
            return getattr(scene, name)
        case "actor" | "source" | "minion":
            return getattr(scene.event, name)
        case "attacker":
            return scene.event.source
        case "foe":
            return target if target in fight.foes(user) else fight.first_foe(user)
        case "friend":
            return target if target in fight.friends(user) else user
        case "lowest_ally":
            return min(fight.friends(user), key=lambda unit: unit.hp, default=None)
        case "lowest_fresh_enemy":
            fresh = [unit for unit in fight.foes(user) if unit not in scene.already_hit]
            return min(fresh, key=lambda unit: unit.hp, default=None)
    raise ValueError(f"unknown recipient {name}")


def members(fight, scene, who):
    """Whom `who` names. Groups hold only the living; a single name may be of the dead."""
    user = scene.user
    who = {"random_ally": "random(allies)", "random_enemy": "random(enemies)"}.get(who, who)
    if call := re.fullmatch(r"least\((.+),([^,]+)\)", who):
        group = members(fight, scene, call[1])
        return sorted(group, key=lambda unit: value_for(fight, scene, call[2], unit))[:1]
    if call := re.fullmatch(r"random\((.+)\)", who):
        group = members(fight, scene, call[1])
        return [fight.dice.pick(group, user, "target")] if group else []
    if call := re.fullmatch(r"(\w+)\[(.+)\]", who):
        return [unit for unit in members(fight, scene, call[1]) if value_for(fight, scene, call[2], unit)]
    match who:
        case "allies":
            return fight.friends(user)
        case "enemies":
            return fight.foes(user)
        case "all":
            return fight.everyone()
    unit = named(fight, scene, who)
    return [unit] if unit else []


def recipients(fight, scene, who):
    return [unit for unit in members(fight, scene, who) if unit.alive]
