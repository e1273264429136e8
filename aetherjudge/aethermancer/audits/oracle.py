"""Oracle mining: the decisions at which the reranker overrules the beam, and what they share."""

import polars as pl

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.rollouts import Parameters, TopK
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.report.chart import Chart
from aetherjudge.study.audits.audit import Audit, Finding
from aetherjudge.study.audits.estimates import figures_of, leaders, rate_of, share_in_words
from aetherjudge.study.audits.forest import forest, sized
from aetherjudge.study.audits.record import AuditResult

CORRECTED = pl.col("oracle_rank") > 1
SURE_POINTS = 6
"""The lead at which the beam skips its own tail."""
_COLUMNS = rollouts.PLACE | {
    "margin": float, "oracle_rank": int, "step": str, "strict": bool, "gap": int, "term": str,
    "outcome": str, "best_outcome": str, "played": str, "best": str,
}  # fmt: skip
_WIDE_LEAD = 30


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


def corrections(result: AuditResult) -> Chart:
    frame, lead, round_ = result.frame, pl.col("margin"), pl.col("round")
    groups = {
        "All decisions": frame,
        f"First plan leads by up to {SURE_POINTS} points": frame.filter(lead <= SURE_POINTS),
        f"by {SURE_POINTS} to {_WIDE_LEAD}": frame.filter(lead.is_between(SURE_POINTS, _WIDE_LEAD, "right")),
        f"by over {_WIDE_LEAD}": frame.filter(lead > _WIDE_LEAD),
        "Round 1": frame.filter(round_ == 1),
        "Rounds 2 and 3": frame.filter(round_.is_between(2, 3)),
        "Later rounds": frame.filter(round_ > 3),
    }
    series = {
        legend: {label: rate_of(rows, condition) for label, rows in sized(groups).items()}
        for legend, condition in (("Any correction", CORRECTED), ("STRICT correction", pl.col("strict")))
    }
    note = f"The oracle plays the best {result.record.settings['top_k']} plans to the end, in the forecast."
    return forest(
        result,
        "corrections",
        "Where the oracle corrects the beam",
        series,
        axis="Share of decisions",
        note=note,
    )


AUDIT = Audit(
    oracle_mining,
    "Oracle mining",
    finding,
    figures=[corrections],
    tables=[rollouts.worst_cases],
    split="if-repeatable",
)
