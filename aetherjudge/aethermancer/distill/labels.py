"""Label each candidate plan: the beam finishes the fight after it, and the endings are compared."""

import functools
from collections.abc import Sequence
from enum import IntEnum
from typing import Literal

from pydantic import BaseModel

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.distill.export import CandidateRow, plans_of
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import AnyEngine, Decision

Chain = tuple[int, ...]
Confidence = Literal["high", "medium", "low", "none"]
_CONFIDENCE: dict[str, Confidence] = {"outcome": "high", "allies_alive": "high", "final_score": "low"}


class Grade(IntEnum):
    """How a candidate's ending stands against the best of its row."""

    WORSE = 0
    STRICT_TIE = 1
    """Behind on the final score alone."""
    BEST = 2


class RowLabels(BaseModel, frozen=True, extra="forbid"):
    """For one row. Each tuple has an item for each candidate."""

    snapshot: str
    oracle_beats_beam_top: tuple[bool, ...]
    oracle_score_delta_vs_beam_top: tuple[int, ...]
    """In the ending's final score."""
    oracle_top_candidate_id: int
    """Among equal endings, the first in the beam's order, as the reranker has it."""
    oracle_label_confidence: Confidence
    """By the step of the chain that puts the best ending ahead of the next best."""
    grades: tuple[Grade, ...]


def label(game: Aethermancer, beam: AnyEngine, state: Position, row: CandidateRow) -> RowLabels:
    """Every rollout is played to its end, just as the reranker plays it."""
    plans = plans_of(state, row.candidates)
    chains = [game.chain(play_out(game, game, beam, state, forced=plan).final) for plan in plans]
    best = max(chains)
    next_best = max((chain for chain in chains if chain != best), default=best)
    steps = (step for step, a, b in zip(game.chain_steps, best, next_best, strict=True) if a != b)
    return RowLabels(
        snapshot=row.snapshot,
        oracle_beats_beam_top=tuple(chain > chains[0] for chain in chains),
        oracle_score_delta_vs_beam_top=tuple(chain[-1] - chains[0][-1] for chain in chains),
        oracle_top_candidate_id=chains.index(best),
        oracle_label_confidence=next((_CONFIDENCE.get(step, "medium") for step in steps), "none"),
        grades=_grades(chains),
    )


def grade(game: Aethermancer, beam: AnyEngine, state: Position, row: CandidateRow) -> tuple[Grade, ...]:
    """The `grades` of `label`, which are all that a student learns from, for less work."""
    finisher = _Finisher(game, beam)
    chains = []
    for plan in plans_of(state, row.candidates):
        try:
            chains.append(game.chain(play_out(game, game, finisher, state, forced=plan).final))
        except _OutdoneError:
            chains.append(())
        finisher.best = max(chains)
    return _grades(chains)


def _grades(chains: Sequence[Chain]) -> tuple[Grade, ...]:
    best = max(chains)
    return tuple(Grade((chain == best) + (chain[:-1] == best[:-1])) for chain in chains)


class _OutdoneError(Exception):
    """The rollout can no longer tie with the best ending, even leaving out the final score."""


class _Finisher:
    def __init__(self, game: Aethermancer, beam: AnyEngine) -> None:
        self._game, self._decide = game, functools.cache(beam.decide)
        self.best: Chain = ()

    def decide(self, state: Position) -> Decision[Move]:
        if self.best[:-1] > self._game.best_chain(state)[:-1]:
            raise _OutdoneError
        return self._decide(state)
