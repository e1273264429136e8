"""From the named form of a combat to the reference's state."""

from aetherjudge.combat.view import AETHERMANCER, CAPTURE

from . import actions
from .model import AETHERMANCER_SLOT, Fight, Poise, Skill, Unit
from .tables import ACTIONS, ARTIFACTS, TRAITS, Action

CAPTURE_ACTION = Action(CAPTURE, actions.CAPTURE, True, "enemy", {}, (), ())


def fight_of(combat, rules, policy, dice):
    """A combat between rested monsters, before it opens."""
    units = [unit_of(ally, slot) for slot, ally in enumerate(combat.allies)]
    artifacts = [Skill(ARTIFACTS.get(a.name, CAPTURE_ACTION), charges=a.charges) for a in combat.artifacts]
    hp = rules.aethermancer_hp
    units.append(Unit(AETHERMANCER, AETHERMANCER_SLOT, hp, hp, skills=artifacts))
    for slot, monster in enumerate(combat.enemies, AETHERMANCER_SLOT + 1):
        enemy = unit_of(monster, slot)
        enemy.hp = enemy.max_hp = max(1, enemy.max_hp * rules.enemy_hp_percent // 100)
        for bar in enemy.poise:
            bar.current = bar.max = max(1, bar.max * rules.enemy_poise_percent // 100)
        units.append(enemy)
    return Fight(rules, policy, dice, {unit.slot: unit for unit in units})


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
