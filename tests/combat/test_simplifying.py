import operator

import pytest

from aetherjudge.aethermancer.combat.codes import flag, term
from aetherjudge.aethermancer.combat.fusing import fused
from aetherjudge.aethermancer.combat.notation.expressions import flags_needed, parse_expression, simplified
from aetherjudge.aethermancer.combat.notation.syntax import Context, Term


def parsed(text):
    return parse_expression(text, Context("trigger"))


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("it.fire", flag.FIRE),
        ("it.fire + it.wild", flag.FIRE | flag.WILD),
        ("it.ours * (it.fire + it.wild)", flag.FIRE | flag.WILD),
        ("it.crit * (self.hp > 3)", flag.CRIT),
    ],
)
def test_a_filter_that_needs_a_flag_says_which(text, needed):
    assert flags_needed(parsed(text)) == needed


@pytest.mark.parametrize("text", ["1", "it.fire == 0", "1 - it.fire", "it.fire + it.ours", "it.fire + 1"])
def test_a_filter_that_can_pass_with_no_flag_hears_every_event(text):
    assert flags_needed(parsed(text)) & flag.ANY


def test_only_a_constant_on_the_right_joins_its_operator():
    assert simplified(parsed("amount - 2")) == (Term(term.AMOUNT), Term(term.SUBTRACT, term.WITH_CONSTANT, 2))
    assert simplified(parsed("2 - amount")) == parsed("2 - amount")


@pytest.mark.parametrize(
    ("sign", "holds"),
    [("<", operator.lt), ("<=", operator.le), (">", operator.gt), (">=", operator.ge), ("==", operator.eq)],
)
def test_a_comparison_with_a_constant_becomes_a_range(sign, holds):
    (test,) = fused(simplified(parsed(f"amount {sign} 3")))
    assert test.is_test
    for amount in (-30_000, 2, 3, 4, 30_000):
        assert (test.least <= amount <= test.most) == holds(amount, 3)


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("source == self", [term.SAME_UNIT]),
        ("source != self", [term.SAME_UNIT]),
        ("amount != 3", [term.AMOUNT, term.UNEQUAL]),
        ("(amount > 3) == 0", [term.AMOUNT, term.EQUAL]),
        ("amount + 1 > 3", [term.AMOUNT, term.ADD, term.MORE]),
        ("self.hp == source.hp", [term.FIELD, term.FIELD, term.EQUAL]),
    ],
)
def test_only_what_one_term_can_say_is_fused(text, codes):
    assert [each.code for each in fused(simplified(parsed(text)))] == codes
