"""Kinds of Aether. A set of elements has one bit for each."""

from aetherjudge.aethermancer.combat.codes import named

FIRE, EARTH, WATER, WIND, WILD = range(5)
CODES = named(globals())

COUNT = len(CODES)
EVERY_ELEMENT = (1 << COUNT) - 1

# What an op may name in place of one kind.
RANDOM, OWN, ANY, SAME = range(COUNT, COUNT + 4)

# What an op may name in place of a set of elements.
FRAME_ELEMENTS, EVENT_ELEMENTS = -1, -2
