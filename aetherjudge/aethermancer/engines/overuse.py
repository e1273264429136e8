"""Whether a Flask or the Whip was played to little purpose. It is a diagnostic, and proves no mistake."""

from typing import Literal

from aetherjudge.aethermancer.combat.codes import op
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.skills import constant_part
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY

Overuse = Literal["flask", "whip"]

ARTIFACTS: dict[str, Overuse] = {
    "Monster Flask": "flask",
    "Antidote Flask": "flask",
    "Aethermancer Whip": "whip",
}


def overuse(before: Position, move: Move, after: Position) -> Overuse | None:
    """A Flask is overused on an ally above half HP, or if a third of it spills.

    The Whip is overused if it neither kills an enemy nor costs one its action.
    """
    skill = before.linked.skills[move.actor][move.skill]
    kind = ARTIFACTS.get(skill.name) if move.actor == AETHERMANCER_SLOT else None
    was, now = before.record["units"], after.record["units"]
    if kind == "flask":
        heals = (item for step in skill.effects for item in step.ops if item.code == op.HEAL)
        offered = sum(constant_part(item.times) * constant_part(item.amount) for item in heals)
        hp, max_hp = int(was["hp"][move.target]), int(was["max_hp"][move.target])
        return kind if 2 * hp > max_hp or 3 * (max_hp - hp) <= 2 * offered else None
    if kind == "whip":
        killed = (before.header.alive ^ after.header.alive) >> FIRST_ENEMY
        stopped = (now["stagger"] > was["stagger"]).any() or (
            now["intents"]["purged"] > was["intents"]["purged"]
        ).any()
        return None if killed or stopped else kind
    return None
