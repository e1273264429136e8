"""Export the beam's best plans for each snapshot, as rows that can be stored and hashed."""

from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.engines.weights import POINT
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.move_text import name_move
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.files import digest

BEAM = EngineSpec("beam")


class Candidate(BaseModel, frozen=True, extra="forbid"):
    """Scores are the beam's, in hundredths of a point."""

    moves: tuple[str, ...]
    score: int
    leaf_score: int


class CandidateRow(BaseModel, frozen=True, extra="forbid"):
    """One decision. A candidate's id is its place here, from 0 for the plan that the beam plays."""

    snapshot: str
    combat: str
    candidates: tuple[Candidate, ...]


def export(game: Aethermancer, corpus: Corpus, top_k: int) -> Iterator[tuple[Position, CandidateRow]]:
    beam = BEAM.build_ranking(game)
    for snapshot, state in undecided(game, corpus):
        candidates = tuple(
            Candidate(
                moves=tuple(game.encode_move(state, move) for move in each.plan),
                score=round(POINT * each.score),
                leaf_score=round(POINT * each.leaf_score),
            )
            for each in beam.top_k(state, top_k).plans
        )
        yield state, CandidateRow(snapshot=snapshot.id, combat=snapshot.combat, candidates=candidates)


def plans_of(state: Position, candidates: Sequence[Candidate]) -> list[tuple[Move, ...]]:
    moves = {text: name_move(state, text) for text in {text for each in candidates for text in each.moves}}
    return [tuple(moves[text] for text in each.moves) for each in candidates]


def content_hash(rows: Iterable[BaseModel]) -> str:
    return digest([row.model_dump(mode="json") for row in rows])
