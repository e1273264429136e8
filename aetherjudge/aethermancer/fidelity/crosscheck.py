"""Cross-check a capture: judge each frame, then group the drifts by the mechanic likeliest at fault."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel
from tqdm import tqdm

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator, Tape, position_of
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT
from aetherjudge.aethermancer.fidelity.bias import Prediction, biases, predict
from aetherjudge.aethermancer.fidelity.capture import Capture, Transition, cast_of
from aetherjudge.aethermancer.fidelity.mechanics import MECHANICS, TOLERANCES, exercised
from aetherjudge.aethermancer.fidelity.observation import Observation, ValueMismatch
from aetherjudge.aethermancer.fidelity.perks import PerksByName, PerkSearch, perks_of
from aetherjudge.aethermancer.fidelity.search import RollSearch
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.move_text import name_move
from aetherjudge.io.errors import InputError, unknown

Severity = Literal["P0", "P1", "P2", "P3"]

SPANS_ROUNDS = "it spans more than one round"
TOO_MANY_ROLLS = "too many rolls to try"
DIFFERS_UNMODELLED = "it differs, and holds something unmodelled"
PERKS_EXPLAIN = "a legal perk explains it"
TOO_SELDOM = "it differs, but too seldom to rule out perks or a misread move"

_PERK_TRIES = 500
_LEAST_FRAMES, _LEAST_COMBATS, _LEAST_SHARE = 3, 2, 0.05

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
    fields: frozenset[str] = field(default_factory=frozenset)
    """What differs under the nearest rolls, such as `hp`."""
    rolls: Tape = field(default_factory=dict)
    """Those that come nearest to what was seen."""


def judge_frame(frame: Transition, game: Aethermancer, simulator: Simulator, budget: int) -> FrameResult:
    if frame.moves is None:
        return FrameResult("the moves are not known")
    if not 0 <= frame.next.round - frame.state.round <= 1:
        return FrameResult(SPANS_ROUNDS)
    start = game.position(frame.state)
    moves = _moves(start, frame.moves)
    if moves is None:
        return FrameResult("a move is not modelled")
    observation = Observation(position_of(frame.next, game.rules, game.content), frame.unobserved)
    search = RollSearch(simulator, start, moves, observation, budget)
    finding = search.run()
    hidden = "perks" in frame.unobserved
    if hidden and finding.status != "explained":
        by_perks = PerkSearch(simulator, start, game.content, observation).fit(moves, _PERK_TRIES)
        if by_perks.fits:
            return FrameResult(PERKS_EXPLAIN)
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
    trace_judged, rolls = False, nearest.tape
    if nearest.moves_made < len(moves):
        severity, told = "P0", [f"{frame.moves[nearest.moves_made]} was played, and no roll makes it legal"]
        refused = moves[nearest.moves_made]
        suspects |= {f"action {start.linked.skills[refused.actor][refused.skill].name}"}
    elif real:
        severity = _severity(real)
    elif frame.trace is not None:
        path = RollSearch(simulator, start, moves, observation, budget, frame.trace).run(nearest.tape)
        trace_judged = path.status != "undecided"
        rolls = path.nearest.tape if path.status == "explained" else rolls
        if path.status == "unexplained":
            severity, told, suspects = (
                "P2",
                ["the next state agrees, but the events that led to it do not"],
                set(touched),
            )
    # Cosmetic figures are not searched for, so one is charged only where no roll could have set it.
    if severity is None and found and not hidden and not any(map(search.matters, nearest.faces)):
        severity = "P3"
    return FrameResult(
        severity=severity,
        differences=tuple(told) if severity else (),
        size=max((abs(each.simulated - each.observed) for each in real), default=0),
        exercised=frozenset(touched) | suspects,
        suspects=frozenset(suspects),
        tier_1=(len(_TIER_1) * monsters - wrong, len(_TIER_1) * monsters),
        trace_judged=trace_judged,
        fields=_fields(real, nearest.moves_made == len(moves)),
        rolls=rolls,
    )


def _severity(differences: list[ValueMismatch]) -> Severity:
    return "P0" if any(each.field in _OUTCOMES for each in differences) else "P1"


def _predictions(
    frame: Transition, guessed: PerksByName, game: Aethermancer, simulator: Simulator
) -> list[Prediction]:
    start = game.position(frame.state)
    moves = _moves(start, frame.moves or ())
    if not moves or (frame.provenance == "live" and game.unmodelled(start)):
        return []
    observation = Observation(position_of(frame.next, game.rules, game.content), frame.unobserved)
    return predict(simulator, start, game.content, moves, observation, guessed)


def _charged(
    frame: Transition, result: FrameResult, mechanic: str, misses: list[ValueMismatch]
) -> FrameResult:
    """A frame that bears out a mechanic's bias, whatever might explain it alone."""
    if not result.severity:
        compared = len(_TIER_1) * len(frame.state.allies + frame.state.enemies)
        result = FrameResult(
            severity=_severity(misses),
            differences=tuple(map(str, misses)),
            size=max(abs(each.simulated - each.observed) for each in misses),
            exercised=result.exercised,
            tier_1=(compared - sum(each.field in _TIER_1 for each in misses), compared),
            fields=_fields(misses, legal=True),
        )
    return replace(result, exercised=result.exercised | {mechanic}, suspects=frozenset({mechanic}))


def fields_under(rolls: Tape, frame: Transition, game: Aethermancer, simulator: Simulator) -> frozenset[str]:
    """What differs from the frame if it is replayed with these very rolls."""
    start = game.position(frame.state)
    moves = _moves(start, frame.moves or ())
    if moves is None:
        return _fields([], legal=False)
    observation = Observation(position_of(frame.next, game.rules, game.content), frame.unobserved)
    played = RollSearch(simulator, start, moves, observation, budget=0).replay(rolls)
    real = [each for each in observation.differences(played.end, kinds=True) if not each.cosmetic]
    return _fields(real, played.moves_made == len(moves))


def _fields(differences: list[ValueMismatch], legal: bool) -> frozenset[str]:
    """A replay stops at an illegal move, so its figures then mean nothing."""
    return frozenset(each.field for each in differences) if legal else frozenset({"legal moves"})


def _moves(start: Position, texts: tuple[str, ...]) -> list[Move] | None:
    try:
        moves = [name_move(start, text) for text in texts]
    except InputError:
        return None
    return moves if all(start.linked.skills[move.actor][move.skill].effects for move in moves) else None


def _bears(touches: set[tuple[int, str]], difference: ValueMismatch) -> bool:
    return (difference.slot, difference.field) in touches


BUDGET = 2000
TIER_1_TARGET = 0.95
MOST_UNEXPLAINED = 0.05
UNATTRIBUTED = "unattributed"


class Drift(BaseModel, frozen=True):
    """One frame that no legal roll explains, or that bears out a mechanic's bias."""

    line: int
    combat: str
    round: int
    severity: Severity
    mechanic: str
    moves: tuple[str, ...]
    differences: tuple[str, ...]


class MechanicResult(BaseModel, frozen=True):
    mechanic: str
    status: Literal["DRIFT", "EXONERATE", "INCONCLUSIVE", "untested"]
    frames: int
    """Judged frames that exercised it."""
    drifts: int = 0
    severity: Severity | None = None
    example: Drift | None = None
    """The one with the fewest differences and moves."""


class Crosscheck(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    capture: str
    capture_digest: str
    provenance: str
    fingerprints: dict[str, str]
    verdict: Literal["EXONERATE", "DRIFT", "INCONCLUSIVE"]
    severity: Severity | None
    frames: int
    judged: int
    unjudged: dict[str, int]
    """By reason."""
    within_tolerance: int
    traces_judged: int
    """With none, P2 cannot be observed."""
    tier_1_accuracy: float | None
    tier_1_met: bool | None
    tolerances: dict[str, int]
    mechanics: tuple[MechanicResult, ...]
    """Those that drift first, the likeliest at the top."""
    drifts: tuple[Drift, ...]
    judged_by_round: dict[int, int]


def crosscheck(
    capture: Capture,
    game: Aethermancer,
    tolerances: Mapping[str, int] | None = None,
    budget: int = BUDGET,
    progress: bool = False,
) -> Crosscheck:
    """`budget` bounds the combinations of rolls tried for a frame; one with more may go unjudged."""
    allowed = TOLERANCES | _checked(tolerances or {}, game)
    return summarise(capture, game, judge_frames(capture, game, budget, progress), allowed)


def judge_frames(
    capture: Capture, game: Aethermancer, budget: int = BUDGET, progress: bool = False
) -> dict[int, FrameResult]:
    """Each frame's result, by its index in the capture."""
    simulator = Simulator("sampled", "scripted")
    results: dict[int, FrameResult] = {}
    predictions: dict[int, list[Prediction]] = {}
    for index, frame in enumerate(
        tqdm(capture.frames, capture.name, unit="frame", disable=None if progress else True)
    ):
        try:
            results[index] = judge_frame(frame, game, simulator, budget)
            if "perks" in frame.unobserved and results[index].unjudged != SPANS_ROUNDS:
                predictions[index] = _predictions(frame, _guessed_before(capture, index), game, simulator)
        except InputError as error:
            raise InputError(f"{capture.name}: line {capture.lines[index]}: {error}") from error
    biased = set()
    for _, mechanic, misses in biases(predictions, [frame.combat for frame in capture.frames]):
        biased.add(mechanic)
        for index, own in misses.items():
            results[index] = _charged(capture.frames[index], results[index], mechanic, own)
    return results | dict.fromkeys(_isolated(capture, results, biased), FrameResult(TOO_SELDOM))


def _guessed_before(capture: Capture, index: int) -> PerksByName:
    """A frame's own guesses were fitted to it, so those of the frame before are the fairer test."""
    frame, last = capture.frames[index], capture.frames[max(index - 1, 0)]
    follows = last.combat == frame.combat and cast_of(last.state) == cast_of(frame.state)
    return perks_of(last.state if follows else frame.state)


def _isolated(capture: Capture, results: Mapping[int, FrameResult], biased: set[str]) -> list[int]:
    """Perks are too many to try in full, so where they are hidden only a drift that recurs is charged."""
    used = Counter(name for result in results.values() for name in result.exercised)
    charged = defaultdict(list)
    for index, mechanic in _blame(results).items():
        if mechanic not in biased:
            charged[mechanic].append(index)
    return [
        index
        for mechanic, indices in charged.items()
        if len(indices) < max(_LEAST_FRAMES, _LEAST_SHARE * (used[mechanic] or len(results)))
        or len({capture.frames[each].combat for each in indices}) < _LEAST_COMBATS
        for index in indices
        if "perks" in capture.frames[index].unobserved
    ]


def summarise(
    capture: Capture,
    game: Aethermancer,
    results: Mapping[int, FrameResult],
    allowed: Mapping[str, int] = TOLERANCES,
) -> Crosscheck:
    """`allowed` is each mechanic's tolerance."""
    judged = {index: result for index, result in results.items() if not result.unjudged}

    drifts, tolerated = [], 0
    for index, mechanic in _blame(judged).items():
        frame, result = capture.frames[index], judged[index]
        if result.severity == "P1" and result.size <= allowed.get(mechanic, 0):
            tolerated += 1
        elif result.severity:
            drifts.append(
                Drift(
                    line=capture.lines[index], combat=frame.combat, round=frame.state.round,
                    severity=result.severity, mechanic=mechanic, moves=frame.moves or (),
                    differences=result.differences,
                )
            )  # fmt: skip
    agreeing, compared = (sum(result.tier_1[part] for result in judged.values()) for part in (0, 1))
    unjudged = Counter(result.unjudged for result in results.values() if result.unjudged)
    # A wrong rule can hide behind a perk that was only guessed.
    hidden = {index for index in results if "perks" in capture.frames[index].unobserved}
    is_sure = explains_enough(len(judged), unjudged) and not hidden
    return Crosscheck(
        capture=capture.name,
        capture_digest=capture.digest,
        provenance=capture.provenance,
        fingerprints=game.fingerprints(),
        verdict="DRIFT" if drifts else "EXONERATE" if is_sure else "INCONCLUSIVE",
        severity=min((drift.severity for drift in drifts), default=None),
        frames=len(results),
        judged=len(judged),
        unjudged=unjudged,
        within_tolerance=tolerated,
        traces_judged=sum(result.trace_judged for result in judged.values()),
        tier_1_accuracy=agreeing / compared if compared else None,
        tier_1_met=agreeing >= TIER_1_TARGET * compared if compared else None,
        tolerances=dict(allowed),
        mechanics=_by_mechanic(judged, drifts, hidden),
        drifts=tuple(drifts),
        judged_by_round=dict(sorted(Counter(capture.frames[index].state.round for index in judged).items())),
    )


def explains_enough(judged: int, unjudged: Mapping[str, int]) -> bool:
    """A wrong rule can hide in frames that nothing explained and nothing could convict."""
    unexplained = sum(unjudged.get(why, 0) for why in (TOO_MANY_ROLLS, DIFFERS_UNMODELLED, TOO_SELDOM))
    return judged > 0 and unexplained <= MOST_UNEXPLAINED * (unexplained + judged)


def _checked(tolerances: Mapping[str, int], game: Aethermancer) -> dict[str, int]:
    known = [*MECHANICS, *(f"action {name}" for name in game.content.actions)]
    known += [f"trait {name}" for name in game.content.traits]
    for mechanic, units in tolerances.items():
        if mechanic not in known:
            raise InputError(f"tolerance: {unknown('mechanic', mechanic, known)}")
        if units < 0:
            raise InputError(f"tolerance of {mechanic}: {units} is negative; give 0 or more")
    return dict(tolerances)


def _blame(results: Mapping[int, FrameResult]) -> dict[int, str]:
    """Give each drifting frame a mechanic, the likeliest first.

    This is fault localisation by Ochiai's coefficient: a mechanic is likely if it bore on the differences of
    many drifting frames, and took part in few clean ones. It takes its frames, and the rest are ranked again.
    """
    clean = Counter(name for result in results.values() if not result.severity for name in result.exercised)
    left = {index: result for index, result in results.items() if result.severity}
    blamed = {}
    while suspected := Counter(name for result in left.values() for name in result.suspects):
        # A tie goes to a general rule, which is the simpler explanation.
        _, _, likeliest = max(
            (count / math.sqrt(count + clean[name]), name in MECHANICS, name)
            for name, count in suspected.items()
        )
        for index in [index for index, result in left.items() if likeliest in result.suspects]:
            blamed[index] = likeliest
            del left[index]
    return blamed | dict.fromkeys(left, UNATTRIBUTED)


def _by_mechanic(
    results: Mapping[int, FrameResult], drifts: list[Drift], hidden: set[int]
) -> tuple[MechanicResult, ...]:
    """The frames whose perks are `hidden` can put a mechanic at fault, but cannot clear one."""
    frames = Counter(name for result in results.values() for name in result.exercised)
    clean = {index: result.exercised for index, result in results.items() if not result.severity}
    agreed = {name for names in clean.values() for name in names}
    cleared = {name for index in clean.keys() - hidden for name in clean[index]}
    rows = []
    for name in dict.fromkeys([*(drift.mechanic for drift in drifts), *MECHANICS, *sorted(frames)]):
        own = [drift for drift in drifts if drift.mechanic == name]
        rows.append(
            MechanicResult(
                mechanic=name,
                status="DRIFT"
                if own
                else "EXONERATE"
                if name in cleared
                else "INCONCLUSIVE"
                if name in agreed
                else "untested",
                frames=frames[name],
                drifts=len(own),
                severity=min((drift.severity for drift in own), default=None),
                example=min(own, key=lambda drift: (len(drift.differences), len(drift.moves)), default=None),
            )
        )
    return tuple(rows)
