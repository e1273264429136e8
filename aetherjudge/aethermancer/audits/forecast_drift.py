"""Forecast drift: the enemy moves that an engine expects, against those that the world plays."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from aetherjudge.aethermancer.audits.fights import Depth, Seeds, fights, moves_of, species_of
from aetherjudge.aethermancer.combat.codes import event
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import FIRST_ENEMY, NOBODY
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import AnyEngine, WorldName
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import figures_of, in_words, plainly, rate_of, share_in_words

SEARCHED = pl.col("depth").is_between(1, 2)
"""The rounds that the production beam predicts. At depth 0 it reads the announced intents."""
WRONG_ACTION = pl.col("predicted") != pl.col("played")
WRONG_MOVE = pl.when(WRONG_ACTION.is_not_null()).then(
    WRONG_ACTION | pl.col("predicted_target").ne_missing(pl.col("played_target"))
)
"""The action or its target. Both conditions are null where the enemy acted in only one of the two lines."""

_NEGLIGIBLE = 0.05
_WORDS = ("species", "predicted", "predicted_target", "played", "played_target")
_SCHEMA = pl.Schema(
    {"combat": str, "snapshot": str, "repeat": int, "round": int, "depth": int} | dict.fromkeys(_WORDS, str)
)


class _Act(NamedTuple):
    action: str | None = None
    target: str | None = None


_Acts = dict[tuple[int, int], list[_Act]]
"""By round and slot, in the order of play."""


def forecast_drift(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: dict[str, Any] | None = None,
    world: WorldName = "sampled",
    seeds: Seeds = 2,
    depth: Depth = 4,
) -> pl.DataFrame:
    """A row for each enemy move, played or predicted, up to `depth` rounds after each round of a fight.

    The forecast is given the party's real moves. Where it forbids them the engine plays on, so that the
    lines which drift most are not lost from the count.
    """
    spec = EngineSpec(engine, parameters or {})
    settings = spec.settings()
    forecast = Simulator(settings.get("chance", "exact"), settings.get("forecast", "predicted"))
    rows = []
    for start, fight in fights(game, corpus, spec, world, seeds):
        played: _Acts = defaultdict(list)
        by_round: dict[int, list[tuple[Position, Move]]] = defaultdict(list)
        for state, move in moves_of(fight):
            by_round[state.header.round].append((state, move))
            _watch(start.world, state, move, played)
        ours = {number: [move for _, move in moves] for number, moves in by_round.items()}
        for number, ((origin, _), *_) in by_round.items():
            last = min(number + depth, fight.final.header.round)
            predicted = _predict(forecast, spec.build(game, start.repeat), origin, ours, last)
            rows += [start.labels | row for row in _compare(origin, predicted, played, last)]
    return pl.DataFrame(rows, _SCHEMA)


def by_species(frame: pl.DataFrame) -> dict[str, Estimate]:
    """Each species' share of wrong actions in the searched rounds, the one with most of them first."""
    searched = frame.filter(SEARCHED)
    order = searched.group_by("species").agg(wrong=WRONG_ACTION.sum())
    names = order.sort("wrong", "species", descending=[True, False])["species"]
    rates = {name: rate_of(searched.filter(species=name), WRONG_ACTION) for name in names}
    return {name: rate for name, rate in rates.items() if rate}


def finding(frame: pl.DataFrame) -> Finding:
    searched = frame.filter(SEARCHED)
    action, move = rate_of(searched, WRONG_ACTION), rate_of(searched, WRONG_MOVE)
    if action is None or move is None:
        return Finding("MAP", ("No enemy acted one or two rounds ahead, so there is no drift to measure.",))
    depths = (
        f"{in_words(rate_of(frame.filter(depth=depth), WRONG_ACTION))} at {depth}"
        for depth in frame["depth"].unique().sort()
    )
    sentences = [
        "One or two rounds ahead, the forecast names the wrong action for "
        f"{share_in_words(searched, WRONG_ACTION, 'enemy moves')}; counting targets too, {in_words(move)}.",
        f"Wrong actions by rounds ahead: {'; '.join(depths)}.",
        "Those shares leave out moves that were only predicted or only played, as when an enemy lives longer "
        f"in one line: {share_in_words(searched, WRONG_ACTION.is_null(), 'moves')}.",
    ]
    if action.value:
        worst = next(iter(by_species(frame)))
        its = searched.filter(species=worst)
        slips = its.filter(WRONG_ACTION).group_by("predicted", "played").len()
        predicted, played, _ = slips.sort("len", "predicted", "played").row(-1)
        sentences.insert(
            1,
            f"{worst} is mispredicted most often: {share_in_words(its, WRONG_ACTION, 'moves')}. Its "
            f"commonest surprise is {played} in place of {predicted}.",
        )
    figures = figures_of("wrong_action", action) | figures_of("wrong_move", move)
    cleared = move.high is not None and move.high < _NEGLIGIBLE
    return Finding("EXONERATE" if cleared else "MAP", tuple(sentences), figures)


def _watch(simulator: Simulator, state: Position, move: Move, acts: _Acts) -> Position:
    """Play a move, and add to `acts` what the enemies do after it."""
    after, log = simulator.trace(state, move)
    number, linked = state.header.round, state.linked
    for kind, amount, actor, skill, target in log[["kind", "amount", "actor", "same", "target"]].tolist():
        if kind == event.ROUND:
            number = amount
        elif kind == event.USES and actor >= FIRST_ENEMY:
            aim = None if target == NOBODY else linked.names[target]
            acts[number, actor].append(_Act(linked.skills[actor][skill].name, aim))
    return after


def _predict(
    forecast: Simulator, engine: AnyEngine, state: Position, ours: dict[int, list[Move]], last: int
) -> _Acts:
    acts: _Acts = defaultdict(list)
    number = 0
    waiting: Sequence[Move] = ()
    while not state.header.outcome and state.header.round <= last:
        if state.header.round != number:
            number = state.header.round
            waiting = ours.get(number, ())
        if not waiting or waiting[0] not in forecast.legal_moves(state):
            waiting = engine.decide(state).plan
        state, waiting = _watch(forecast, state, waiting[0], acts), waiting[1:]
    return acts


def _compare(origin: Position, predicted: _Acts, played: _Acts, last: int) -> Iterator[dict[str, Any]]:
    first = origin.header.round
    for number, slot in sorted(predicted.keys() | played.keys()):
        expected, seen = predicted.get((number, slot), []), played.get((number, slot), [])
        if not first <= number <= last:
            continue
        for guess, act in itertools.zip_longest(expected, seen, fillvalue=_Act()):
            words = dict(zip(_WORDS, (species_of(origin, slot), *guess, *act), strict=True))
            yield {"round": first, "depth": number - first, **words}


def summary(frame: pl.DataFrame, settings: Values) -> str:
    searched = frame.filter(SEARCHED)
    if (move := rate_of(searched, WRONG_MOVE)) is None:
        return finding(frame).sentences[0]
    return (
        f"One or two rounds ahead, `{settings['engine']}` expects the wrong action for "
        f"{plainly(rate_of(searched, WRONG_ACTION))} of enemy moves, and the wrong action or target for "
        f"{move.value:.1%}."
    )


AUDIT = Audit(forecast_drift, "Forecast drift", finding, summary=summary, split=True)
