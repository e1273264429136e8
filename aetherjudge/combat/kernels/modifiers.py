"""Reading a unit's stats, which traits, perks and minions modify."""

from aetherjudge.combat.codes import draw, flag, stat, status
from aetherjudge.combat.jit import kernel
from aetherjudge.combat.kernels.expressions import evaluate
from aetherjudge.combat.kernels.memory import has
from aetherjudge.combat.scratch import Sim
from aetherjudge.combat.setup import Modifier
from aetherjudge.combat.state import NOBODY, State

_GLORY_CRIT_PERCENT = 10
_MOST_ROLLS = 200


@kernel
def about_hit(sim: Sim, source: int, target: int, it: int, amount: int) -> None:
    """Describe the hit that the next stats are read for."""
    hit = sim.probing.event
    hit.source, hit.target, hit.it, hit.amount = source, target, it, amount


@kernel
def _times(s: State, sim: Sim, modifier: Modifier, unit: int) -> int:
    if not has(modifier.covers, unit) or not has(s.alive, modifier.holder):
        return 0
    copies = 1
    if modifier.minion != NOBODY:
        copies = 0
        host = s.units[modifier.holder]
        for place in range(host.minion_count):
            copies += host.minions[place].kind == modifier.minion
    sim.probing.user, sim.probing.each = modifier.holder, unit
    return copies * max(0, evaluate(s, sim, sim.probing, modifier.times))


@kernel
def _sum(s: State, sim: Sim, which: int, unit: int) -> int:
    total = 0
    for index in range(sim.setup.first_modifier[which], sim.setup.first_modifier[which + 1]):
        modifier = sim.setup.modifiers[index]
        times = _times(s, sim, modifier, unit)
        if times:
            total += times * evaluate(s, sim, sim.probing, modifier.value)
    return total


@kernel
def hit_bonus(s: State, sim: Sim, which: int, unit: int) -> int:
    """A stat of a unit, for the hit last described."""
    return _sum(s, sim, which, unit) if has(sim.setup.modified[which], unit) else 0


@kernel
def bonus(s: State, sim: Sim, which: int, unit: int) -> int:
    """A stat of a unit, outside any hit."""
    if not has(sim.setup.modified[which], unit):
        return 0
    about_hit(sim, NOBODY, NOBODY, 0, 0)
    return _sum(s, sim, which, unit)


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
    return draw.CERTAIN - (draw.CERTAIN - odds) * (100 - max(0, min(100, percent))) // 100


@kernel
def _odds(s: State, sim: Sim, which: int, unit: int, odds: int) -> int:
    for index in range(sim.setup.first_modifier[which], sim.setup.first_modifier[which + 1]):
        modifier = sim.setup.modifiers[index]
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
    if has(sim.setup.modified[stat.CRIT_CHANCE], unit):
        odds = _odds(s, sim, stat.CRIT_CHANCE, unit, odds)
    return odds


@kernel
def evasion_odds(s: State, sim: Sim, unit: int) -> int:
    if not has(sim.setup.modified[stat.EVASION], unit):
        return 0
    if sim.setup.reads_crit_chance:
        # Worked out first, as an expression cannot call back into the modifiers.
        hit = sim.probing.event
        source, it, amount = hit.source, hit.it, hit.amount
        about_hit(sim, unit, NOBODY, 1 << flag.HIT_SHIFT, 0)
        sim.probing.crit_chance = crit_odds(s, sim, unit, 0) * 100 // draw.CERTAIN
        about_hit(sim, source, unit, it, amount)
    return _odds(s, sim, stat.EVASION, unit, 0)
