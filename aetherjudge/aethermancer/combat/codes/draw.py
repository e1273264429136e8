"""The purposes of random draws. Each unit has a stream for each, so one draw shifts no other."""

from aetherjudge.aethermancer.combat.codes import named

INCOME, AETHER, CRIT, EVASION, TARGET, STATUS, EFFECT = range(7)
CODES = named(globals())

COUNT = len(CODES)

EXACT, EXPECTED, SAMPLED = range(3)
MODES = {"exact": EXACT, "expected": EXPECTED, "sampled": SAMPLED}

# Odds are counted in parts of this.
CERTAIN = 10_000
