"""What can be settled about an expression before any combat is played."""

from aetherjudge.aethermancer.combat.codes import flag, term
from aetherjudge.aethermancer.combat.notation.syntax import Expression, Term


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
