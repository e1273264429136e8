"""Forecast audit: the state that a decision was expected to reach, against the one it reached."""

from typing import Annotated

import polars as pl
from pydantic import Field

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.association import ALPHA, adjusted_p_values
from aetherjudge.aethermancer.audits.rollouts import Parameters
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.playout import Playout, play_out
from aetherjudge.core.protocol import WorldName
from aetherjudge.io.files import seed_from
from aetherjudge.stats.exact import format_p
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    in_words,
    mean_of,
    rate_of,
    share_in_words,
)

QUANTITIES = ("ally_hp", "ally_shield", "ally_corruption", "enemy_hp")
TOLERANCE = 0.05
"""The forecast is exonerated if it is shown to be wrong in no more than this share of decisions."""
WRONG = pl.any_horizontal(pl.col(f"{name}_error") != 0 for name in QUANTITIES)
OTHER_OUTCOME = pl.col("forecast_outcome") != pl.col("outcome")
_COLUMNS = (
    rollouts.PLACE
    | {"seed": int, "forecast_outcome": str, "outcome": str}
    | {f"{name}_{part}": int for name in QUANTITIES for part in ("forecast", "error")}
)


def simulator_forecast(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: Parameters = None,
    world: WorldName = "sampled",
    seeds: Annotated[int, Field(ge=1)] = 2,
) -> pl.DataFrame:
    """A row for each decision and seed. An error is the forecast less what happened."""
    audited, rows = rollouts.player(game, engine, parameters), []
    for place, state in rollouts.positions(game, corpus):
        expected = play_out(game, game, audited, state)
        foreseen = game.facts(_after_first_decision(game, expected))
        for seed in range(seeds):
            dice = seed_from([place["snapshot"], seed])
            fight = play_out(game, game.world(world, dice), audited, state)
            seen = game.facts(_after_first_decision(game, fight))
            rows.append(
                place
                | {"seed": seed, "forecast_outcome": expected.outcome, "outcome": fight.outcome}
                | {f"{name}_forecast": foreseen[name] for name in QUANTITIES}
                | {f"{name}_error": foreseen[name] - seen[name] for name in QUANTITIES}
            )
    return pl.DataFrame(rows, schema=_COLUMNS)


def finding(frame: pl.DataFrame) -> Finding:
    combats = frame.group_by("combat", maintain_order=True).agg(pl.col("^.*_error$").sum())
    p_values = adjusted_p_values({name: combats[f"{name}_error"].to_numpy() for name in QUANTITIES})
    biases = {name: mean_of(frame, pl.col(f"{name}_error")) for name in QUANTITIES}
    biased = [
        f"{name} by {in_words(biases[name], '+.2f')} HP (adjusted p {format_p(p)})"
        for name, p in p_values.items()
        if p <= ALPHA
    ]
    wrong = rate_of(frame, WRONG)
    sentences = (
        f"The forecast misses in {share_in_words(frame, WRONG, 'played decisions')}.",
        f"It is biased in {'; '.join(biased)}." if biased else "No quantity is shown to be biased.",
        f"The fight ends otherwise than forecast in {share_in_words(frame, OTHER_OUTCOME, 'plays')}.",
    )
    figures = figures_of("wrong", wrong) | figures_of("other_outcome", rate_of(frame, OTHER_OUTCOME))
    for name, bias in biases.items():
        figures |= figures_of(f"{name}_bias", bias)
    cleared = not biased and wrong is not None and wrong.at_most is not None and wrong.at_most <= TOLERANCE
    return Finding("EXONERATE" if cleared else "MAP", sentences, figures)


def _after_first_decision(game: Aethermancer, fight: Playout[Position, Move]) -> Position:
    start = fight.turns[0].state
    return next((turn.state for turn in fight.turns if game.decision_ended(start, turn.state)), fight.final)


def summary(frame: pl.DataFrame, settings: Values) -> str:
    return (
        f"In the {settings['world']} world, {frame.select(OTHER_OUTCOME.mean()).item():.1%} of fights have "
        "another outcome than the forecast gave them."
    )


AUDIT = Audit(simulator_forecast, "Simulator forecast", finding, summary=summary, split="if-repeatable")
