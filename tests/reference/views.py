"""From the named form of a combat to the reference's state."""

from aetherjudge.aethermancer.combat.view import AETHERMANCER, CAPTURE

from . import actions
from .model import AETHERMANCER_SLOT, TIMEOUT, Fight, Poise, Skill, Unit
from .tables import ACTIONS, ARTIFACTS, TRAITS, Action

PLAIN = (
    "hp", "max_hp", "shield", "corruption", "turns_left", "reactivated", "has_attacked", "stagger",
    "was_staggered", "captured",
)  # fmt: skip
CAPTURE_ACTION = Action(CAPTURE, actions.CAPTURE, True, "enemy", {}, (), ())


def fight_of(combat, rules, policy, dice):
    """A combat between rested monsters, before it opens."""
    units = [unit_of(ally, slot) for slot, ally in enumerate(combat.allies)]
    artifacts = [Skill(ARTIFACTS.get(a.name, CAPTURE_ACTION), charges=a.charges) for a in combat.artifacts]
    hp = rules.aethermancer_hp
    units.append(Unit(AETHERMANCER, AETHERMANCER_SLOT, hp, hp, skills=artifacts))
    for slot, monster in enumerate(combat.enemies, AETHERMANCER_SLOT + 1):
        enemy = unit_of(monster, slot)
        enemy.hp = enemy.max_hp = scaled(enemy.max_hp, rules.enemy_hp_percent)
        for bar in enemy.poise:
            bar.current = bar.max = scaled(bar.max, rules.enemy_poise_percent)
        units.append(enemy)
    return Fight(rules, policy, dice, {unit.slot: unit for unit in units})


def scaled(figure, percent):
    return (figure * percent + 99) // 100


def unit_of(monster, slot):
    return Unit(
        monster.name, slot, monster.hp, monster.max_hp, monster.form, monster.level, monster.champion,
        monster.elements, monster.types,
        skills=[Skill(ACTIONS[skill.name], growth=skill.growth) for skill in monster.skills],
        traits=[TRAITS[name] for name in monster.traits],
        perks=monster.perks,
        corruption=monster.corruption,
        poise=[Poise(bar.element, bar.current, bar.max) for bar in monster.poise],
    )  # fmt: skip


def stocked(counts):
    return {name: count for name, count in counts.items() if count}


def facts_of_fight(fight):
    """Everything visible, flat, so that two states can be compared fact by fact."""
    facts = {
        "round": fight.round,
        "ally_aether": stocked(fight.pools[0]),
        "enemy_aether": stocked(fight.pools[1]),
        "charges": [artifact.charges for artifact in fight.aethermancer.skills],
        "artifact_used": fight.artifact_used,
        "tide": fight.tide,
        "initiative": {unit.name for unit in fight.initiative},
        "to move": [unit.name for unit in fight.initiative[-1:]],
        "timed_out": fight.outcome == TIMEOUT,
    }
    for unit in fight.units.values():
        own = {field: getattr(unit, field) for field in PLAIN} | {
            "statuses": stocked(unit.statuses),
            "status_rounds": {s: left for s, left in unit.status_rounds.items() if unit.statuses[s]},
            "minions": [(minion.kind.name, minion.essence) for minion in unit.minions],
            "retaliations": [action.name for action, _ in unit.retaliations],
            "poise": [(bar.element, bar.current, bar.max) for bar in unit.poise],
            "intents": [(i.skill.action.name, i.target and i.target.name, i.purged) for i in unit.intents],
            "skills": [(skill.used_this_round, skill.growth) for skill in unit.skills if unit.is_monster],
        }
        if unit.is_monster or unit.max_hp:
            facts |= {(unit.name, field): value for field, value in own.items()}
    return facts


def facts_of_view(combat):
    facts = {
        "round": combat.round,
        "ally_aether": stocked(combat.ally_aether),
        "enemy_aether": stocked(combat.enemy_aether),
        "charges": [artifact.charges for artifact in combat.artifacts],
        "artifact_used": combat.artifact_used,
        "tide": combat.tide,
        "initiative": set(combat.initiative),
        "to move": list(combat.initiative[-1:]),
        "timed_out": combat.timed_out,
    }
    for unit in filter(None, (*combat.allies, combat.aethermancer, *combat.enemies)):
        is_monster = unit is not combat.aethermancer
        own = {field: getattr(unit, field) for field in PLAIN} | {
            "statuses": stocked(unit.statuses),
            "status_rounds": stocked(unit.status_rounds),
            "minions": [(minion.name, minion.essence) for minion in unit.minions],
            "retaliations": list(unit.retaliations),
            "poise": [(bar.element, bar.current, bar.max) for bar in unit.poise],
            "intents": [(intent.action, intent.target, intent.purged) for intent in unit.intents],
            "skills": [(skill.used_this_round, skill.growth) for skill in unit.skills if is_monster],
        }
        facts |= {(unit.name, field): value for field, value in own.items()}
    return facts
