"""Read the perks that tooltips betray: a bonus that all of a monster's plain figures share."""

import re

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.view import Combat, Monster, Skill
from aetherjudge.aethermancer.mod import tooltips, wire
from aetherjudge.aethermancer.mod.names import look_up
from aetherjudge.aethermancer.mod.reader import roster

_PERKS = {"dmg": "damage", "heal": "healing"}
_MOST = 99


def with_tooltip_perks(combat: Combat, shown: wire.State, content: Content) -> Combat:
    """Move that bonus from the skills to the perks, where it reaches Sidekicks and traits too."""
    sides = {
        side: tuple(_with_perks(each, listed[each.name], content) for each in getattr(combat, side))
        for side, listed in zip(("allies", "enemies"), roster(shown), strict=True)
    }
    return combat.model_copy(update=sides)


def _with_perks(monster: Monster, shown: wire.Monster, content: Content) -> Monster:
    skills, perks = monster.skills, {}
    for op, perk in _PERKS.items():
        stating = [each.name for each in shown.skills or () if tooltips.figure(op, each.description)]
        plain = [each for each in skills if look_up(each.name, stating)]
        pairs = [
            (_amount(op, each.effects or row.effects), _amount(op, row.effects))
            for each in plain
            if (row := content.actions.get(each.name))
        ]
        bonus = min((int(read[1]) - int(ours[1]) for read, ours in pairs if read and ours), default=0)
        if 0 < bonus <= _MOST:
            perks[perk] = bonus
            skills = tuple(_less(each, op, bonus, content) if each in plain else each for each in skills)
    return monster.model_copy(update={"skills": skills, "perks": monster.perks.model_copy(update=perks)})


def _amount(op: str, effects: str) -> re.Match[str] | None:
    first = re.search(rf"(?:^|;){op}:[^:]*:([^:]*):", effects)
    return first if first and first[1].isdigit() else None


def _less(skill: Skill, op: str, bonus: int, content: Content) -> Skill:
    if not (skill.effects and (found := _amount(op, skill.effects))):
        return skill
    amount = max(int(found[1]) - bonus, 1)
    effects = f"{skill.effects[: found.start(1)]}{amount}{skill.effects[found.end(1) :]}"
    row = content.actions.get(skill.name)
    return skill.model_copy(update={"effects": None if row and effects == row.effects else effects})
