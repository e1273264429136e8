"""Figures and tables of the audits that look for a predictor: state features and mechanics."""

import polars as pl

from aetherjudge.aethermancer.audits.association import ALPHA
from aetherjudge.aethermancer.audits.features import feature_tests
from aetherjudge.aethermancer.audits.mechanics import MECHANICS, RESULTS, mechanic_tests
from aetherjudge.report.chart import Chart
from aetherjudge.report.markup import NOT_APPLICABLE, Html, table
from aetherjudge.stats.exact import format_p
from aetherjudge.study.audits.estimates import in_words, rate_of
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult


def feature_aucs(result: AuditResult) -> Chart:
    tests = sorted(feature_tests(result.frame), key=lambda each: -each.auc.value)
    rows = {
        f"{each.name} (p {format_p(each.p_adjusted)}){' *' if each.p_adjusted <= ALPHA else ''}": each.auc
        for each in tests
    }
    note = (
        f"{result.frame['win'].sum()} STRICT wins of {result.record.settings['engine']} over "
        f"{result.record.settings['baseline']}, in the exact world. Each p is by combat, with Holm's "
        f"adjustment for {len(tests)} features; * marks p ≤ {ALPHA}. Intervals are not adjusted."
    )
    axis = "AUC: the chance that a won snapshot has the higher value (0.5 is no link)"
    title = "Does one feature of a state predict a win?"
    return forest(result, "auc", title, {"AUC": rows}, axis=axis, note=note, percent=False, reference=0.5)


def rates_by_mechanic(result: AuditResult) -> Chart:
    groups = {"All snapshots": result.frame} | _with_each_mechanic(result.frame)
    series = {
        RESULTS[column]: {
            f"{name} (n = {rows.height})": rate_of(rows, pl.col(column)) for name, rows in groups.items()
        }
        for column in ("regret", "oracle_win")
    }
    note = "A snapshot counts under every mechanic that is at hand in it, so the rows overlap."
    title = "Regret, and the oracle's wins, by mechanic"
    return forest(result, "rates", title, series, axis="Share of snapshots with the mechanic", note=note)


def mechanics_table(result: AuditResult) -> Html:
    p_values = {
        column: {each.name: format_p(each.p_adjusted) for each in mechanic_tests(result.frame, column)}
        for column in RESULTS
    }
    rows = []
    for name, present in _with_each_mechanic(result.frame).items():
        row: list[object] = [name, present["combat"].n_unique()]
        for column in RESULTS:
            row += [
                in_words(rate_of(present, pl.col(column)), ".0%"),
                p_values[column].get(name, NOT_APPLICABLE),
            ]
        rows.append(row)
    return table(
        ("Mechanic", "Combats", "Regret", "Adj. p", "Victory", "Adj. p", "Oracle wins", "Adj. p"), rows
    )


def _with_each_mechanic(frame: pl.DataFrame) -> dict[str, pl.DataFrame]:
    present = (name for name in MECHANICS if frame[name].any())
    return {name: frame.filter(name) for name in sorted(present, key=lambda name: -frame[name].sum())}
