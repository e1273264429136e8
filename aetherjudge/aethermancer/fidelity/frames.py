"""Judging one frame."""

from dataclasses import dataclass, field
from typing import Literal

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator, position_of
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT
from aetherjudge.aethermancer.fidelity.capture import Frame
from aetherjudge.aethermancer.fidelity.mechanics import exercised
from aetherjudge.aethermancer.fidelity.observation import Difference, Observation
from aetherjudge.aethermancer.fidelity.search import RollSearch
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.move_text import name_move
from aetherjudge.io.errors import InputError

Severity = Literal["P0", "P1", "P2", "P3"]

TOO_MANY_ROLLS = "too many rolls to try"
DIFFERS_UNMODELLED = "it differs, and holds something unmodelled"

_TIER_1 = ("hp", "shield", "alive", "captured")
_OUTCOMES = ("alive", "captured", "outcome")


@dataclass(frozen=True)
class FrameResult:
    unjudged: str | None = None
    """Why the frame could not be judged, if so."""
    severity: Severity | None = None
    differences: tuple[str, ...] = ()
    size: int = 0
    """The largest difference in one figure."""
    exercised: frozenset[str] = field(default_factory=frozenset)
    suspects: frozenset[str] = field(default_factory=frozenset)
    """The mechanics that bore on a figure that differs."""
    tier_1: tuple[int, int] = (0, 0)
    """Figures that agree, and figures compared: HP, Shield, existence and death of each monster."""
    trace_judged: bool = False


def judge_frame(frame: Frame, game: Aethermancer, simulator: Simulator, budget: int) -> FrameResult:
    if frame.moves is None:
        return FrameResult("the moves are not known")
    if not 0 <= frame.next.round - frame.state.round <= 1:
        return FrameResult("it spans more than one round")
    start = game.position(frame.state)
    moves = _moves(start, frame.moves)
    if moves is None:
        return FrameResult("a move is not modelled")
    observation = Observation(position_of(frame.next, game.rules, game.content), frame.unobserved)
    search = RollSearch(simulator, start, moves, observation, budget)
    finding = search.run()
    if finding.status == "undecided":
        return FrameResult(TOO_MANY_ROLLS)
    if finding.status == "unexplained" and frame.provenance == "live" and game.unmodelled(start):
        return FrameResult(DIFFERS_UNMODELLED)

    nearest = search.replay(finding.nearest.tape, logged=True)
    touched = exercised(start, nearest.logs, game.content)
    found = observation.differences(nearest.end, finding.kinds_searched)
    found = [each for each in found if not (each.cosmetic and each.field == "aether")]
    real = [each for each in found if not each.cosmetic]
    monsters = len(frame.state.allies + frame.state.enemies)
    wrong = sum(each.field in _TIER_1 and each.slot != AETHERMANCER_SLOT for each in real)
    told = [str(each) for each in real or found]
    suspects = {
        name for name, touches in touched.items() if any(_bears(touches, each) for each in real or found)
    }

    severity: Severity | None = None
    trace_judged = False
    if nearest.moves_made < len(moves):
        severity, told = "P0", [f"{frame.moves[nearest.moves_made]} was played, and no roll makes it legal"]
        refused = moves[nearest.moves_made]
        suspects |= {f"action {start.linked.skills[refused.actor][refused.skill].name}"}
    elif real:
        severity = "P0" if any(each.field in _OUTCOMES for each in real) else "P1"
    elif frame.trace is not None:
        path = RollSearch(simulator, start, moves, observation, budget, frame.trace).run(nearest.tape)
        trace_judged = path.status != "undecided"
        if path.status == "unexplained":
            severity, told, suspects = (
                "P2",
                ["the next state agrees, but the events that led to it do not"],
                set(touched),
            )
    # Cosmetic figures are not searched for, so one is charged only where no roll could have set it.
    if severity is None and found and not any(map(search.matters, nearest.faces)):
        severity = "P3"
    return FrameResult(
        severity=severity,
        differences=tuple(told) if severity else (),
        size=max((abs(each.simulated - each.observed) for each in real), default=0),
        exercised=frozenset(touched) | suspects,
        suspects=frozenset(suspects),
        tier_1=(len(_TIER_1) * monsters - wrong, len(_TIER_1) * monsters),
        trace_judged=trace_judged,
    )


def _moves(start: Position, texts: tuple[str, ...]) -> list[Move] | None:
    try:
        moves = [name_move(start, text) for text in texts]
    except InputError:
        return None
    return moves if all(start.linked.skills[move.actor][move.skill].effects for move in moves) else None


def _bears(touches: set[tuple[int, str]], difference: Difference) -> bool:
    return (difference.slot, difference.field) in touches
