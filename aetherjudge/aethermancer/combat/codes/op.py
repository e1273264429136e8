"""The ops and guards of an effect."""

from aetherjudge.aethermancer.combat.codes import named

DMG, HIT, SPLASH, HEAL, SHIELD, BREAK = range(6)
APPLY, CLEANSE, TRIGGER, TAKE, PAY, DEEPEN = range(6, 12)
UNCORRUPT, MAXHP, REACTIVATE, SUMMON, ESSENCE, SACRIFICE, ON_ATTACK, CAPTURE, GEN = range(12, 21)
PURGE, STEAL, DRAIN, CONVERT, CRIT_CHANCE, CRIT_DAMAGE, CRIT_FIRST, POISE_BONUS, GROW, DRAW = range(21, 31)
CODES = named(globals())

ALWAYS, IF, ELSE, CHANCE, REPEAT, FOR, FIRST, INTERRUPT, KILL, CRIT, FIRST_HIT_CRIT, RETALIATE = range(12)

# A summon's minion, when it is the event's.
SAME_MINION = -1
