"""Measure what the engine's wrong guesses at enemy moves cost, against an oracle that knows them."""

from typing import Any

import numpy as np
import polars as pl

from aetherjudge.aethermancer.audits.fights import Depth, Seeds, follow, starts
from aetherjudge.aethermancer.combat.position import Move
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.engines.beam import Beam
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import WorldName
from aetherjudge.io.errors import InputError
from aetherjudge.report.markup import count
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    in_words,
    mean_of,
    rate_of,
    ratio_of,
    share_in_words,
)

_NEGLIGIBLE = 0.1
_FEWEST_COMBATS = 5
_LABELS: dict[str, type] = {"combat": str, "snapshot": str, "repeat": int, "shallow": int, "deep": int}
_DECISIONS = ("disagree", "oracle_disagrees", "shallow_misled", "deep_misled")
_DEFEATS = ("shallow_lost", "deep_lost", "shallow_oracle_lost", "deep_oracle_lost")


class PerfectForecast(Beam):
    """ORACLE: the beam, searching with the world's own scripts and seed, so that it sees every roll to come.

    It is built from a world, which no bench gives an engine, so it can be neither benched nor promoted.
    """

    def __init__(self, game: Aethermancer, world: Simulator, **parameters: Any) -> None:
        if not isinstance(world, Simulator):
            raise InputError("PerfectForecast is an oracle that sees the world's dice; use it only in audits")
        super().__init__(game, np.random.default_rng(0), **EngineSpec("beam", parameters).settings())
        self._simulator = world


def drift_attribution(
    game: Aethermancer,
    corpus: Corpus,
    parameters: dict[str, Any] | None = None,
    world: WorldName = "sampled",
    seeds: Seeds = 2,
    shallow: Depth = 3,
    deep: Depth = 5,
) -> pl.DataFrame:
    """A row for each snapshot and seed: whether two depths disagree, for the beam and for the oracle.

    A depth is `misled` if the oracle decides otherwise. Plans are told apart by where they lead in the world.
    """
    depths = [{**(parameters or {}), "lookahead": depth} for depth in (shallow, deep)]
    beams, rows = [EngineSpec("beam", each).build(game) for each in depths], []
    own: list[tuple[Move, ...]] = []
    for start in starts(game, corpus, world, seeds, earliest_only=False):
        if start.repeat == 0:
            own = [beam.decide(start.state).plan for beam in beams]
        seen = [PerfectForecast(game, start.world, **each).decide(start.state).plan for each in depths]
        near, far, seen_near, seen_far = (follow(game, start.world, start.state, p)[0] for p in own + seen)
        differences = (near != far, seen_near != seen_far, near != seen_near, far != seen_far)
        rows.append((*start.labels.values(), shallow, deep, *differences))
    return pl.DataFrame(rows, pl.Schema(_LABELS | dict.fromkeys(_DECISIONS, bool)), orient="row")


def attributed(frame: pl.DataFrame) -> Estimate | None:
    """The share of the disagreement that a perfect forecast removes. It is negative if that adds some."""
    left = ratio_of(frame, "oracle_disagrees", "disagree")
    if left is None or left.low is None or left.high is None:
        return left and Estimate(1 - left.value)
    return Estimate(1 - left.value, 1 - left.high, 1 - left.low)


def attribution_finding(frame: pl.DataFrame) -> Finding:
    shallow, deep = frame.select("shallow", "deep").row(0)
    rates, share = {name: rate_of(frame, pl.col(name)) for name in _DECISIONS}, attributed(frame)
    sentences = (
        f"Depths {shallow} and {deep} disagree on {share_in_words(frame, pl.col('disagree'), 'decisions')}, "
        f"and with a perfect forecast on {in_words(rates['oracle_disagrees'])}. The share of the "
        f"disagreement that it removes is {in_words(share)}.",
        f"A perfect forecast changes {in_words(rates['shallow_misled'])} of the decisions at depth "
        f"{shallow}, and {in_words(rates['deep_misled'])} at depth {deep}.",
        "The oracle knows the dice as well as the scripts, so no real forecast could be as good.",
    )
    figures = figures_of("attributed", share)
    for name, rate in rates.items():
        figures |= figures_of(name, rate)
    small = share is not None and share.high is not None and share.high < _NEGLIGIBLE
    cleared = small and frame["combat"].n_unique() >= _FEWEST_COMBATS
    return Finding("EXONERATE" if cleared else "MAP", sentences, figures)


def foresight(
    game: Aethermancer,
    corpus: Corpus,
    parameters: dict[str, Any] | None = None,
    world: WorldName = "sampled",
    seeds: Seeds = 2,
    shallow: Depth = 3,
    deep: Depth = 5,
) -> pl.DataFrame:
    """A row for each fight: whether the beam and the oracle lose it, at each depth, with the same luck."""
    depths, rows = [{**(parameters or {}), "lookahead": depth} for depth in (shallow, deep)], []
    for start in starts(game, corpus, world, seeds):
        engines = [EngineSpec("beam", each).build(game) for each in depths]
        engines += [PerfectForecast(game, start.world, **each) for each in depths]
        lost = [play_out(game, start.world, each, start.state).outcome == "defeat" for each in engines]
        rows.append((*start.labels.values(), shallow, deep, *lost))
    return pl.DataFrame(rows, pl.Schema(_LABELS | dict.fromkeys(_DEFEATS, bool)), orient="row")


def foresight_finding(frame: pl.DataFrame) -> Finding:
    shallow, deep = frame.select("shallow", "deep").row(0)

    def saved(before: str, after: str) -> Estimate | None:
        return mean_of(frame, pl.col(before).cast(pl.Int8) - pl.col(after).cast(pl.Int8), (-1, 1))

    by_oracle = saved("shallow_lost", "shallow_oracle_lost")
    by_depth = saved("shallow_oracle_lost", "deep_oracle_lost")
    lost = {name: frame[name].sum() for name in _DEFEATS}
    sentences = (
        f"Of {frame.height:,} fights at depth {shallow}, the beam loses {lost['shallow_lost']} and the "
        f"oracle {lost['shallow_oracle_lost']}: {in_words(by_oracle, '+.3f')} defeats saved a fight.",
        f"At depth {deep} they lose {lost['deep_lost']} and {lost['deep_oracle_lost']}. The extra depth "
        f"saves the beam {in_words(saved('shallow_lost', 'deep_lost'), '+.3f')} defeats a fight, and the "
        f"oracle {in_words(by_depth, '+.3f')}.",
    )
    figures = figures_of("saved_by_oracle", by_oracle) | figures_of("oracle_saved_by_depth", by_depth)
    return Finding("MAP", sentences, figures)


def attribution_summary(frame: pl.DataFrame, settings: Values) -> str:
    share = attributed(frame)
    effect = "reduces" if share and (share.low or 0) > 0 else "is not shown to reduce"
    oracle, beam = frame.select(pl.mean("oracle_disagrees", "disagree")).row(0)
    return (
        f"A perfect forecast {effect} the disagreement between depths {settings['shallow']} and "
        f"{settings['deep']}: they differ on {oracle:.1%} of decisions with it, and on {beam:.1%} without."
    )


def foresight_summary(frame: pl.DataFrame, settings: Values) -> str:
    return (
        f"Of {count(frame.height, 'fight')}, the beam loses {frame['shallow_oracle_lost'].sum()} with a "
        f"perfect forecast, and {frame['shallow_lost'].sum()} without."
    )


ATTRIBUTION = Audit(
    drift_attribution,
    "Disagreement due to drift",
    attribution_finding,
    summary=attribution_summary,
    split=True,
)
FORESIGHT = Audit(
    foresight, "Defeats with a perfect forecast", foresight_finding, summary=foresight_summary, split=True
)
