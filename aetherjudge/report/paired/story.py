"""One decided pair, told move by move."""

from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.files import read_text, refuse_later_format
from aetherjudge.games.protocol import Outcome
from aetherjudge.report.markup import Html, count, prose, stack
from aetherjudge.report.paired.results import STORY_FILE, Results
from aetherjudge.report.wording import words


class Move(BaseModel, frozen=True):
    text: str
    events: list[str]


class Turn(BaseModel, frozen=True):
    moves: list[Move]
    board: str
    """After the moves."""


class Fight(BaseModel, frozen=True):
    board: str
    """At the start."""
    turns: list[Turn]
    outcome: Outcome


class Story(BaseModel, frozen=True):
    format: Literal[1] = 1
    snapshot: str
    winner: Side
    decided_by: str
    fights: dict[Side, Fight]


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
        f"Snapshot {story.snapshot} of the {bench.role} corpus, in the {bench.world} world: "
        f"{', and '.join(endings)}. They part at decision {parting + 1}, and the {story.winner} wins the "
        f"pair on {words(story.decided_by)}. This pair was picked for being clear and short, not typical."
    )
    decision = Html('<details{}><summary>Decision {}</summary><div class="sides">\n{}\n</div></details>')
    decisions = (
        decision.format(
            " open" if at == parting else "",
            at + 1,
            stack(*map(_side, names.values(), fights, both)),
        )
        for at, both in enumerate(turns)
    )
    last = Html("<div><h4>{}: {}</h4>{}</div>")
    lasts = (
        last.format(name, fight.outcome, _board(fight.turns[-1].board))
        for name, fight in zip(names.values(), fights, strict=True)
    )
    closing = Html('<div class="sides">{}</div>').format(stack(*lasts))
    return stack(introduction, _board(fights[0].board), *decisions, closing)


def _side(name: str, fight: Fight, turn: Turn | None) -> Html:
    if turn is None:
        told = Html("<p><small>Already over: {}.</small></p>").format(fight.outcome)
    else:
        item = Html("<li><code>{}</code><small>{}</small></li>")
        moves = stack(*(item.format(move.text, " ".join(move.events)) for move in turn.moves))
        told = Html("<ol>{}</ol>{}").format(moves, _board(turn.board))
    return Html("<div><h4>{}</h4>{}</div>").format(name, told)


def _board(text: str) -> Html:
    return Html('<pre class="board">{}</pre>').format(text) if text else Html()
