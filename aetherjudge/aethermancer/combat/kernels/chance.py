"""Random draws. All go through `roll`, so that they can be seeded, fixed or replayed."""

from aetherjudge.aethermancer.combat.codes import draw
from aetherjudge.aethermancer.combat.kernels.bits import first, nth, size
from aetherjudge.aethermancer.combat.kernels.tracing import can_trace
from aetherjudge.aethermancer.combat.scratch import MAX_ROLLS, Sim
from aetherjudge.aethermancer.combat.state import MAX_DRAWS, State
from aetherjudge.jit.kernels import kernel

UNIFORM = -1


@kernel
def _scramble(bits: int) -> int:
    """SplitMix64's finaliser, on signed integers."""
    bits = (bits ^ (bits >> 30 & (1 << 34) - 1)) * -4658895280553007687
    bits = (bits ^ (bits >> 27 & (1 << 37) - 1)) * -7723592293110705685
    return bits ^ (bits >> 31 & (1 << 33) - 1)


@kernel
def roll(s: State, sim: Sim, unit: int, purpose: int, faces: int, odds: int) -> int:
    """One of `faces` if `odds` is UNIFORM; otherwise 1 with those odds, else 0."""
    draws = s.units[unit].draws
    count = draws[purpose]
    if sim.mode == draw.SAMPLED:
        key = ((s.round * 8 + unit) * 8 + purpose) * MAX_DRAWS + count
        luck = _scramble(_scramble(sim.seed) + key * -7046029254386353131) >> 1 & (1 << 62) - 1
        result = luck % faces if odds == UNIFORM else int(luck % draw.CERTAIN < odds)
    else:
        result = (s.round + unit + count) % faces if odds == UNIFORM else int(2 * odds > draw.CERTAIN)
    draws[purpose] = (count + 1) & (MAX_DRAWS - 1)
    if can_trace() and sim.taping:
        given = sim.tape[s.round & 1][unit][purpose][count]
        result = (given - 1) % faces if given else result
        if sim.roll_count < MAX_ROLLS:
            mark = sim.rolls[sim.roll_count]
            mark.round, mark.unit, mark.purpose, mark.number = s.round, unit, purpose, count
            mark.faces, mark.result = faces, result
            sim.roll_count += 1
    return result


@kernel
def succeeds(s: State, sim: Sim, unit: int, purpose: int, odds: int) -> bool:
    if odds <= 0 or odds >= draw.CERTAIN:
        return odds > 0
    return roll(s, sim, unit, purpose, 2, odds) == 1


@kernel
def pick(s: State, sim: Sim, unit: int, purpose: int, options: int) -> int:
    """One member of a set, uniformly; -1 if it is empty."""
    if options & options - 1 == 0:
        return first(options)
    return nth(options, roll(s, sim, unit, purpose, size(options), UNIFORM))
