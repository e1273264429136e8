"""Reading a unit's stats, which traits, perks and minions modify."""

from aetherjudge.aethermancer.combat.codes import draw, flag, stat, status
from aetherjudge.aethermancer.combat.kernels.bits import has
from aetherjudge.aethermancer.combat.kernels.expressions import evaluate
from aetherjudge.aethermancer.combat.kernels.percent import share
from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.setup import Modifier, Stat
from aetherjudge.aethermancer.combat.state import NOBODY, State
from aetherjudge.jit.kernels import kernel, kernel_apart

_GLORY_CRIT_PERCENT = 10
_MOST_ROLLS = 200


@kernel
def about_hit(sim: Sim, source: int, target: int, it: int, amount: int) -> None:
    """Describe the hit that the next stats are read for."""
    hit = sim.probing.event
    hit.source, hit.target, hit.it, hit.amount = source, target, it, amount


@kernel
def _times(s: State, sim: Sim, modifier: Modifier, unit: int) -> int:
    copies = s.alive >> modifier.holder & 1
    if modifier.minion != NOBODY and copies:
        copies = 0
        host = s.units[modifier.holder]
        for place in range(host.minion_count):
            copies += host.minions[place].kind == modifier.minion
    if not copies:
        return 0
    sim.probing.user, sim.probing.each = modifier.holder, unit
    return copies * max(0, evaluate(s, sim, sim.probing, modifier.times))


@kernel_apart
def _sum(s: State, sim: Sim, modified: Stat, unit: int) -> int:
    total = 0
    for index in range(modified.start, modified.end):
        modifier = sim.setup.modifiers[sim.setup.covering[index]]
        times = _times(s, sim, modifier, unit)
        if times:
            total += times * evaluate(s, sim, sim.probing, modifier.value)
    return total


@kernel
def hit_bonus(s: State, sim: Sim, which: int, unit: int) -> int:
    """A stat of a unit, for the hit last described."""
    if not has(sim.setup.modified[unit], which):
        return 0
    modified = sim.setup.stats[unit][which]
    fixed = modified.fixed * (s.alive >> unit & 1)
    return fixed + _sum(s, sim, modified, unit) if modified.end else fixed


@kernel
def bonus(s: State, sim: Sim, which: int, unit: int) -> int:
    """A stat of a unit, outside any hit."""
    if not has(sim.setup.modified[unit], which):
        return 0
    if sim.setup.stats[unit][which].end:
        about_hit(sim, NOBODY, NOBODY, 0, 0)
    return hit_bonus(s, sim, which, unit)


@kernel
def in_force(s: State, sim: Sim, unit: int, which: int) -> bool:
    """Whether a unit holds a status that no modifier suspends."""
    return s.units[unit].stacks[which] > 0 and bonus(s, sim, stat.OFF + which, unit) <= 0


@kernel
def in_force_for_hit(s: State, sim: Sim, unit: int, which: int) -> bool:
    return s.units[unit].stacks[which] > 0 and hit_bonus(s, sim, stat.OFF + which, unit) <= 0


@kernel
def add_roll(odds: int, percent: int) -> int:
    """The odds that at least one roll succeeds, given one more."""
    return draw.CERTAIN - share(draw.CERTAIN - odds, 100 - max(0, min(100, percent)))


@kernel
def _odds(s: State, sim: Sim, which: int, unit: int, odds: int) -> int:
    modified = sim.setup.stats[unit][which]
    for index in range(modified.start, modified.end):
        modifier = sim.setup.modifiers[sim.setup.covering[index]]
        times = _times(s, sim, modifier, unit)
        if times:
            percent = evaluate(s, sim, sim.probing, modifier.value)
            for _ in range(min(times, _MOST_ROLLS)):
                odds = add_roll(odds, percent)
    return odds


@kernel
def crit_odds(s: State, sim: Sim, unit: int, odds: int) -> int:
    if s.units[unit].stacks[status.GLORY]:
        odds = add_roll(odds, _GLORY_CRIT_PERCENT)
    if has(sim.setup.modified[unit], stat.CRIT_CHANCE):
        odds = _odds(s, sim, stat.CRIT_CHANCE, unit, odds)
    return odds


@kernel
def evasion_odds(s: State, sim: Sim, unit: int) -> int:
    if not has(sim.setup.modified[unit], stat.EVASION):
        return 0
    if sim.setup.reads_crit_chance:
        # Worked out first, as an expression cannot call back into the modifiers.
        hit = sim.probing.event
        source, it, amount = hit.source, hit.it, hit.amount
        about_hit(sim, unit, NOBODY, 1 << flag.HIT_SHIFT, 0)
        sim.probing.crit_chance = crit_odds(s, sim, unit, 0) * 100 // draw.CERTAIN
        about_hit(sim, source, unit, it, amount)
    return _odds(s, sim, stat.EVASION, unit, 0)
