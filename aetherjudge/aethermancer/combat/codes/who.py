"""Recipients: a group of units, and a way to pick from it."""

from aetherjudge.aethermancer.combat.codes import named

SELF, TARGET, EACH, ACTOR, SOURCE, STRUCK, MINION, FOE, FRIEND, ALLIES, ENEMIES, ALL = range(12)
CODES = named(globals())

EVERY, LEAST, RANDOM, LEAST_FRESH = range(4)
