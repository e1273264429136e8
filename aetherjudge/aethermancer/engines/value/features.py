"""The value network's inputs: their names, their records, and the kernels that compute them."""

from typing import Annotated

from aetherjudge.aethermancer.combat.codes import aether, stat, status
from aetherjudge.aethermancer.combat.kernels.bits import has, highest_bit
from aetherjudge.aethermancer.combat.kernels.intents import expected_damage
from aetherjudge.aethermancer.combat.kernels.modifiers import bonus
from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.setup import ATTACK, ONE_ALLY
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    ENEMY,
    FIRST_ENEMY,
    LOSES_TURN,
    PLAYER,
    RECOVERING,
    UNITS,
    State,
)
from aetherjudge.jit.kernels import kernel
from aetherjudge.jit.records import I8, I32, I64, Record

ONE = 1024
"""1.0, in a feature, in a hidden unit and in the value."""
WEIGHT_ONE = 512
LARGEST_FEATURE = 8 * ONE
LARGEST_WEIGHT = 4 * WEIGHT_ONE
"""With LARGEST_FEATURE, it keeps a hidden unit's sum within 32 bits."""
HIDDEN = 32
SIDE = 3

_OF_AN_ALLY = ("alive", "hp", "incoming", "doomed", "punch_share")
_OF_AN_ENEMY = ("alive", "hp", "punch_share", "poise_broken", "loses_turn", "recovering", "damage_over_time")
_OF_A_SIDE = ("hp", "hp_share", "punch", "shield", "essence", "retaliations", "aether", "wild", *status.CODES)

FEATURES = (
    *(f"party_{name}" for name in _OF_A_SIDE),
    *(f"enemies_{name}" for name in _OF_A_SIDE),
    *(f"ally_{place + 1}_{name}" for place in range(SIDE) for name in _OF_AN_ALLY),
    *(f"enemy_{place + 1}_{name}" for place in range(SIDE) for name in _OF_AN_ENEMY),
    *("race", "party_hp_after_intents", "corruption", "usable_aether"),
    *("charges_for_allies", "conditional_charges", "other_charges", "champion", "level", "round"),
)
"""None names a species, an action or a trait. Allies come frailest first, and enemies best target first."""
COUNT = len(FEATURES)


class Outlook(Record):
    """What each unit deals in a round, worked out once for a search."""

    damage: Annotated[list[I32], UNITS]
    hits: Annotated[list[I32], UNITS]
    per_hit: Annotated[list[I32], UNITS]
    """What its perks and traits add to a hit."""


class Net(Record):
    """One hidden layer of rectified units, with the space to run it in."""

    first: Annotated[list[Annotated[list[I32], HIDDEN]], COUNT]
    first_bias: Annotated[list[I32], HIDDEN]
    second: Annotated[list[I32], HIDDEN]
    second_bias: I32
    in_use: I8
    score_share: I64
    """The percentage of the hand-written score that is added to a leaf."""

    outlook: Outlook
    punch: Annotated[list[I32], UNITS]
    incoming: Annotated[list[I32], UNITS]
    order: Annotated[list[I32], SIDE]
    keys: Annotated[list[I64], SIDE]
    filled: I32
    features: Annotated[list[I32], COUNT]
    hidden: Annotated[list[I32], HIDDEN]


_LEAST_PUNCH = 3
_MOST_DAMAGE = 1 << 20
_TARGETS_OF_AN_AREA = 2


@kernel
def _log(amount: int) -> int:
    """log2(1 + amount), to within 0.01."""
    amount = max(0, amount) + 1
    whole = highest_bit(amount)
    part = (amount << 10 >> whole) - ONE
    return whole * ONE + part + (part * (ONE - part) * 354 >> 20)


@kernel
def _put(net: Net, feature: int) -> None:
    net.features[net.filled] = max(-LARGEST_FEATURE, min(LARGEST_FEATURE, feature))
    net.filled += 1


@kernel
def _ratio(part: int, whole: int) -> int:
    return min(2 * ONE, part * ONE // max(1, whole))


@kernel
def survey(s: State, sim: Sim, net: Net) -> None:
    """Fill the outlook: a unit is taken to use its basic action and its hardest attack in turn."""
    for slot in range(UNITS):
        kit = sim.setup.kits[slot]
        per_hit = (
            max(-_MOST_DAMAGE, min(_MOST_DAMAGE, bonus(s, sim, stat.DAMAGE, slot)))
            if has(s.alive, slot)
            else 0
        )
        basic = basic_hits = hardest = hardest_hits = 0
        for index in range(kit.skill_count):
            skill = kit.skills[index]
            hits = skill.hits * (_TARGETS_OF_AN_AREA if skill.area else 1) if skill.kind == ATTACK else 0
            damage = min(_MOST_DAMAGE, hits * max(0, skill.damage + per_hit))
            if index == 0:
                basic, basic_hits = damage, hits
            if damage > hardest:
                hardest, hardest_hits = damage, hits
        net.outlook.damage[slot] = (basic + hardest) * (1 + kit.champion)
        net.outlook.hits[slot] = (basic_hits + hardest_hits) * (1 + kit.champion)
        net.outlook.per_hit[slot] = per_hit


@kernel
def _weigh_blows(s: State, sim: Sim, net: Net) -> None:
    """Each unit's usual damage a round, and what the enemies have announced against each ally."""
    for slot in range(UNITS):
        power = s.units[slot].stacks[status.POWER] * sim.setup.rules.power_damage
        usual = min(_MOST_DAMAGE, net.outlook.damage[slot] + net.outlook.hits[slot] * power >> 1)
        net.punch[slot] = usual + _LEAST_PUNCH if has(s.alive, slot) else 0
        net.incoming[slot] = 0
    for slot in range(FIRST_ENEMY, UNITS):
        unit = s.units[slot]
        for place in range(unit.intent_count if unit.stagger != LOSES_TURN else 0):
            intent = unit.intents[place]
            skill = sim.setup.kits[slot].skills[0 if intent.purged else intent.skill]
            if skill.kind == ATTACK:
                damage = expected_damage(s, sim, slot, skill) + skill.hits * net.outlook.per_hit[slot]
                for victim in range(SIDE):
                    hit = skill.area or victim == intent.target
                    net.incoming[victim] += max(0, min(_MOST_DAMAGE, damage)) if hit else 0


@kernel
def _put_side(s: State, net: Net, side: int) -> int:
    """Returns its total punch."""
    start = side * FIRST_ENEMY
    hp = max_hp = punch = shield = essence = retaliations = pool = 0
    for slot in range(start, start + SIDE):
        unit = s.units[slot]
        max_hp += unit.max_hp
        if has(s.alive, slot):
            hp, punch, shield = hp + unit.hp, punch + net.punch[slot], shield + unit.shield
            retaliations += unit.retaliation_count
            for place in range(unit.minion_count):
                essence += unit.minions[place].essence
    for kind in range(aether.COUNT):
        pool += s.pools[side][kind]
    _put(net, _log(hp) - 7 * ONE)
    _put(net, 2 * _ratio(hp, max_hp))
    _put(net, _log(punch) - 5 * ONE)
    _put(net, _log(shield) >> 2)
    _put(net, _log(essence) >> 1)
    _put(net, _log(retaliations))
    _put(net, _log(pool) >> 1)
    _put(net, _log(s.pools[side][aether.WILD]) >> 1)
    for which in range(status.COUNT):
        stacks = 0
        for slot in range(start, start + SIDE):
            stacks += s.units[slot].stacks[which] * (s.alive >> slot & 1)
        _put(net, _log(stacks) >> 1 if stacks else 0)
    return punch


@kernel
def _sort_side(s: State, net: Net, side: int) -> None:
    """Allies by HP, and enemies by HP for each point of punch. The dead come last."""
    for place in range(SIDE):
        slot = side * FIRST_ENEMY + place
        key = 1 << 40
        if has(s.alive, slot):
            key = s.units[slot].hp * ONE // net.punch[slot] if side == ENEMY else 0 + s.units[slot].hp
        while place and net.keys[place - 1] > key:
            net.keys[place], net.order[place] = net.keys[place - 1], net.order[place - 1]
            place -= 1
        net.keys[place], net.order[place] = key, slot


@kernel
def _put_allies(s: State, net: Net, punch: int) -> int:
    """Returns the HP that the announced blows would leave."""
    _sort_side(s, net, PLAYER)
    left = 0
    for place in range(SIDE):
        slot = net.order[place]
        unit, alive = s.units[slot], s.alive >> slot & 1
        lost = max(0, net.incoming[slot] - unit.shield) * alive
        left += max(0, unit.hp - lost) * alive
        _put(net, alive * ONE)
        _put(net, alive * (_log(unit.hp) >> 1))
        _put(net, _ratio(lost, unit.hp) if lost else 0)
        _put(net, alive * ONE if lost >= unit.hp else 0)
        _put(net, _ratio(net.punch[slot], punch))
    return left


@kernel
def _put_enemies(s: State, sim: Sim, net: Net, punch: int) -> int:
    """Returns the damage that the party would take in killing them in turn, times the party's punch."""
    _sort_side(s, net, ENEMY)
    hp = toll = 0
    for place in range(SIDE):
        slot = net.order[place]
        unit, kit, alive = s.units[slot], sim.setup.kits[slot], s.alive >> slot & 1
        hp += unit.hp * alive
        toll += hp * net.punch[slot]
        poise = most = 0
        for bar in range(kit.poise_count * alive):
            poise, most = poise + unit.poise[bar], most + kit.poise_max[bar]
        ticks = unit.stacks[status.POISON] + unit.stacks[status.BURN] + 2 * unit.stacks[status.BLEED]
        _put(net, alive * ONE)
        _put(net, alive * (_log(unit.hp) >> 1))
        _put(net, _ratio(net.punch[slot], punch))
        _put(net, _ratio(most - poise, most) if poise < most else 0)
        _put(net, alive * ONE if unit.stagger == LOSES_TURN else 0)
        _put(net, alive * ONE if unit.stagger == RECOVERING else 0)
        _put(net, _ratio(2 * ticks, unit.hp) if alive and ticks else 0)
    return toll


@kernel
def _put_stocks(s: State, sim: Sim, net: Net) -> None:
    usable = for_allies = conditional = others = 0
    for kind in range(aether.WILD):
        wanted = 0
        for slot in range(SIDE):
            wanted += sim.setup.kits[slot].largest_cost[kind] * (s.alive >> slot & 1)
        usable += min(wanted, s.pools[PLAYER][kind])
    artifacts = sim.setup.kits[AETHERMANCER_SLOT]
    for index in range(artifacts.skill_count):
        if artifacts.skills[index].aims_at == ONE_ALLY:
            for_allies += s.charges[index]
        elif artifacts.skills[index].has_requirements:
            conditional += s.charges[index]
        else:
            others += s.charges[index]
    _put(net, (usable + s.pools[PLAYER][aether.WILD]) * ONE >> 2)
    _put(net, for_allies * ONE >> 1)
    _put(net, conditional * ONE)
    _put(net, others * ONE >> 1)


@kernel
def read_features(s: State, sim: Sim, net: Net) -> None:
    """`survey` must have seen this combat."""
    net.filled = 0
    _weigh_blows(s, sim, net)
    ours, theirs = _put_side(s, net, PLAYER), _put_side(s, net, ENEMY)
    left, toll = _put_allies(s, net, ours), _put_enemies(s, sim, net, theirs)
    hp = max_hp = corruption = champion = 0
    for place in range(SIDE):
        unit, alive = s.units[place], s.alive >> place & 1
        hp, max_hp = hp + unit.hp * alive, max_hp + unit.max_hp * alive
        corruption += unit.corruption * alive
        champion |= sim.setup.kits[FIRST_ENEMY + place].champion
    _put(net, _log(hp * ours) - _log(toll) >> 1)
    _put(net, _log(left) - 6 * ONE >> 1)
    _put(net, 2 * _ratio(corruption, max_hp))
    _put_stocks(s, sim, net)
    _put(net, champion * ONE)
    _put(net, min(12, sim.setup.kits[0].level) * ONE >> 2)
    _put(net, min(24, s.round) * ONE >> 3)
