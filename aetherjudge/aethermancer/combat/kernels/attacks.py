"""An attack, from choosing its targets, through each hit, to what follows it."""

from aetherjudge.aethermancer.combat.codes import aether, draw, event, flag, stat, status, who
from aetherjudge.aethermancer.combat.kernels.bits import each_of, first, has, only
from aetherjudge.aethermancer.combat.kernels.chance import succeeds
from aetherjudge.aethermancer.combat.kernels.events import emit, emit_fully, provoke
from aetherjudge.aethermancer.combat.kernels.expressions import (
    allies_of,
    enemies_of,
    evaluate,
    evaluate_for,
    select,
)
from aetherjudge.aethermancer.combat.kernels.harm import land, lose_poise, with_stagger
from aetherjudge.aethermancer.combat.kernels.modifiers import (
    about_hit,
    bonus,
    crit_odds,
    evasion_odds,
    hit_bonus,
    in_force_for_hit,
)
from aetherjudge.aethermancer.combat.kernels.statuses import spend
from aetherjudge.aethermancer.combat.scratch import BY_MINION, FOLLOW_UP, TRIGGERED, CallFrame, Sim
from aetherjudge.aethermancer.combat.setup import Op
from aetherjudge.aethermancer.combat.state import CEILING, FIRST_ENEMY, NOBODY, STEADY, State
from aetherjudge.jit.kernels import kernel, kernel_apart, kernel_inline

_GLORY_CRIT_PERCENT = 20


@kernel_inline
def take_aim(s: State, sim: Sim, f: CallFrame, aim: int) -> None:
    """Settle who the attack lands on, letting a Redirect draw one aimed at a single teammate."""
    f.aim = aim
    f.aimed = select(s, sim, f, aim) & s.alive
    selector = sim.setup.selectors[aim]
    target = first(f.aimed)
    if selector.group >= who.ALLIES and selector.pick == who.EVERY:
        f.it |= flag.AREA
    elif has(enemies_of(s, f.user), target):
        for guard in each_of(allies_of(s, target) & ~only(target)):
            if s.units[guard].stacks[status.REDIRECT]:
                emit(sim, f, event.REDIRECTS, guard, 1)
                spend(s, sim, f, guard, status.REDIRECT, 1)
                target, f.aimed = guard, 1 << guard
                break
    f.event.target = target


@kernel
def _critical(s: State, sim: Sim, f: CallFrame, damage: int) -> int:
    percent = 0 + sim.setup.rules.crit_percent
    flat = 0 + f.crit_damage
    if f.role != BY_MINION:
        percent += _GLORY_CRIT_PERCENT * s.units[f.user].stacks[status.GLORY]
        flat += hit_bonus(s, sim, stat.CRIT_DAMAGE, f.user)
    return max(0, damage + (damage * percent + 99) // 100 + flat)


@kernel
def _evades(s: State, sim: Sim, f: CallFrame, slot: int, odds: int) -> bool:
    tally = f.tallies[slot]
    if tally.hits == 1 and in_force_for_hit(s, sim, slot, status.DODGE):
        tally.dodging = spend(s, sim, f, slot, status.DODGE, 1)
    if tally.dodging and tally.hits % sim.setup.rules.dodge_every == 0:
        return True
    if sim.mode == draw.EXPECTED:
        return odds >= draw.CERTAIN
    return succeeds(s, sim, slot, draw.EVASION, odds)


@kernel
def _strike(s: State, sim: Sim, f: CallFrame, slot: int, it: int, change: int, forced: bool) -> None:
    """One hit on one target. `change` is what the attacker's stacks add."""
    tally, target, rules = f.tallies[slot], s.units[slot], sim.setup.rules
    by_monster, user = f.role != BY_MINION, f.user
    tally.hits += 1
    f.struck |= 1 << slot
    it |= min(tally.hits, CEILING) << flag.HIT_SHIFT
    about_hit(sim, user, slot, it, 0)
    evasion = evasion_odds(s, sim, slot)
    if _evades(s, sim, f, slot, evasion):
        emit_fully(sim, f, event.EVADE, slot, user, 1, it, 0, NOBODY)
        return

    damage = tally.base + change + hit_bonus(s, sim, stat.DAMAGE if by_monster else stat.MINION_DAMAGE, user)
    damage += hit_bonus(s, sim, stat.DAMAGE_TAKEN, slot) - hit_bonus(s, sim, stat.DEFENSE, slot)
    damage = max(0, min(CEILING, damage))
    odds = crit_odds(s, sim, user, f.crit_odds) if by_monster else f.crit_odds
    if by_monster and hit_bonus(s, sim, stat.HIT_WILD, user) > 0:
        it = it & ~aether.EVERY_ELEMENT | flag.WILD

    terror = 0
    if tally.hits == 1 and in_force_for_hit(s, sim, slot, status.TERROR):
        stacks = target.stacks[status.TERROR]
        terror = max(0, stacks + hit_bonus(s, sim, stat.EFFECT + status.TERROR, slot))
        it = it & ~aether.EVERY_ELEMENT | flag.WILD | flag.TERROR
        spend(s, sim, f, slot, status.TERROR, stacks - stacks * rules.terror_kept_percent // 100)
    if rules.terror_before_crit:
        damage, terror = damage + terror, 0

    if forced or (f.crit_first and f.rounds_of_hits == 1):
        odds = draw.CERTAIN
    crit = succeeds(s, sim, user, draw.CRIT, odds)
    if sim.mode == draw.EXPECTED:
        mean = damage * draw.CERTAIN + (_critical(s, sim, f, damage) - damage) * odds
        whole = draw.CERTAIN * draw.CERTAIN
        damage = ((mean + terror * draw.CERTAIN) * (draw.CERTAIN - evasion) + whole // 2) // whole
    else:
        damage = (_critical(s, sim, f, damage) if crit else damage) + terror
    if crit:
        it |= flag.CRIT | (flag.FORCED if forced else 0)
        tally.crits += 1
        f.first_hit_crit |= f.rounds_of_hits == 1

    damage = with_stagger(s, sim, slot, damage)
    hp = target.hp
    absorbed = land(s, sim, f, user, slot, damage, it, True)
    if absorbed:
        tally.absorbed = min(CEILING, tally.absorbed + absorbed)
    tally.hp_lost += hp - target.hp
    if crit and by_monster:
        emit_fully(sim, f, event.CRIT, user, user, 1, it, 0, slot)
    if slot >= FIRST_ENEMY and target.stagger == STEADY:
        about_hit(sim, user, slot, it, damage)
        extra = hit_bonus(s, sim, stat.POISE_DAMAGE, user) if by_monster else 0
        lose_poise(s, sim, f, user, slot, 1 + int(crit) + f.poise_bonus + extra, it)


@kernel_apart
def deal_hits(s: State, sim: Sim, f: CallFrame, item: Op, elements: int) -> None:
    """A `dmg` op. Each hit lands on every target before the next does."""
    user, rules = s.units[f.user], sim.setup.rules
    candidates = f.aimed if item.who == f.aim else select(s, sim, f, item.who)
    targets = 0
    for slot in each_of(candidates & s.alive):
        base = evaluate_for(s, sim, f, item.amount, slot)
        if base > 0:
            f.tallies[slot].base = base + (user.growth[f.skill] if f.skill != NOBODY else 0)
            targets |= 1 << slot
    hits = evaluate(s, sim, f, item.times)
    it = f.it & ~aether.EVERY_ELEMENT | elements
    if hits > 0 and f.rounds_of_hits == 0 and f.role != BY_MINION:
        about_hit(sim, f.user, first(targets), it, 0)
        hits += hit_bonus(s, sim, stat.HITS, f.user)
    for _ in range(hits):
        targets &= s.alive
        if not targets or s.outcome:
            return
        f.rounds_of_hits = min(CEILING, f.rounds_of_hits + 1)
        change, forced = 0, False
        if f.role != BY_MINION:
            change = rules.power_damage * (user.stacks[status.POWER] + user.stacks[status.TEMP_POWER])
            about_hit(sim, f.user, first(targets), it | f.rounds_of_hits << flag.HIT_SHIFT, 0)
            if in_force_for_hit(s, sim, f.user, status.FORCE):
                forced = spend(s, sim, f, f.user, status.FORCE, 1) > 0
            if in_force_for_hit(s, sim, f.user, status.WEAKNESS):
                change -= max(
                    0, rules.weakness_reduction + hit_bonus(s, sim, stat.EFFECT + status.WEAKNESS, f.user)
                )
                spend(s, sim, f, f.user, status.WEAKNESS, 1)
        for slot in each_of(targets):
            if not s.outcome:
                _strike(s, sim, f, slot, it, change, forced)


@kernel
def _corrupt(s: State, sim: Sim, f: CallFrame, slot: int) -> None:
    rules, unit = sim.setup.rules, s.units[slot]
    if slot >> 2 == f.user >> 2 or (slot >= FIRST_ENEMY and not rules.capture_corruption_percent):
        return
    lost = f.tallies[slot].hp_lost + (f.tallies[slot].absorbed if rules.shielded_damage_corrupts else 0)
    gained = (lost >= 3) + (lost >= 6) + (lost >= 10) + (lost >= 15) + (lost >= 20)
    if gained:
        room = min(unit.max_hp * rules.corruption_cap_percent // 100, unit.max_hp - 1) - unit.corruption
        gained = min(gained - bonus(s, sim, stat.CORRUPTION_GUARD, slot), room)
        if gained > 0:
            unit.corruption += gained
            emit(sim, f, event.CORRUPTED, slot, gained)


@kernel_inline
def finish_attack(s: State, sim: Sim, f: CallFrame) -> None:
    """Corruption, then On Attack traits, Sidekicks and the defenders' Retaliate."""
    defenders = 0 + f.aimed
    for slot in each_of(f.struck):
        if has(s.alive, slot):
            defenders |= 1 << slot
            _corrupt(s, sim, f, slot)
        if f.tallies[slot].absorbed:
            emit(sim, f, event.SHIELD_ABSORBED, slot, f.tallies[slot].absorbed)
    if f.role <= TRIGGERED and has(s.alive, f.user):
        s.units[f.user].has_attacked = 1
        followed = f.event.source if f.role == FOLLOW_UP else f.user
        emit_fully(sim, f, event.ATTACK, f.user, followed, 1, f.it, 0, NOBODY)
        emit(sim, f, event.ACTION, f.user, 1)
        helpers = allies_of(s, f.user) & ~only(f.user) if f.role != FOLLOW_UP else 0
        for slot in each_of(helpers):
            if s.units[slot].stacks[status.SIDEKICK]:
                emit(sim, f, event.JOB_SIDEKICK, slot, 1)
    for slot in each_of(defenders & s.alive):
        provoke(sim, f, slot, f.user)
