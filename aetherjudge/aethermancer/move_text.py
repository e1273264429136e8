"""Moves as text: `ACTOR:ACTION[:TARGET]`."""

from collections.abc import Sequence

from aetherjudge.aethermancer.combat.codes import aether
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.setup import NO_TARGET
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, NOBODY, PLAYER
from aetherjudge.io.errors import InputError, unknown


def move_text(position: Position, move: Move) -> str:
    names, skill = position.linked.names, position.linked.skills[move.actor][move.skill]
    return ":".join([names[move.actor], skill.name, *([names[move.target]] if move.target != NOBODY else [])])


def parse_move(position: Position, text: str, legal: Sequence[Move]) -> Move:
    """Case and stray spaces do not matter. A target may be left out when only one is possible."""
    for move in legal:
        if _folded(move_text(position, move)) == _folded(text):
            return move
    if not legal:
        raise InputError(f"move {text!r}: the combat is over; leave this move out")
    named = name_move(position, text)
    options = [move for move in legal if move[:2] == named[:2]]
    if not options:
        raise InputError(f"move {text!r}: {_obstacle(position, *named[:2], legal)}; choose another move")
    if named in options:
        return named
    if len(options) == 1 and named.target == NOBODY:
        return options[0]
    names, skill = position.linked.names, position.linked.skills[named.actor][named.skill]
    targets = ", ".join(names[move.target] for move in options)
    raise InputError(f"move {text!r}: {skill.name} needs one of these targets: {targets}")


def name_move(position: Position, text: str) -> Move:
    """The move that a text names, whether or not it is legal here."""
    parts, names = text.split(":"), position.linked.names
    if len(parts) not in (2, 3):
        raise InputError(f"move {text!r}: write it as ACTOR:ACTION or ACTOR:ACTION:TARGET")
    actor = _find(text, "actor", parts[0], names[: AETHERMANCER_SLOT + 1])
    skills = position.linked.skills[actor]
    skill = _find(text, f"action of {names[actor]}", parts[1], [each.name for each in skills])
    target = NOBODY
    if len(parts) == 3:
        target = actor if _folded(parts[2]) == "self" else _find(text, "target", parts[2], names)
    return Move(actor, skill, NOBODY if skills[skill].aims_at == NO_TARGET else target)


def _folded(text: str) -> str:
    return ":".join(" ".join(part.casefold().split()) for part in text.split(":"))


def _find(text: str, kind: str, name: str, names: Sequence[str]) -> int:
    for index, each in enumerate(names):
        if each and _folded(each) == _folded(name):
            return index
    raise InputError(f"move {text!r}: {unknown(kind, name.strip(), filter(None, names))}")


def _obstacle(position: Position, actor: int, index: int, legal: Sequence[Move]) -> str:
    record, name, skill = position.record, position.linked.names[actor], position.linked.skills[actor][index]
    if not skill.effects:
        return f"{skill.name} is not modelled"
    if actor == AETHERMANCER_SLOT:
        if record["artifact_used"]:
            return "an artifact was already used this round"
        if not record["charges"][index]:
            return f"{skill.name} has no charge left"
    elif not record["alive"] >> actor & 1:
        return f"{name} is dead"
    elif all(move.actor != actor for move in legal):
        return f"{name} has no turn now"
    elif skill.free and record["units"][actor]["used_this_round"] >> index & 1:
        return f"{skill.name} was already used this round"
    pool = dict(zip(aether.CODES, record["pools"][PLAYER].tolist(), strict=True))
    shortfall = sum(units if kind == "wild" else max(0, units - pool[kind]) for kind, units in skill.cost)
    if shortfall > pool["wild"]:
        cost = " and ".join(f"{units} {kind.title()}" for kind, units in skill.cost)
        return f"{skill.name} costs {cost} Aether, which the pool cannot pay"
    return f"{skill.name} has no target that meets its requirement"
