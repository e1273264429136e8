"""Figures and tables of the audits that grade single decisions: the regret lab and oracle mining."""

import polars as pl

from aetherjudge.aethermancer.audits.oracle import CORRECTED, SURE_POINTS
from aetherjudge.aethermancer.audits.regret import GRADES
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.report.chart import Chart
from aetherjudge.report.markup import Html, prose, stack, table
from aetherjudge.study.audits.estimates import rate_of
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult

_WIDE_LEAD = 30


def regret_by_grade(result: AuditResult) -> Chart:
    frame = result.frame
    groups = {
        "All decisions": frame,
        "Flask overused": frame.filter(overuse="flask"),
        "Whip overused": frame.filter(overuse="whip"),
    }
    series = {
        grade: {label: rate_of(rows, pl.col("grade") == grade) for label, rows in _sized(groups).items()}
        for grade in GRADES
    }
    note = (
        "HIGH costs the fight or an ally. MED costs a later STRICT step, or at least "
        f"{result.record.settings['med_points']} points of final score. LOW costs less."
    )
    title = "Regret by grade, and where an artifact was overused"
    return forest(result, "grades", title, series, axis="Share of decisions", note=note)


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
        legend: {label: rate_of(rows, condition) for label, rows in _sized(groups).items()}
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


def worst_cases(result: AuditResult, most: int = 8) -> Html:
    """The decisions that cost most, by the step of the chain and then by the gap."""
    order = {step: place for place, step in enumerate(Aethermancer.chain_steps)}
    cases = sorted(
        result.frame.drop_nulls("step").to_dicts(), key=lambda case: (order[case["step"]], -case["gap"])
    )
    if not cases:
        return prose("No plan that was tried ends better than the one played.")
    rows = [
        (
            " ".join(filter(None, (case["snapshot"], case.get("grade")))),
            f"{case['outcome']}, not {case['best_outcome']}"
            if case["step"] == "outcome"
            else f"{case['step']} by {case['gap']}",
            case["played"] + (f" ({case['overuse']} overused)" if case.get("overuse") else ""),
            case["best"],
        )
        for case in cases[:most]
    ]
    return stack(
        prose(f"The costliest {len(rows)} of the {len(cases)} decisions that another plan improves on:"),
        table(("Snapshot", "Cost", "Played", "Better"), rows, labels=4),
    )


def _sized(groups: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    return {f"{label} (n = {rows.height})": rows for label, rows in groups.items() if rows.height}
