"""Choosing one decided pair, and replaying it into words while the game is at hand."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

import polars as pl

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.replay import replay
from aetherjudge.corpus.model import Corpus
from aetherjudge.games.protocol import AnyGame
from aetherjudge.report.paired.story import Fight, Move, Story, Turn


def tell(game: AnyGame, corpus: Corpus, pairs: pl.DataFrame, chain_steps: Sequence[str]) -> Story | None:
    """The clearest pair won by the engine that won more: at the earliest step, and then the shortest."""
    decided = pairs.filter(pl.col("decided_by").is_in(list(chain_steps)))
    if decided.is_empty():
        return None
    leader = 1 if decided["raw"].sum() >= 0 else -1
    pair = min(
        decided.filter(pl.col("raw") == leader).iter_rows(named=True),
        key=lambda row: (
            chain_steps.index(row["decided_by"]),
            not row["trigger"],
            row["baseline_decisions"] + row["candidate_decisions"],
        ),
    )
    return Story(
        snapshot=pair["snapshot"],
        winner="candidate" if leader > 0 else "baseline",
        decided_by=pair["decided_by"],
        fights={side: _fight(game, corpus, pair, side) for side in SIDES},
    )


def _fight(game: AnyGame, corpus: Corpus, pair: Mapping[str, Any], side: Side) -> Fight:
    played = replay(game, corpus, pair, side)
    describe = getattr(game, "describe", lambda state: "")
    narrate: Callable[..., list[str]] = getattr(game, "narrate", lambda world, state, move: [])
    turns = []
    for _, group in groupby(played.steps, key=lambda step: step.decision):
        steps = list(group)
        moves = [Move(text=each.text, events=narrate(played.world, each.before, each.move)) for each in steps]
        turns.append(Turn(moves=moves, board=describe(steps[-1].after)))
    return Fight(board=describe(played.start), turns=turns, outcome=pair[f"{side}_outcome"])
