"""One decided pair, told move by move."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.replay import replay
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.episodes import Episodes
from aetherjudge.core.protocol import AnyGame, Outcome
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically
from aetherjudge.report.markup import Html, Macros, count, prose, stack
from aetherjudge.report.wording import words
from aetherjudge.study.paired.record import STORY_FILE, Results

_HTML = Macros(Path(__file__).with_name("story.html.j2"))


class ToldMove(BaseModel, frozen=True):
    text: str
    events: list[str]


class ToldTurn(BaseModel, frozen=True):
    moves: list[ToldMove]
    board: str
    """After the moves."""


class ToldFight(BaseModel, frozen=True):
    board: str
    """At the start."""
    turns: list[ToldTurn]
    outcome: Outcome


class Story(BaseModel, frozen=True):
    format: Literal[1] = 1
    snapshot: str
    winner: Side
    decided_by: str
    fights: dict[Side, ToldFight]


def write_story(folder: Path, game: AnyGame, corpus: Corpus, results: Results) -> None:
    """Replay one pair of the deciding bench into words, while the game is at hand."""
    if story := _tell(game, corpus, results.pairs(results.deciding()), results.record.chain_steps):
        write_atomically(folder / STORY_FILE, story.model_dump_json(indent=1) + "\n")


def _tell(game: AnyGame, corpus: Corpus, pairs: pl.DataFrame, chain_steps: Sequence[str]) -> Story | None:
    """The clearest pair won by the engine that won more: at the earliest step, and then the shortest."""
    decided = pairs.filter(pl.col("decided_by").is_in(list(chain_steps)))
    if decided.is_empty() or isinstance(game, Episodes) or "baseline_games" in pairs.columns:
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


def _fight(game: AnyGame, corpus: Corpus, pair: Mapping[str, Any], side: Side) -> ToldFight:
    played = replay(game, corpus, pair, side)
    describe = getattr(game, "describe", lambda state: "")
    narrate: Callable[..., list[str]] = getattr(game, "narrate", lambda world, state, move: [])
    turns = []
    for _, group in groupby(played.steps, key=lambda step: step.decision):
        steps = list(group)
        moves = [
            ToldMove(text=each.text, events=narrate(played.world, each.before, each.move)) for each in steps
        ]
        turns.append(ToldTurn(moves=moves, board=describe(steps[-1].after)))
    return ToldFight(board=describe(played.start), turns=turns, outcome=pair[f"{side}_outcome"])


def one_pair(results: Results, folder: Path | str) -> Html:
    """Both engines' fights side by side. Every decision is folded away but the one where they part."""
    path = Path(folder) / STORY_FILE
    if not path.exists():
        return prose("No pair was decided by play, so there is none to tell.")
    refuse_later_format(path, text := read_text(path))
    story, bench = Story.model_validate_json(text), results.deciding()
    names = {"baseline": results.record.baseline, "candidate": results.record.candidate_in(bench.cell)}
    fights = [story.fights[side] for side in SIDES]
    turns = list(zip_longest(*(fight.turns for fight in fights)))
    parting = next((at for at, (theirs, ours) in enumerate(turns) if theirs != ours), 0)
    endings = [
        f"{names[side]} ends in {fight.outcome} after {count(len(fight.turns), 'decision')}"
        for side, fight in zip(SIDES, fights, strict=True)
    ]
    introduction = prose(
        f"Snapshot {story.snapshot} of the {results.record.corpus_name(bench.role)}, in the "
        f"{bench.world} world: {', and '.join(endings)}. They part at decision {parting + 1}, and the "
        f"{story.winner} wins the pair on {words(story.decided_by)}. This pair was picked for being clear "
        "and short, not typical."
    )
    sides = list(zip(names.values(), fights, strict=True))
    return stack(introduction, _HTML.both_fights(sides, len(turns), parting))
