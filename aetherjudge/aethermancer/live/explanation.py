"""Explain plans to a player: the moves, the enemies' expected reply, and why a runner-up is worse."""

from dataclasses import dataclass

import numpy as np

from aetherjudge.aethermancer.combat.codes import event
from aetherjudge.aethermancer.combat.narration import narrate
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY, NOBODY, UNITS
from aetherjudge.aethermancer.engines.score import explain
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import Ranked
from aetherjudge.aethermancer.mod.names import shown_move, shown_name

_REPLIES = (event.USES, event.LOSES_TURN, event.RESETS)
_MOST_REASONS = 3
_FACTS = {
    "ally_hp": (1, "your side has {} less HP"),
    "enemy_hp": (-1, "the enemies have {} more HP"),
    "artifact_charges": (1, "artifacts have {} fewer charges"),
    "ally_corruption": (-1, "your side has {} more Corruption"),
}
_TERMS = {
    "threat": "the enemies threaten more",
    "contextual_dot": "less damage over time is set up",
    "poise_progress": "less Poise is broken",
    "aether_stock": "less useful Aether is left",
    "ally_statuses": "your side's statuses are worse",
    "enemy_statuses": "the enemies' statuses are better",
}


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


def explain_plans(
    game: Aethermancer, simulator: Simulator, start: Position, ranked: Ranked
) -> tuple[ExplainedPlan, ...]:
    told: list[ExplainedPlan] = []
    best = start
    for plan, score in ranked:
        end, reply = start, []
        for move in plan:
            end, log = simulator.trace(end, move)
            reply += narrate(log[np.isin(log["kind"], _REPLIES) & (log["actor"] >= FIRST_ENEMY)], end.linked)
        best = best if told else end
        told.append(
            ExplainedPlan(
                tuple(shown_move(game.encode_move(start, move)) for move in plan),
                tuple(_in_words(start, move) for move in plan),
                score,
                tuple(reply),
                _health(start, end),
                game.outcome(end),
                _why_it_loses(game, best, end) if told else None,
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


def _fighters(position: Position) -> list[int]:
    return [slot for slot in range(UNITS) if position.header.alive >> slot & 1 and slot != AETHERMANCER_SLOT]


def _health(start: Position, end: Position) -> str:
    units, left = end.record["units"], _fighters(end)

    def fate(slot: int) -> str:
        return str(units["hp"][slot]) if slot in left else "captured" if units["captured"][slot] else "dead"

    return ", ".join(f"{start.linked.names[slot]} {fate(slot)}" for slot in _fighters(start))


def _why_it_loses(game: Aethermancer, best: Position, other: Position) -> str:
    """Compares the two forecasts at the end of this round. The engine's choice may rest on later ones."""
    if game.outcome(best) == "victory" != game.outcome(other):
        return "it does not end the fight this round"
    names, ours, theirs = best.linked.names, set(_fighters(best)), set(_fighters(other))
    reasons = [f"{names[slot]} dies" for slot in sorted(ours - theirs) if slot < FIRST_ENEMY]
    reasons += [f"{names[slot]} survives" for slot in sorted(theirs - ours) if slot >= FIRST_ENEMY]
    ahead, behind = game.facts(best), game.facts(other)
    for fact, (sign, words) in _FACTS.items():
        if (gap := sign * (ahead[fact] - behind[fact])) > 0:
            reasons.append(words.format(gap))
    better, worse = explain(best), explain(other)
    gaps = sorted(((better[term] - worse[term], words) for term, words in _TERMS.items()), reverse=True)
    reasons += [words for gap, words in gaps if gap >= 1]
    return (
        ", ".join(reasons[:_MOST_REASONS])
        or "no worse after this round; the engine's look further on decides"
    )
