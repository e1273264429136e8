"""Bit flags that describe the hit, tick, action or Aether behind an event (`it` in the notation)."""

from aetherjudge.aethermancer.combat.codes import named

FIRE, EARTH, WATER, WIND, WILD = (1 << bit for bit in range(5))
CRIT, FORCED, TERROR, SIDEKICK, AREA, FINAL, WILD_PAID, DIRECT = (1 << bit for bit in range(5, 13))
CODES = named(globals())

ANY = DIRECT << 1
"""Stands for every event in `Setup.heard`, whatever its flags."""

# The hit's number on its target lies above the flags.
HIT_SHIFT = 16
