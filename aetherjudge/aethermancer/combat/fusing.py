"""Turning an expression's terms into `Term` records, with the commonest runs of terms fused into one."""

from dataclasses import dataclass, replace

from aetherjudge.aethermancer.combat.codes import term, who
from aetherjudge.aethermancer.combat.notation import syntax
from aetherjudge.aethermancer.combat.scratch import CallFrame, Event
from aetherjudge.jit.records import offset_of

_EVENT = offset_of(CallFrame, "event")
NAMED = {
    who.SELF: offset_of(CallFrame, "user"),
    who.EACH: offset_of(CallFrame, "each"),
    who.TARGET: _EVENT + offset_of(Event, "target"),
    who.ACTOR: _EVENT + offset_of(Event, "actor"),
    who.MINION: _EVENT + offset_of(Event, "actor"),
    who.SOURCE: _EVENT + offset_of(Event, "source"),
}
"""For each group that is one unit, the byte of a call frame that holds its slot."""

_FAR = (1 << 31) - 1


@dataclass(frozen=True)
class FusedTerm:
    """`setup.Term`, field for field."""

    code: int
    group: int
    named: int
    is_test: bool = False
    argument: int | syntax.Tally = 0
    least: int = 0
    most: int = 0


def fused(terms: syntax.Expression) -> list[FusedTerm]:
    """Most filters come out as a single term, which is read with no stack."""
    done: list[FusedTerm] = []
    for item in terms:
        code, argument = item.code, item.argument
        if item.code < term.FIRST_OPERATOR:
            has_group = code in (term.FIELD, term.TALLY, term.UNIT)
            done.append(FusedTerm(code, item.group, NAMED.get(item.group, 0) * has_group, argument=argument))
        elif item.group == term.WITH_CONSTANT and _is_variable(done[-1]) and (span := _span(item)):
            done[-1] = replace(done[-1], is_test=True, least=span[0], most=span[1])
        elif (
            item.group != term.WITH_CONSTANT and code in (term.EQUAL, term.UNEQUAL) and _are_named(done[-2:])
        ):
            left, right = done[-2:]
            # "Unequal" is the test that "equal" is 0.
            done[-2:] = [FusedTerm(term.SAME_UNIT, 0, left.named, code == term.UNEQUAL, right.named)]
        else:
            done.append(FusedTerm(code, item.group, 0, argument=argument))
    return done


def _is_variable(item: FusedTerm) -> bool:
    return item.code < term.FIRST_OPERATOR and not item.is_test


def _are_named(items: list[FusedTerm]) -> bool:
    return all(item.code == term.UNIT and item.named and not item.is_test for item in items)


def _span(operator: syntax.Term) -> tuple[int, int] | None:
    """The values that pass a comparison with a constant, if they are one range."""
    bound = operator.argument
    if not isinstance(bound, int) or abs(bound) >= _FAR:
        return None
    return {
        term.LESS: (-_FAR, bound - 1),
        term.AT_MOST: (-_FAR, bound),
        term.MORE: (bound + 1, _FAR),
        term.AT_LEAST: (bound, _FAR),
        term.EQUAL: (bound, bound),
    }.get(operator.code)
