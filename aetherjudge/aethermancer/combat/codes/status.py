"""Statuses: the buffs, then the debuffs."""

from aetherjudge.aethermancer.combat.codes import named

POWER, TEMP_POWER, FORCE, GLORY, DODGE, SIDEKICK, REDIRECT, REGENERATION, AGE, COOKING = range(10)
BURN, POISON, BLEED, TERROR, WEAKNESS = range(10, 15)
CODES = named(globals())

COUNT = len(CODES)
FIRST_DEBUFF = BURN

# What an op may name in place of one status.
AFFLICTION, RANDOM_BUFF, SAME = range(COUNT, COUNT + 3)

RANDOM_BUFFS = sum(1 << buff for buff in (TEMP_POWER, FORCE, GLORY, DODGE, SIDEKICK, REGENERATION))
