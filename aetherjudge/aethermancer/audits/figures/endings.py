"""Figures of the audits on how fights end."""

import polars as pl

from aetherjudge.aethermancer.audits.outcome_telemetry import SIGNS
from aetherjudge.report.chart import Chart
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, table
from aetherjudge.study.audits.estimates import mean_of, rate_of
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult

_FIGHTS = "n counts fights, each played from its combat's earliest snapshot."
_ENDINGS = {"victory": "Victories", "defeat": "Defeats"}


def debt_before_the_end(result: AuditResult, rounds: int = 6) -> Chart:
    series = {}
    for outcome, name in _ENDINGS.items():
        fights = result.frame.filter(outcome=outcome)
        series[f"{name} (n = {fights.filter(rounds_left=0).height:,})"] = {
            f"{count(left, 'round')} before the last" if left else "The last round": mean_of(
                fights.filter(rounds_left=left), pl.col("taken") - pl.col("dealt")
            )
            for left in reversed(range(rounds))
        }
    return forest(
        result,
        "before-the-end",
        "Damage debt as the end nears",
        series,
        axis="Mean HP lost less enemy HP removed, in that round (right of 0 is debt)",
        note=f"Both are net of healing. {_FIGHTS} A short one is missing from the upper rows.",
        percent=False,
        reference=0,
    )


def signs_by_outcome(result: AuditResult) -> Chart:
    series = {}
    for outcome, name in _ENDINGS.items():
        fights = result.frame.filter(outcome=outcome)
        rates = {label[0].upper() + label[1:]: rate_of(fights, sign) for label, sign in SIGNS.items()}
        series[f"{name} (n = {fights.height:,})"] = rates
    title = "What sets defeats apart"
    return forest(result, "signs", title, series, axis="Share of fights", note=_FIGHTS)


def endings_table(result: AuditResult) -> Html:
    columns = {
        "Rounds": "rounds",
        "Allies lost": "allies_lost",
        "Round of first loss": "first_loss_round",
        "Damage taken": "damage_taken",
        "Our HP left": "ally_hp",
        "Their HP left": "enemy_hp",
    }
    means = result.frame.group_by("outcome").agg(pl.len(), pl.mean(*columns.values())).sort("outcome")
    rows = (
        (outcome, fights, *(NOT_APPLICABLE if each is None else f"{each:.1f}" for each in figures))
        for outcome, fights, *figures in means.rows()
    )
    return table(("Means by outcome", "Fights", *columns), rows)
