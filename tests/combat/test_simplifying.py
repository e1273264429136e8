import pytest

from aetherjudge.aethermancer.combat.codes import flag, term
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
