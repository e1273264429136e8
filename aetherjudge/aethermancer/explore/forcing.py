"""Forcing moves in a fight, so that they are the only thing that differs from what was played."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.explore.fights import Fight, Moment, Setting
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import AnyEngine, World
from aetherjudge.io.errors import InputError

_TAKES_OVER = "The record was not played by this engine, which takes over here, in the exact world."
_PLAYS_OTHERWISE = (
    "Asked again, the engine does not make the moves on record: it has changed since, or depends on time or "
    "on chance other than its rng. What follows is how it plays now."
)


def force(fight: Fight, at: int, plan: Sequence[Move], name: str) -> Fight:
    """The fight from a moment on, if a plan is played there as far as luck allows."""
    setting, state = fight.setting, fight.moment(at).state
    if fight.is_recorded:
        fight, at = Fight(name, setting, (Moment(state, forced=True),), None, caveat=_TAKES_OVER), 0
    steps, after = playable(setting, state, plan)
    on_record = zip((setting.game.encode_move(*step) for step in steps), fight.moves_from(at), strict=False)
    agreed = len(list(takewhile(lambda texts: texts[0] == texts[1], on_record)))
    same = replace(fight, name=name, past=fight.history(at), moments=fight.moments[at:])
    if agreed == len(steps):
        # Nothing differs. To ask the engine here would make it plan again in the middle of its plan.
        return same
    # The engine makes the decision that is overruled too, and so draws from its stream as it did.
    engine, repeats = resume(fight, at + agreed + 1)
    decision = same.moments[agreed].decision
    forced = tuple(setting.moment(*step, decision, forced=True) for step in steps[agreed:])
    rest = play_out(setting.game, setting.new_world(), engine, after)
    return replace(
        same,
        moments=same.moments[:agreed] + forced + setting.moments(rest, decision + 1),
        final=rest.final,
        caveat=fight.caveat if repeats else _PLAYS_OTHERWISE,
    )


def resume(fight: Fight, until: int) -> tuple[AnyEngine, bool]:
    """The fight's engine, with the random stream and the memory that it had before a moment.

    It is asked about each earlier decision again. Also returns whether it gave the answers on record.
    """
    game, engine, repeats = fight.setting.game, fight.setting.new_engine(), True
    for _, group in groupby(fight.history(until), lambda moment: moment.decision):
        moments = list(group)
        own = [game.decode_move(each.state, each.played[0]) for each in moments if not each.forced]
        repeats &= list(engine.decide(moments[0].state).plan[: len(own)]) == own
    return engine, repeats


def playable(
    setting: Setting, state: Position, plan: Sequence[Move]
) -> tuple[list[tuple[Position, Move]], Position]:
    """The moves of a plan that a trial would make, each with its position, and the position after them."""
    game, world, start, steps = setting.game, setting.new_world(), state, []
    for move in plan:
        if game.decision_ended(start, state) or move not in game.legal_moves(state):
            break
        steps.append((state, move))
        state = world.apply(state, move)
    if not steps:
        raise InputError(
            f"engine {setting.engine.key}: ranks a plan with no legal first move; mend its top_k"
        )
    return steps, state


def read_plan(setting: Setting, start: Position, texts: Sequence[str]) -> list[Move]:
    """The moves that texts name. They must be possible with the fight's luck, or else in the forecast."""
    game = setting.game

    def read(world: World[Position, Move]) -> list[Move]:
        state, plan = start, []
        for text in texts:
            if game.decision_ended(start, state):
                raise InputError(
                    f"move {text!r}: comes after the enemies' turn or the fight's end, where a plan stops; "
                    "leave it out, or force it in the fight that this what-if gives"
                )
            plan.append(game.decode_move(state, text))
            state = world.apply(state, plan[-1])
        return plan

    if not texts or not all(isinstance(text, str) for text in texts):
        raise InputError(
            "move: give a move as text, a list of such moves, or one of the plans of `top_plans`"
        )
    try:
        return read(setting.new_world())
    except InputError:
        return read(game)
