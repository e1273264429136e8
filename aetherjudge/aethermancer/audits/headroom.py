"""Headroom audit: how many defeats a costly search could save, and how many an oracle could."""

from typing import Annotated, Any

import polars as pl
from pydantic import Field

from aetherjudge.aethermancer.audits.fights import Seeds, Start, starts
from aetherjudge.aethermancer.audits.perfect_forecast import PerfectForecast
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import AnyEngine
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    in_words,
    plainly,
    rate_of,
    ratio_of,
    share_in_words,
)
from aetherjudge.study.audits.splitting import offset_of

_COLUMNS: dict[str, type] = {
    "combat": str, "snapshot": str, "repeat": int, "lost": bool, "steps": int,
    "search_lost": bool, "search_steps": int, "oracle_lost": bool, "oracle_steps": int,
}  # fmt: skip
_SEARCHED = pl.col("search_lost").is_not_null()
_BY_SEARCH, _BY_ORACLE = ~pl.col("search_lost"), ~pl.col("oracle_lost")


def headroom(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam-rerank-sampled-v1",
    parameters: dict[str, Any] | None = None,
    baseline: str = "beam",
    oracle_parameters: dict[str, Any] | None = None,
    seeds: Seeds = 1,
    search_one_in: Annotated[int, Field(ge=1)] = 1,
) -> pl.DataFrame:
    """A row for each snapshot and seed in the sampled world. A timeout counts as a defeat.

    `engine` is the honest search, and plays one trial in `search_one_in`, won or lost. The oracle is a beam
    with `oracle_parameters`, and plays every trial that `baseline` lost.
    """
    trials, rows = starts(game, corpus, "sampled", seeds, earliest_only=False), []
    for number, start in enumerate(trials, seeds * offset_of(corpus)):
        lost, steps = _trial(game, start, EngineSpec(baseline).build(game, number))
        searched: tuple[bool | None, int | None] = (None, None)
        foreseen = searched
        if number % search_one_in == 0:
            searched = _trial(game, start, EngineSpec(engine, parameters).build(game, number))
        if lost:
            foreseen = _trial(game, start, PerfectForecast(game, start.world, **oracle_parameters or {}))
        rows.append((*start.labels.values(), lost, steps, *searched, *foreseen))
    return pl.DataFrame(rows, pl.Schema(_COLUMNS), orient="row")


def _trial(game: Aethermancer, start: Start, engine: AnyEngine) -> tuple[bool, int]:
    fight = play_out(game, start.world, engine, start.state)
    return fight.outcome != "victory", sum(turn.decision.steps or 0 for turn in fight.turns)


def shares(frame: pl.DataFrame) -> dict[str, Estimate | None]:
    """Of the baseline's defeats: those that each saves, and the search's less the defeats that it causes."""
    defeats, left = frame.filter("lost"), ratio_of(frame, "search_lost", "lost")
    net = left and Estimate(1 - left.value)
    # If no defeat is left, or none changed, the interval shrinks to a point, which would claim certainty.
    if left and left.low is not None and left.high is not None and left.low < left.high:
        net = Estimate(1 - left.value, 1 - left.high, 1 - left.low)
    return {
        "net_saved_by_search": net,
        "saved_by_search": rate_of(defeats, _BY_SEARCH),
        "saved_by_oracle": rate_of(defeats, _BY_ORACLE),
    }


def finding(frame: pl.DataFrame) -> Finding:
    defeats, searched, found = frame.filter("lost"), frame.filter(_SEARCHED), shares(frame)
    costs = {f"{who}_cost": ratio_of(frame, f"{who}_steps", "steps") for who in ("search", "oracle")}
    saved, caused = defeats.filter(_BY_SEARCH), searched.filter("search_lost", lost=False)
    sentences = (
        f"The honest search saves, net, {in_words(found['net_saved_by_search'])} of the baseline's defeats; "
        f"the ORACLE, which sees the dice, {in_words(found['saved_by_oracle'])}.",
        f"The baseline loses {share_in_words(frame, pl.col('lost'), 'trials')}.",
        f"The search played {searched.height:,} of the trials, at {in_words(costs['search_cost'], '.1f')} "
        f"times the steps. It saved {share_in_words(defeats, _BY_SEARCH, 'defeats')}; victories that it "
        f"turned into defeats: {caused.height}.",
        f"The oracle played every defeat, at {in_words(costs['oracle_cost'], '.1f')} times the steps, and "
        f"saved {defeats.filter(_BY_ORACLE).height} of {defeats.height}.",
        "No engine can plan on its luck as the oracle does. Yet the oracle is a beam, and proves no defeat "
        f"certain: it lost {saved['oracle_lost'].sum()} of the {saved.height} that the search saved.",
    )
    figures: dict[str, float] = {"defeats": defeats.height, "caused_by_search": caused.height}
    for name, estimate in (found | costs).items():
        figures |= figures_of(name, estimate)
    return Finding("MAP", sentences, figures)


def summary(frame: pl.DataFrame, settings: Values) -> str:
    found, cost = shares(frame), ratio_of(frame, "search_steps", "steps")
    if (net := found["net_saved_by_search"]) is None:
        return f"`{settings['baseline']}` lost no trial that the search played, so there was none to save."
    price = f", at {cost.value:.3g} times the steps" if cost else ""
    return (
        f"An honest search saves, net, {plainly(net)} of the defeats of `{settings['baseline']}`{price}. "
        f"An oracle that sees the dice, as no engine may, saves {plainly(found['saved_by_oracle'])}."
    )


AUDIT = Audit(headroom, "Headroom", finding, summary=summary, split=True)
