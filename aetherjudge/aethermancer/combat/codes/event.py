"""The kinds of event, for the trigger queue and the event log."""

from aetherjudge.aethermancer.combat.codes import named, status

COMBAT_START, TURN_START, TURN_END, RETALIATE, POOL_RISE = range(5)
UNPREFIXED = named(globals())

ACTION, ATTACK, SUPPORT, DEDICATED_SUPPORT, ATTACKED, CRIT, EVADE, DAMAGED, SHIELD_ABSORBED = range(5, 14)
SHIELD, HEALING, CLEANSED, AETHER_MADE, AETHER_SPENT, AETHER_DENIED, INTERRUPT, STAGGERED = range(14, 22)
DEATH, SUMMON, MINION_ACTION, MINION_ATTACK, MINION_DEATH = range(22, 27)
CODES = {name: code for name, code in named(globals()).items() if name not in UNPREFIXED}

# Add a status to one of these three.
GAINED = 27
USED = GAINED + status.COUNT
TICK = USED + status.COUNT

# Work that waits its turn in the queue.
FIRST_JOB = TICK + status.COUNT
JOB_ATTACK, JOB_SIDEKICK, JOB_MINION, JOB_ESSENCE, JOB_BURN = range(FIRST_JOB, FIRST_JOB + 5)

# Told in the log; nothing listens to them.
FIRST_NOTE = JOB_BURN + 1
ROUND, USES, FOLLOWS_UP, MINION_ACTS, TRIGGERS, REDIRECTS, POISE_LOST = range(FIRST_NOTE, FIRST_NOTE + 7)
CORRUPTED, CAPTURED, LOSES_TURN, RESETS, PURGED, REACTIVATED = range(FIRST_NOTE + 7, FIRST_NOTE + 13)
COUNT = REACTIVATED + 1
