"""Explain plans to a player: the moves, the enemies' expected reply, the cost, and how they compare."""

from dataclasses import dataclass

import numpy as np

from aetherjudge.aethermancer.combat.codes import event
from aetherjudge.aethermancer.combat.narration import narrate
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY, NOBODY
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import Ranked
from aetherjudge.aethermancer.live.forecast import Cost, forecast
from aetherjudge.aethermancer.live.reasons import why_each_leads, why_it_loses
from aetherjudge.aethermancer.mod.names import shown_move, shown_name

_REPLIES = (event.USES, event.LOSES_TURN, event.RESETS)


@dataclass(frozen=True)
class ExplainedPlan:
    moves: tuple[str, ...]
    """As `play` takes them."""
    words: tuple[str, ...]
    score: float | None
    reply: tuple[str, ...]
    """What the enemies are forecast to do."""
    after: str
    """Each monster's HP once they have."""
    outcome: str | None
    why_it_loses: str | None
    """Where it falls short of the best plan."""
    cost: Cost
    why_it_leads: str | None
    """How it compares with the next plan."""


def explain_plans(
    game: Aethermancer, simulator: Simulator, start: Position, ranked: Ranked
) -> tuple[ExplainedPlan, ...]:
    told: list[ExplainedPlan] = []
    forecasts = [forecast(game, start, plan, score) for plan, score in ranked]
    for (plan, score), ahead, why in zip(ranked, forecasts, why_each_leads(forecasts), strict=True):
        end, reply = start, []
        for move in plan:
            end, log = simulator.trace(end, move)
            reply += narrate(log[np.isin(log["kind"], _REPLIES) & (log["actor"] >= FIRST_ENEMY)], end.linked)
        told.append(
            ExplainedPlan(
                tuple(shown_move(game.encode_move(start, move)) for move in plan),
                tuple(_in_words(start, move) for move in plan),
                score,
                tuple(reply),
                ahead.health,
                ahead.outcome,
                why_it_loses(ahead, forecasts[0]) if told else None,
                ahead.cost,
                why,
            )
        )
    return tuple(told)


def _in_words(position: Position, move: Move) -> str:
    names, action = position.linked.names, position.linked.skills[move.actor][move.skill].name
    target = "" if move.target == NOBODY else f" on {shown_name(names[move.target])}"
    return (
        f"Use {action}{target}"
        if move.actor == AETHERMANCER_SLOT
        else f"{names[move.actor]}: {action}{target}"
    )
