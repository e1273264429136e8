"""The stats that a modifier can change."""

from aetherjudge.aethermancer.combat.codes import named, status

DAMAGE, DEFENSE, CRIT_DAMAGE, CRIT_CHANCE, EVASION, DAMAGE_TAKEN, HITS, POISE_DAMAGE, HEALING = range(9)
SHIELDING, HEALTH, SHIELD_KEPT, CORRUPTION_GUARD, CORRUPTION_CLEANSE, TERROR_APPLICATION = range(9, 15)
HIT_WILD, POISON_WILD, MINION_DAMAGE, MINION_HEALING, MINION_SHIELDING, MINION_ESSENCE = range(15, 21)
MINION_LIMIT, AETHER, SHIELD_GENERATOR = range(21, 24)
CODES = named(globals())

ODDS = (CRIT_CHANCE, EVASION)
"""Each modifier of these is one more roll; those of the other stats add up."""

# Add a status to one of these two.
EFFECT = len(CODES)
OFF = EFFECT + status.COUNT
COUNT = OFF + status.COUNT

_WITH_AN_EFFECT = ("regeneration", "burn", "poison", "bleed", "terror", "weakness")
CODES |= {f"{name}_effect": EFFECT + status.CODES[name] for name in _WITH_AN_EFFECT}
CODES |= {f"{name}_off": OFF + status.CODES[name] for name in (*_WITH_AN_EFFECT, "force", "dodge")}
