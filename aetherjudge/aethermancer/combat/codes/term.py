"""The terms of an expression, which is stored in postfix order."""

from aetherjudge.aethermancer.combat.codes import named, status

# A unit's fields follow on from its statuses.
SHIELD, HP, MAX_HP, MISSING_HP, BUFFS, DEBUFFS, LEVEL, MINIONS, ESSENCE = range(
    status.COUNT, status.COUNT + 9
)
FIELDS = status.CODES | named(globals())

CONSTANT, FIELD, TALLY, UNIT, TAKEN, AMOUNT, POOL, FLAG, HIT, TIDE, OURS = range(11)
MINION_ESSENCE, CRIT_CHANCE, SAME_UNIT = range(11, 14)
"""SAME_UNIT compares the units at two offsets of the frame: its `named` and its `argument`."""
ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, LESS, AT_MOST, MORE, AT_LEAST, EQUAL, UNEQUAL, MIN, MAX = range(
    14, 27
)
FIRST_OPERATOR = ADD

# In the `group` of an operator: its right side is its own `argument`, and not on the stack.
WITH_CONSTANT = 1
