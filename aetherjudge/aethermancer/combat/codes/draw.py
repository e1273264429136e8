"""Why chance is drawn. Each unit has a stream for each purpose, so one draw does not shift the others."""

from aetherjudge.aethermancer.combat.codes import named

INCOME, AETHER, CRIT, EVASION, TARGET, STATUS, EFFECT = range(7)
CODES = named(globals())

COUNT = len(CODES)

EXACT, EXPECTED, SAMPLED = range(3)
MODES = {"exact": EXACT, "expected": EXPECTED, "sampled": SAMPLED}

# Odds are counted in parts of this.
CERTAIN = 10_000
