"""One decided pair, told move by move."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, Field

from aetherjudge.bench.plan import SIDES, Side, other
from aetherjudge.bench.replay import replay
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.episodes import Episodes
from aetherjudge.core.measures import BUILT_IN
from aetherjudge.core.protocol import AnyGame, Outcome
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.phrases import opening
from aetherjudge.report.markup import Html, Macros, count, prose, stack
from aetherjudge.report.wording import figure
from aetherjudge.study.paired.evidence import SOUND
from aetherjudge.study.paired.record import STORY_FILE, Results

_HTML = Macros(Path(__file__).with_name("story.html.j2"))
_AS_OUTCOME = {"win": "victory", "draw": "draw", "loss": "defeat"}
_VERBS = {"victory": "wins", "draw": "draws", "defeat": "loses"}
_LONGEST_TOLD = 12
_BEFORE, _AFTER = 2, 4
"""The decisions of a longer trial that are told, round the one where the engines part."""


def _optional() -> Any:
    return Field(default=None, exclude_if=lambda given: given is None)


class ToldMove(BaseModel, frozen=True):
    text: str
    events: list[str]


class ToldTurn(BaseModel, frozen=True):
    moves: list[ToldMove]
    board: str
    """After the moves."""
    mover: Side | None = _optional()
    """In a match, who made them."""


class Cut(BaseModel, frozen=True):
    """What is kept of a long trial, besides a few of its decisions."""

    first: int
    """The number of the first that is told, from 0."""
    decisions: int
    board: str
    """At the end."""


class ToldFight(BaseModel, frozen=True):
    board: str
    """At the start."""
    turns: list[ToldTurn]
    outcome: Outcome | Literal["finished"]
    """In a match, that of the engine that moved first."""
    score: float | None = _optional()
    """An episode's return."""
    cut: Cut | None = _optional()

    @property
    def decisions(self) -> int:
        return self.cut.decisions if self.cut else len(self.turns)

    @property
    def last_board(self) -> str:
        return self.cut.board if self.cut else self.turns[-1].board if self.turns else self.board


class Story(BaseModel, frozen=True):
    format: Literal[1] = 1
    snapshot: str
    winner: Side
    decided_by: str
    fights: dict[Side, ToldFight]


def write_story(folder: Path, game: AnyGame, corpus: Corpus, results: Results) -> None:
    """Replay one pair of the deciding bench into words, while the game is at hand."""
    pairs, record = results.pairs(results.deciding()).filter(SOUND), results.record
    own = record.measure not in BUILT_IN
    if pair := _clearest_gain(pairs, record.measure) if own else _clearest_win(pairs, record.chain_steps):
        story = Story(
            snapshot=pair["snapshot"],
            winner="candidate" if pair["raw"] > 0 else "baseline",
            decided_by=pair["decided_by"],
            fights={side: _fight(game, corpus, pair, side) for side in SIDES},
        )
        write_atomically(folder / STORY_FILE, story.model_dump_json(indent=1) + "\n")


def _won_by_the_leader(pairs: pl.DataFrame, lead: pl.Expr) -> pl.DataFrame:
    return pairs.filter(lead > 0 if pairs.select(lead.sum()).item() >= 0 else lead < 0)


def _clearest_win(pairs: pl.DataFrame, chain_steps: Sequence[str]) -> dict[str, Any] | None:
    """Of the pairs won by the engine that won more: one decided at the earliest step, and short."""
    won = _won_by_the_leader(pairs.filter(pl.col("decided_by").is_in(list(chain_steps))), pl.col("raw"))
    return min(
        won.iter_rows(named=True),
        key=lambda row: (
            chain_steps.index(row["decided_by"]),
            "draw" in row.get("candidate_games", ()),
            not row["trigger"],
            row["baseline_decisions"] + row["candidate_decisions"],
        ),
        default=None,
    )


def _clearest_gain(pairs: pl.DataFrame, measure: str) -> dict[str, Any] | None:
    """By a game's own measure: the shortest of the larger half of the leader's gains."""
    gain = pl.col(f"gain_{measure}")
    large = _won_by_the_leader(pairs, gain).filter(gain.abs() >= gain.abs().median())
    told = large.with_columns(raw=gain.sign(), decided_by=pl.lit(measure)).iter_rows(named=True)
    return min(told, key=lambda row: row["baseline_decisions"] + row["candidate_decisions"], default=None)


def told_decisions(pair: Mapping[str, Any]) -> slice:
    """All of a short pair's decisions. Of a long one, a few round the first that differs."""
    trials = [pair[f"{side}_moves"] for side in SIDES]
    if max(map(len, trials)) <= _LONGEST_TOLD:
        return slice(None)
    parting = _parting(*trials) or 0
    return slice(max(0, parting - _BEFORE), parting + _AFTER)


def _parting(theirs: Sequence[object], ours: Sequence[object]) -> int | None:
    return next((at for at, (one, another) in enumerate(zip_longest(theirs, ours)) if one != another), None)


def _fight(game: AnyGame, corpus: Corpus, pair: Mapping[str, Any], side: Side) -> ToldFight:
    told, decisions = told_decisions(pair), pair[f"{side}_moves"]

    def cut(board: str) -> Cut | None:
        return Cut(first=told.start, decisions=len(decisions), board=board) if told.stop else None

    if isinstance(game, Episodes):
        turns = [ToldTurn(moves=[ToldMove(text=each[0], events=[])], board="") for each in decisions[told]]
        return ToldFight(
            board="", turns=turns, outcome="finished", score=pair[f"{side}_chain"][0], cut=cut("")
        )

    played, games = replay(game, corpus, pair, side), pair.get(f"{side}_games")
    describe = getattr(game, "describe", lambda state: "")
    narrate: Callable[..., list[str]] = getattr(game, "narrate", lambda world, state, move: [])
    seat = getattr(game, "seat", lambda state: 0)
    turns = []
    for steps in [list(group) for _, group in groupby(played.steps, key=lambda step: step.decision)][told]:
        moves = [
            ToldMove(text=each.text, events=narrate(played.world, each.before, each.move)) for each in steps
        ]
        mover = (side if seat(steps[0].before) == seat(played.start) else other(side)) if games else None
        turns.append(ToldTurn(moves=moves, board=describe(steps[-1].after), mover=mover))
    outcome = _AS_OUTCOME[games[0]] if games else pair[f"{side}_outcome"]
    return ToldFight(
        board=describe(played.start), turns=turns, outcome=outcome, cut=cut(describe(played.final))
    )


def one_pair(results: Results, folder: Path | str) -> Html:
    """Both engines' trials side by side. Every decision is folded away but the one where they part."""
    path = Path(folder) / STORY_FILE
    if not path.exists():
        return prose("No pair was decided by play, so there is none to tell.")
    refuse_later_format(path, text := read_text(path))
    story, bench, terms = Story.model_validate_json(text), results.deciding(), results.record.terms
    names = {"baseline": results.record.baseline, "candidate": results.record.candidate_in(bench.cell)}
    fights = [story.fights[side] for side in SIDES]
    first, told = fights[0].cut.first if fights[0].cut else 0, max(len(each.turns) for each in fights)
    parting = _parting(*([(turn.moves, turn.board) for turn in each.turns] for each in fights))
    endings = [_ending(name, fight, terms) for name, fight in zip(names.values(), fights, strict=True)]
    parted = "They make the same moves" if parting is None else f"They part at decision {first + parting + 1}"
    world = terms.world(bench.world)
    where = f"{results.record.corpus_name(bench.role)}{world and f',{world}'}"
    shown = f" Only decisions {first + 1} to {first + told} are shown." * bool(fights[0].cut)
    introduction = prose(
        f"{opening(terms.item if world else terms.cluster)} {story.snapshot} of the {where}: "
        f"{', and '.join(endings)}. {parted}, and the {story.winner} wins the pair on "
        f"{terms.name(story.decided_by)}. This pair was picked for being clear and short, not typical.{shown}"
    )
    sides = [
        (f"Opened by {name}" if terms.play == "match" else name, fight, _result(fight, terms))
        for name, fight in zip(names.values(), fights, strict=True)
    ]
    return stack(introduction, _HTML.both_fights(sides, names, first, told, parting))


def _result(fight: ToldFight, terms: Terms) -> str:
    if terms.play == "match":
        return f"it {_VERBS[fight.outcome]}"
    return fight.outcome if fight.score is None else f"a {terms.score} of {figure(fight.score, digits=6)}"


def _ending(name: str, fight: ToldFight, terms: Terms) -> str:
    after = f"after {count(fight.decisions, 'decision')}"
    if terms.play == "match":
        return f"{name} {_VERBS[fight.outcome]} the game that it opens {after}"
    return f"{name} ends {'in' if fight.score is None else 'with'} {_result(fight, terms)} {after}"
