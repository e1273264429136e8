"""How enemies choose: by the game's scripts, or by the policy that the engines predict."""

from aetherjudge.aethermancer.combat.codes import draw, status
from aetherjudge.aethermancer.combat.kernels.bits import each_of, first, has
from aetherjudge.aethermancer.combat.kernels.chance import pick
from aetherjudge.aethermancer.combat.kernels.expressions import allies_of, enemies_of
from aetherjudge.aethermancer.combat.kernels.harm import drop_intents
from aetherjudge.aethermancer.combat.kernels.moves import legal_targets
from aetherjudge.aethermancer.combat.kernels.pools import budget_covers, charge_budget, open_budget
from aetherjudge.aethermancer.combat.scratch import SCRIPTED, Sim
from aetherjudge.aethermancer.combat.setup import ATTACK, NO_TARGET, ONE_ENEMY, Skill
from aetherjudge.aethermancer.combat.state import ENEMY, FIRST_ENEMY, LOSES_TURN, NOBODY, UNITS, State
from aetherjudge.jit.kernels import kernel, kernel_apart


@kernel
def expected_damage(s: State, sim: Sim, slot: int, skill: Skill) -> int:
    """What a skill does to one target, reading only the attacker's Power and Weakness."""
    stacks, rules = s.units[slot].stacks, sim.setup.rules
    each = skill.damage + rules.power_damage * (stacks[status.POWER] + stacks[status.TEMP_POWER])
    return skill.hits * each - min(skill.hits, stacks[status.WEAKNESS]) * min(each, rules.weakness_reduction)


@kernel
def _effective_hp(s: State, sim: Sim, slot: int) -> int:
    return s.units[slot].hp + s.units[slot].shield - sim.promised[slot]


@kernel
def _frailest(s: State, sim: Sim, targets: int) -> int:
    """The lowest effective HP, passing over those whom earlier intents already kill."""
    best, lowest = NOBODY, 0
    for slot in each_of(targets):
        left = _effective_hp(s, sim, slot)
        key = left if left > 0 else 1 << 30
        if best == NOBODY or key < lowest:
            best, lowest = slot, key
    return best


@kernel
def _most_hurt(s: State, targets: int) -> int:
    best = first(targets)
    for slot in each_of(targets):
        if s.units[slot].hp * s.units[best].max_hp < s.units[best].hp * s.units[slot].max_hp:
            best = slot
    return best


@kernel
def choose_target(s: State, sim: Sim, slot: int, skill: Skill) -> int:
    if skill.aims_at == NO_TARGET:
        return NOBODY
    targets = legal_targets(s, sim, slot, skill)
    if skill.aims_at != ONE_ENEMY:
        return _most_hurt(s, targets)
    return pick(s, sim, slot, draw.TARGET, targets) if sim.policy == SCRIPTED else _frailest(s, sim, targets)


@kernel
def _can_choose(s: State, sim: Sim, slot: int, skill: Skill) -> bool:
    return skill.playable != 0 and budget_covers(sim, skill) and legal_targets(s, sim, slot, skill) != 0


@kernel
def _scripted(s: State, sim: Sim, slot: int, chosen: int, free_allowed: bool) -> int:
    """The dearest skill whose condition holds, else the basic one."""
    kit = sim.setup.kits[slot]
    hurt = s.units[_most_hurt(s, allies_of(s, slot))]
    options = 0
    for place in range(1, kit.skill_count):
        index = kit.dearest_first[place]
        skill = kit.skills[index]
        if skill.free and (not free_allowed or has(chosen, index)):
            continue
        if skill.script_below_percent and (
            has(s.units[slot].used | chosen, index)
            or 100 * hurt.hp > skill.script_below_percent * hurt.max_hp
        ):
            continue
        if _can_choose(s, sim, slot, skill):
            if sim.setup.rules.dearest_action_first:
                return index
            options |= 1 << index
    return pick(s, sim, slot, draw.EFFECT, options) if options else 0


@kernel
def _predicted(s: State, sim: Sim, slot: int) -> int:
    """An attack that kills, else a paid attack, else the basic one; the hardest of its tier.

    A champion's signature is its dearest attack, whether or not a cheaper one would hit harder.
    """
    kit = sim.setup.kits[slot]
    left = _effective_hp(s, sim, _frailest(s, sim, enemies_of(s, slot)))
    best, best_rank = 0, -1
    for index in range(kit.skill_count):
        skill = kit.skills[index]
        if skill.kind == ATTACK and not skill.free and _can_choose(s, sim, slot, skill):
            damage = expected_damage(s, sim, slot, skill)
            tier = skill.price if kit.champion else min(1, skill.price)
            rank = int(0 < left <= damage) << 50 | tier << 40 | damage
            if rank > best_rank:
                best, best_rank = index, rank
    return best


@kernel
def forget_promises(sim: Sim) -> None:
    for slot in range(UNITS):
        sim.promised[slot] = 0


@kernel_apart
def choose_intents(s: State, sim: Sim) -> None:
    """Each enemy in turn picks from what the pool can pay after the earlier ones' choices."""
    open_budget(s, sim, ENEMY)
    forget_promises(sim)
    for slot in range(FIRST_ENEMY, UNITS):
        unit = s.units[slot]
        drop_intents(unit)
        turns, chosen, free_allowed = 0 + unit.turns_left, 0, True
        while turns:
            index = (
                _scripted(s, sim, slot, chosen, free_allowed)
                if sim.policy == SCRIPTED
                else _predicted(s, sim, slot)
            )
            skill = sim.setup.kits[slot].skills[index]
            intent = unit.intents[unit.intent_count]
            intent.skill, intent.target = index, choose_target(s, sim, slot, skill)
            unit.intent_count += 1
            chosen |= 1 << index
            free_allowed = not skill.free and (
                free_allowed or not sim.setup.rules.one_free_action_per_monster
            )
            turns -= not skill.free
            if unit.stagger == LOSES_TURN:
                continue
            charge_budget(sim, skill)
            for victim in range(FIRST_ENEMY):
                if skill.area or victim == intent.target:
                    sim.promised[victim] += min(1 << 20, expected_damage(s, sim, slot, skill))
