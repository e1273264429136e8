"""Score stability: whether a nudge to one term's weights changes decisions, and endings."""

from typing import Annotated

import polars as pl
from pydantic import Field

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.association import ALPHA, adjusted_p_values
from aetherjudge.aethermancer.audits.rollouts import Parameters
from aetherjudge.aethermancer.engines.weights import POINT, resolve_weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import forecast
from aetherjudge.stats.exact import format_p
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    leaders,
    rate_of,
    share_in_words,
)

TERM_WEIGHTS = {
    "outcome": "victory timeout defeat round round_survived",
    "party": "ally_alive ally_hp ally_hp_in_danger ally_shield ally_corruption aethermancer_hp",
    "tempo": "turn_left",
    "threat": "threat threat_lethal",
    "contextual_damage": "enemy_alive enemy_level enemy_hp enemy_shield focus",
    "contextual_dot": "poison_damage bleed_damage burn_damage enemy_terror enemy_weakness",
    "poise_progress": "poise_progress staggered stagger_lingering",
    "aether_stock": "aether wild_aether aether_hoarded enemy_aether",
    "ally_statuses": "ally_power ally_temp_power ally_force ally_glory ally_dodge ally_sidekick "
    "ally_redirect ally_regeneration ally_age ally_cooking ally_burn ally_poison ally_bleed ally_terror "
    "ally_weakness ally_retaliate ally_essence",
    "enemy_statuses": "enemy_power enemy_temp_power enemy_force enemy_dodge enemy_sidekick enemy_redirect "
    "enemy_regeneration enemy_age enemy_retaliate enemy_essence",
    "artifacts": "artifact_charge",
    "capture": "capture",
}
"""The weights that each term is made of. Shares, caps and thresholds shape a term, and are left alone."""
TOLERANCE = 0.05
"""The score is exonerated if nudges are shown to change no more than this share of endings, under STRICT."""
Factors = Annotated[tuple[Annotated[float, Field(ge=0, le=10)], ...], Field(min_length=1)]
_COLUMNS = rollouts.PLACE | {
    "term": str, "factor": float, "changed": bool, "gain": int, "step": str, "strict": bool,
}  # fmt: skip


def score_stability(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: Parameters = None,
    factors: Factors = (0.8, 1.25),
) -> pl.DataFrame:
    """A row for each decision, term and factor. `gain` is 1 if the nudged plan ends better, -1 if worse."""
    audited, given, rows = rollouts.player(game, engine, parameters), parameters or {}, []
    nudged = {
        (term, factor): EngineSpec(
            engine, given | {"weights": scaled(given.get("weights") or {}, term, factor)}
        ).build(game)
        for term in TERM_WEIGHTS
        for factor in factors
    }
    for place, state in rollouts.positions(game, corpus):
        played = audited.decide(state).plan
        reached, ended = forecast(game, state, played), rollouts.ending(game, state, played)
        for (term, factor), variant in nudged.items():
            plan = variant.decide(state).plan
            changed = forecast(game, state, plan) != reached
            result = rollouts.compare(game, rollouts.ending(game, state, plan) if changed else ended, ended)
            rows.append(
                place
                | {"term": term, "factor": factor, "changed": changed}
                | {"gain": result.sign, "step": result.step, "strict": result.strict}
            )
    return pl.DataFrame(rows, schema=_COLUMNS)


def scaled(weights: dict[str, float], term: str, factor: float) -> dict[str, float]:
    table = resolve_weights(weights)
    return weights | {name: table[name] * factor / POINT for name in TERM_WEIGHTS[term].split()}


def finding(frame: pl.DataFrame) -> Finding:
    named = frame.with_columns(nudge=pl.format("{} × {}", "term", "factor"))
    combats = named.group_by("nudge", "combat", maintain_order=True).agg(pl.sum("gain"))
    totals = {
        str(nudge): rows["gain"].to_numpy()
        for (nudge,), rows in combats.group_by("nudge", maintain_order=True)
    }
    p_values, best = adjusted_p_values(totals), max(totals, key=lambda nudge: totals[nudge].sum())
    net, strict = int(totals[best].sum()), rate_of(frame, pl.col("strict"))
    helps = net > 0 and p_values[best] <= ALPHA
    sentences = (
        f"The decision changes under {share_in_words(frame, pl.col('changed'), 'nudges')}, and the ending, "
        f"by a STRICT step, under {share_in_words(frame, pl.col('strict'), 'nudges')}.",
        f"Terms that change the most decisions: {leaders(frame.filter('changed'), 'term')}.",
        f"The nudge that helps most is {best}: {net:+} endings net, with p {format_p(p_values[best])} after "
        f"adjusting for {len(totals)} nudges. "
        + ("That term is a suspect." if helps else "That is within chance."),
    )
    cleared = not helps and strict is not None and strict.at_most is not None and strict.at_most <= TOLERANCE
    figures = figures_of("changed", rate_of(frame, pl.col("changed"))) | figures_of("strict", strict)
    return Finding("EXONERATE" if cleared else "MAP", sentences, figures)


def summary(frame: pl.DataFrame, settings: Values) -> str:
    changed, flipped = frame.select(pl.mean("changed"), pl.col("step").eq_missing("outcome").mean()).row(0)
    return f"Nudging one term of the score changes {changed:.1%} of decisions, and {flipped:.1%} of outcomes."


AUDIT = Audit(score_stability, "Score stability", finding, summary=summary, split="if-repeatable")
