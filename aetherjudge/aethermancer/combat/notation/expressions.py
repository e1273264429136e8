"""Parsing expressions and recipients. Both are a subset of Python's syntax, so Python parses them."""

import ast
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from aetherjudge.aethermancer.combat.codes import aether, event, flag, status, term, who
from aetherjudge.aethermancer.combat.notation.syntax import (
    ONE,
    ZERO,
    Context,
    Expression,
    NotationError,
    Selector,
    Tally,
    Term,
    constant,
)
from aetherjudge.aethermancer.combat.scratch import MAX_DEPTH
from aetherjudge.aethermancer.combat.state import CEILING
from aetherjudge.io.errors import unknown

T = TypeVar("T")

PERIODS = ("action", "turn", "round", "combat")
_LONGEST = 300
_OPERATORS: dict[type, int] = {
    ast.Add: term.ADD, ast.Sub: term.SUBTRACT, ast.Mult: term.MULTIPLY, ast.FloorDiv: term.DIVIDE,
    ast.Mod: term.MODULO, ast.Lt: term.LESS, ast.LtE: term.AT_MOST, ast.Gt: term.MORE,
    ast.GtE: term.AT_LEAST, ast.Eq: term.EQUAL, ast.NotEq: term.UNEQUAL,
}  # fmt: skip
_GROUPS = who.CODES | {"holder": who.SELF, "host": who.SELF, "attacker": who.TARGET}
_BY_HP = (Term(term.FIELD, who.EACH, term.HP),)
_SHORTHANDS = {
    "random_ally": Selector(who.ALLIES, who.RANDOM),
    "random_enemy": Selector(who.ENEMIES, who.RANDOM),
    "lowest_ally": Selector(who.ALLIES, who.LEAST, key=_BY_HP),
    "lowest_fresh_enemy": Selector(who.ENEMIES, who.LEAST_FRESH, key=_BY_HP),
}
_IT = {name: Term(term.FLAG, argument=bit) for name, bit in flag.CODES.items()} | {
    "hit": Term(term.HIT),
    "tide": Term(term.TIDE),
    "ours": Term(term.OURS),
}
_STATUS_GROUPS = {name: [code] for name, code in status.CODES.items()} | {
    "buff": list(range(status.FIRST_DEBUFF)),
    "debuff": list(range(status.FIRST_DEBUFF, status.COUNT)),
}
EVENTS = {name: (code,) for name, code in event.CODES.items()} | {
    name + suffix: tuple(base + code for code in codes)
    for name, codes in _STATUS_GROUPS.items()
    for suffix, base in (("", event.GAINED), ("_used", event.USED), ("_tick", event.TICK))
}


def look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise NotationError(unknown(kind, name, table))
    return table[name]


def parse_period(name: str, *others: str) -> str:
    return look_up("period", name, {period: period for period in PERIODS + others})


def parse_expression(text: str, context: Context) -> Expression:
    return _checked(_terms(_tree(text), context))


def parse_selector(text: str, context: Context) -> Selector:
    return _selector(_tree(text), context)


def _tree(text: str) -> ast.expr:
    if len(text) > _LONGEST:
        raise NotationError(f"an expression is over {_LONGEST} characters long; shorten it")
    try:
        # Python would print its own warning about text such as `1or`.
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise NotationError(f"{text!r} is not an expression; check its operators and brackets") from error


def _checked(terms: Expression) -> Expression:
    depth = 0
    for item in terms:
        depth += -1 if item.code >= term.FIRST_OPERATOR else 1
        if depth > MAX_DEPTH:
            raise NotationError(f"an expression nests over {MAX_DEPTH} deep; simplify it")
    return terms


def _group(name: str, context: Context) -> int:
    group = (
        who.MINION if name == "self" and context.place == "minion" else look_up("recipient", name, _GROUPS)
    )
    if group == who.STRUCK and not context.struck:
        raise NotationError("`struck` has a meaning only after a crit; name another recipient")
    if group == who.MINION and not context.minion:
        raise NotationError("`minion` has a meaning only in a minion's event; name another recipient")
    if name == "attacker" and not context.retaliating:
        raise NotationError("`attacker` has a meaning only in a Retaliate; use `source` or `target`")
    if group == who.ACTOR and context.place != "trigger":
        raise NotationError("`actor` has a meaning only in a trigger; use `self` or `each`")
    return group


def _selector(node: ast.expr, context: Context) -> Selector:
    match node:
        case ast.Name(name):
            return _SHORTHANDS.get(name) or Selector(_group(name, context))
        case ast.Subscript(ast.Name(name), passes):
            return Selector(_group(name, context), passes=_checked(_terms(passes, context)))
        case ast.Call(ast.Name("least"), [members, key], []):
            return replace(_selector(members, context), pick=who.LEAST, key=_checked(_terms(key, context)))
        case ast.Call(ast.Name("random"), [members], []):
            return replace(_selector(members, context), pick=who.RANDOM)
    raise NotationError(f"{ast.unparse(node)!r} names no recipient; write one such as `target` or `allies`")


def _terms(node: ast.expr, context: Context) -> Expression:
    match node:
        case ast.Constant(int(value)):
            if value > CEILING:
                raise NotationError(f"{value} is too large; the most is {CEILING}")
            return constant(int(value))
        case ast.UnaryOp(ast.USub(), operand):
            return (*ZERO, *_terms(operand, context), Term(term.SUBTRACT))
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]) if (
            type(operator) in _OPERATORS
        ):
            code, second = _OPERATORS[type(operator)], _terms(right, context)
            if second == ZERO and code in (term.DIVIDE, term.MODULO):
                raise NotationError(f"{ast.unparse(node)!r} divides by zero; correct the divisor")
            return (*_terms(left, context), *second, Term(code))
        case ast.Call(ast.Name("min" | "max" as name), [left, right], []):
            return (
                *_terms(left, context),
                *_terms(right, context),
                Term(term.MIN if name == "min" else term.MAX),
            )
        case ast.Name("taken"):
            return (Term(term.TAKEN),)
        case ast.Name("amount"):
            return (Term(term.AMOUNT),)
        case ast.Name(name):
            look_up("variable", name, {"taken": ONE, "amount": ONE} | dict.fromkeys(_GROUPS, ONE))
            return (Term(term.UNIT, _group(name, context)),)
        case ast.Attribute(ast.Name(owner), field):
            return (_field(owner, field, context),)
        case ast.Attribute(ast.Attribute(ast.Name(owner), name), period):
            group, period = _group(owner, context), parse_period(period, "last_round")
            head, *rest = (
                Term(term.TALLY, group, Tally(code, period)) for code in look_up("event", name, EVENTS)
            )
            return (head, *(item for tally in rest for item in (tally, Term(term.ADD))))
    raise NotationError(
        f"{ast.unparse(node)!r} is not allowed; use whole numbers, + - * // %, comparisons, min"
    )


def _field(owner: str, field: str, context: Context) -> Term:
    if owner == "it":
        return look_up("flag", field, _IT)
    if owner == "pool":
        kinds = (
            aether.CODES | {"total": aether.ANY} | ({"same": aether.SAME} if context.same == "aether" else {})
        )
        return Term(term.POOL, argument=look_up("kind of Aether", field, kinds))
    group = _group(owner, context)
    if group == who.MINION:
        return look_up("field of a minion", field, {"essence": Term(term.MINION_ESSENCE)})
    if field == "regeneration_used":
        return Term(term.TALLY, group, Tally(event.USED + status.REGENERATION, "combat"))
    if field == "crit_chance":
        if not context.crit_chance or group != who.EACH:
            raise NotationError(
                "`crit_chance` can be read only as `each.crit_chance`, in an evasion modifier"
            )
        return Term(term.CRIT_CHANCE)
    return Term(term.FIELD, group, look_up("field", field, term.FIELDS))


def simplified(terms: Expression) -> Expression:
    """Each operator takes in a constant that stands to its right, which halves the terms of most filters."""
    shorter: list[Term] = []
    for item in terms:
        if item.code >= term.FIRST_OPERATOR and shorter[-1].code == term.CONSTANT:
            shorter[-1] = Term(item.code, term.WITH_CONSTANT, shorter[-1].argument)
        else:
            shorter.append(item)
    return tuple(shorter)


def flags_needed(terms: Expression) -> int:
    """The expression is 0 for an event that has none of these flags. `flag.ANY` promises nothing."""
    stack: list[int] = []
    for item in terms:
        if item.code < term.FIRST_OPERATOR:
            stack.append(
                item.argument if item.code == term.FLAG and isinstance(item.argument, int) else flag.ANY
            )
            continue
        right, left = stack.pop(), stack.pop()
        if item.code == term.MULTIPLY:
            stack.append(right if left & flag.ANY else left)
        else:
            stack.append(left | right if item.code == term.ADD else flag.ANY)
    return stack[0]
