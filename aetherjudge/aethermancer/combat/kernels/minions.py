"""Minions arriving, gaining or losing Essence, and dying."""

from aetherjudge.aethermancer.combat.codes import event, stat
from aetherjudge.aethermancer.combat.kernels.events import emit_fully
from aetherjudge.aethermancer.combat.kernels.memory import clear, copy
from aetherjudge.aethermancer.combat.kernels.modifiers import bonus
from aetherjudge.aethermancer.combat.scratch import CallFrame, Sim
from aetherjudge.aethermancer.combat.state import CEILING, MAX_MINIONS, State
from aetherjudge.jit.kernels import kernel


@kernel
def emit_minion(sim: Sim, f: CallFrame, kind: int, host: int, amount: int, minion: int, tag: int) -> None:
    elements = sim.setup.programs[sim.setup.minion_kinds[minion].program].elements
    emit_fully(sim, f, kind, host, f.user, amount, elements, minion, tag)


@kernel
def kill_minion(s: State, sim: Sim, f: CallFrame, host: int, place: int) -> None:
    unit = s.units[host]
    kind = unit.minions[place].kind
    emit_minion(sim, f, event.MINION_DEATH, host, 1, kind, unit.minions[place].tag)
    unit.minion_count -= 1
    for later in range(place, unit.minion_count):
        copy(unit.minions[later], unit.minions[later + 1])
    clear(unit.minions[unit.minion_count])
    unit.max_hp = max(1, unit.max_hp - sim.setup.minion_kinds[kind].health)
    unit.hp = min(unit.hp, unit.max_hp)


@kernel
def summon(s: State, sim: Sim, f: CallFrame, host: int, kind: int, essence: int) -> None:
    unit = s.units[host]
    limit = max(1, min(MAX_MINIONS, sim.setup.rules.minion_limit + bonus(s, sim, stat.MINION_LIMIT, host)))
    while unit.minion_count >= limit:
        kill_minion(s, sim, f, host, 0)
    minion = unit.minions[unit.minion_count]
    minion.essence = max(1, min(CEILING, essence + bonus(s, sim, stat.MINION_ESSENCE, host)))
    minion.kind, minion.tag = kind, MAX_MINIONS + sim.next_tag
    sim.next_tag = (sim.next_tag + 1) % 100
    unit.minion_count += 1
    health = sim.setup.minion_kinds[kind].health
    unit.max_hp = min(CEILING, unit.max_hp + health)
    unit.hp = min(unit.max_hp, unit.hp + health)
    emit_minion(sim, f, event.SUMMON, host, minion.essence, kind, minion.tag)


@kernel
def add_essence(s: State, sim: Sim, f: CallFrame, host: int, place: int, amount: int) -> None:
    minion = s.units[host].minions[place]
    minion.essence = max(0, min(CEILING, minion.essence + amount))
    if minion.essence == 0:
        kill_minion(s, sim, f, host, place)


@kernel
def sacrifice(s: State, sim: Sim, f: CallFrame, host: int) -> None:
    unit = s.units[host]
    weakest = 0
    for place in range(unit.minion_count):
        if unit.minions[place].essence < unit.minions[weakest].essence:
            weakest = place
    if unit.minion_count:
        kill_minion(s, sim, f, host, weakest)
