"""Regret audit: how much better a fight could have ended after another decision."""

from typing import Annotated

import polars as pl
from pydantic import Field

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.rollouts import EndingComparison, Parameters, TopK
from aetherjudge.aethermancer.engines.variants import overuse
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.report.markup import count
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    leaders,
    rate_of,
    share_in_words,
)

GRADES = ("LOW", "MED", "HIGH")
SERIOUS = pl.col("grade").is_in(["MED", "HIGH"])
_COLUMNS = rollouts.PLACE | {
    "grade": str, "step": str, "gap": int, "overuse": str, "term": str,
    "outcome": str, "best_outcome": str, "played": str, "best": str,
}  # fmt: skip


def regret_lab(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: Parameters = None,
    top_k: TopK = 5,
    med_points: Annotated[int, Field(ge=1)] = 20,
) -> pl.DataFrame:
    """A row for each decision, set against the beam's `top_k` plans and its best plan without artifacts."""
    audited, beam = rollouts.player(game, engine, parameters), EngineSpec("beam").build_ranking(game)
    frugal = rollouts.player(game, "beam", {"artifacts": False})
    weights, rows = (parameters or {}).get("weights"), []
    for place, state in rollouts.positions(game, corpus):
        played = audited.decide(state).plan
        plans = [played, *(each.plan for each in beam.top_k(state, top_k).plans), frugal.decide(state).plan]
        endings = {plan: rollouts.ending(game, state, plan) for plan in dict.fromkeys(plans)}
        best, best_ending = max(endings.items(), key=lambda each: game.chain(each[1]))
        regret = rollouts.compare(game, best_ending, endings[played])
        overused = (overuse(*step) for step in rollouts.steps_of(game, state, played))
        rows.append(
            place
            | {
                "grade": grade(regret, med_points),
                "step": regret.step,
                "gap": regret.gap,
                "overuse": next(filter(None, overused), None),
                "term": rollouts.misleading_term(game, state, played, best, weights),
                "outcome": game.outcome(endings[played]),
                "best_outcome": game.outcome(best_ending),
                "played": rollouts.plan_text(game, state, played),
                "best": rollouts.plan_text(game, state, best),
            }
        )
    return pl.DataFrame(rows, schema=_COLUMNS)


def grade(regret: EndingComparison, med_points: int) -> str:
    """HIGH costs the fight or an ally; MED, a later STRICT step or `med_points` of final score."""
    if regret.step in ("outcome", "allies_alive"):
        return "HIGH"
    if regret.strict or regret.gap >= med_points:
        return "MED"
    return "LOW" if regret.step else "NONE"


def finding(frame: pl.DataFrame) -> Finding:
    counts = {name: int((frame["grade"] == name).sum()) for name in GRADES}
    overused = frame.drop_nulls("overuse")
    sentences = [
        f"Regret is MED or HIGH in {share_in_words(frame, SERIOUS, 'decisions')}.",
        f"By grade: {', '.join(f'{number} {name}' for name, number in counts.items())}.",
        f"Score terms that most favoured a MED or HIGH decision: {leaders(frame.filter(SERIOUS), 'term')}.",
        f"Artifacts overused: {leaders(frame, 'overuse')}.",
    ]
    if overused.height:
        sentences.append(f"Regret is MED or HIGH in {share_in_words(overused, SERIOUS, 'overuses')}.")
    figures = figures_of("serious", rate_of(frame, SERIOUS)) | counts | {"overuses": overused.height}
    return Finding("MAP", tuple(sentences), figures)


def summary(frame: pl.DataFrame, settings: Values) -> str:
    return (
        f"Against {settings['top_k']} plans and one without artifacts, the choice of `{settings['engine']}` "
        f"ends much worse at {frame.filter(SERIOUS).height} of {count(frame.height, 'decision')}, and "
        f"costs the fight or an ally at {frame.filter(grade='HIGH').height}."
    )


AUDIT = Audit(regret_lab, "Regret lab", finding, summary=summary, split="if-repeatable")
