"""Oracle mining: the decisions at which the reranker overrules the beam, and what they share."""

import polars as pl

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.rollouts import Parameters, TopK
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    estimate,
    figures_of,
    leaders,
    plain_share,
    rate_of,
    share_in_words,
)

CORRECTED = pl.col("oracle_rank") > 1
_OPENING = pl.col("round") == 1
SURE_POINTS = 6
"""The lead at which the beam skips its own tail."""
_COLUMNS = rollouts.PLACE | {
    "margin": float, "oracle_rank": int, "step": str, "strict": bool, "gap": int, "term": str,
    "outcome": str, "best_outcome": str, "played": str, "best": str,
}  # fmt: skip


def oracle_mining(
    game: Aethermancer, corpus: Corpus, engine: str = "beam", parameters: Parameters = None, top_k: TopK = 3
) -> pl.DataFrame:
    """A row for each decision. With the defaults, `best` is the plan that `beam-rerank-v1` plays."""
    audited = EngineSpec(engine, parameters or {}).build_ranking(game)
    weights, rows = (parameters or {}).get("weights"), []
    for place, state in rollouts.positions(game, corpus):
        plans = audited.top_k(state, top_k).plans
        endings = [rollouts.ending(game, state, each.plan) for each in plans]
        chains = [game.chain(each) for each in endings]
        rank = chains.index(max(chains))
        gain = rollouts.compare(game, endings[rank], endings[0])
        rows.append(
            place
            | {
                "margin": plans[0].score - plans[1].score if len(plans) > 1 else None,
                "oracle_rank": rank + 1,
                "step": gain.step,
                "strict": gain.strict,
                "gap": gain.gap,
                "term": rollouts.misleading_term(game, state, plans[0].plan, plans[rank].plan, weights),
                "outcome": game.outcome(endings[0]),
                "best_outcome": game.outcome(endings[rank]),
                "played": rollouts.plan_text(game, state, plans[0].plan),
                "best": rollouts.plan_text(game, state, plans[rank].plan),
            }
        )
    return pl.DataFrame(rows, schema=_COLUMNS)


def finding(frame: pl.DataFrame) -> Finding:
    corrected, defeats = frame.filter(CORRECTED), frame.filter(outcome="defeat")
    saved = int((defeats["best_outcome"] != "defeat").sum())
    sure, unsure = frame.filter(pl.col("margin") > SURE_POINTS), frame.filter(pl.col("margin") <= SURE_POINTS)
    sentences = (
        f"The oracle corrects {share_in_words(frame, CORRECTED, 'decisions')}; "
        f"STRICT corrections: {frame['strict'].sum()}; "
        f"forecast defeats averted: {saved} of {defeats.height}.",
        f"Steps that decide the corrections: {leaders(corrected, 'step', 6)}.",
        f"Where the first plan leads by over {SURE_POINTS} points, it corrects "
        f"{share_in_words(sure, CORRECTED, 'decisions')}; where by less, "
        f"{share_in_words(unsure, CORRECTED, 'decisions')}.",
        f"Score terms that most favoured the overruled plan: {leaders(corrected, 'term')}.",
    )
    figures = figures_of("corrected", rate_of(frame, CORRECTED))
    figures |= figures_of("strict", rate_of(frame, pl.col("strict")))
    return Finding("MAP", sentences, figures | {"defeats": defeats.height, "defeats_averted": saved})


def summary(frame: pl.DataFrame, settings: Values) -> str:
    first, later = (estimate(frame.filter(rows), CORRECTED) for rows in (_OPENING, ~_OPENING))
    when = f": {first.value:.0%} in the first round, and {later.value:.0%} later"
    return (
        f"Playing its best {settings['top_k']} plans to the end overrules `{settings['engine']}` at "
        f"{plain_share(frame, CORRECTED, 'decisions')}{when if first.rows and later.rows else ''}."
    )


AUDIT = Audit(oracle_mining, "Oracle mining", finding, summary=summary, split="if-repeatable")
