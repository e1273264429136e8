"""Figures of the audits that look for noise under a decision: in the forecast, the score and the tail."""

import polars as pl

from aetherjudge.aethermancer.audits.simulator_forecast import QUANTITIES
from aetherjudge.aethermancer.audits.tail import FLIPPED
from aetherjudge.report.chart import Chart
from aetherjudge.study.audits.estimates import mean_of, rate_of
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult


def forecast_errors(result: AuditResult) -> Chart:
    errors = {name: pl.col(f"{name}_error") for name in QUANTITIES}
    series = {
        "Mean error (bias)": {name: mean_of(result.frame, each) for name, each in errors.items()},
        "Mean size of error": {name: mean_of(result.frame, each.abs()) for name, each in errors.items()},
    }
    note = f"{result.frame.height:,} decisions played in the {result.record.settings['world']} world."
    axis = "Forecast less what happened, summed over the side (HP)"
    title = "The forecast's error after one decision"
    return forest(result, "errors", title, series, axis=axis, note=note, percent=False, reference=0)


def changes_by_term(result: AuditResult) -> Chart:
    terms = sorted(result.frame.partition_by("term"), key=lambda rows: -rows["changed"].sum())
    series = {
        legend: {f"{rows['term'][0]} (n = {rows.height})": rate_of(rows, pl.col(column)) for rows in terms}
        for legend, column in (("Decision changes", "changed"), ("Ending changes (STRICT)", "strict"))
    }
    factors = " and by ".join(f"{each:g}" for each in result.frame["factor"].unique(maintain_order=True))
    note = f"One term's weights are multiplied by {factors} for one decision, in the forecast."
    return forest(
        result, "terms", "What a nudge to one score term changes", series, axis="Share of nudges", note=note
    )


def tail_effects(result: AuditResult) -> Chart:
    frame, gain = result.frame, pl.col("gain")
    effects = {
        "The tail runs": pl.col("tails") > 0,
        "The fight takes another course": pl.col("diverged"),
        "It ends better (STRICT)": pl.col("strict") & (gain > 0),
        "It ends worse (STRICT)": pl.col("strict") & (gain < 0),
        "The outcome flips for the better": FLIPPED & (gain > 0),
        "The outcome flips for the worse": FLIPPED & (gain < 0),
    }
    rows = {f"{label} ({frame.filter(each).height})": rate_of(frame, each) for label, each in effects.items()}
    note = "Each fight is played with the tail and without it, in the exact world."
    axis = f"Share of {frame.height:,} fights"
    return forest(result, "effects", "What the rollout tail changes", {"Fights": rows}, axis=axis, note=note)
