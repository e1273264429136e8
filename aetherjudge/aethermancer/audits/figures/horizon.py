"""Figures of the audits on forecast and depth."""

import polars as pl

from aetherjudge.aethermancer.audits.depth_disagreement import DISAGREE
from aetherjudge.aethermancer.audits.forecast_drift import SEARCHED, WRONG_ACTION, WRONG_MOVE, by_species
from aetherjudge.report.chart import Chart
from aetherjudge.report.markup import Html, count, table
from aetherjudge.study.audits.estimates import rate_of
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult

_LATE_ROUND = 6


def drift_by_depth(result: AuditResult) -> Chart:
    compared = result.frame.filter(WRONG_ACTION.is_not_null()).sort("depth")
    groups = {
        f"{count(depth, 'round')} ahead (n = {rows.height:,})": rows
        for (depth,), rows in compared.group_by("depth", maintain_order=True)
    }
    series = {
        name: {label: rate_of(rows, wrong) for label, rows in groups.items()}
        for name, wrong in (("Wrong action", WRONG_ACTION), ("Wrong action or target", WRONG_MOVE))
    }
    note = "In the present round, 0 ahead, the intents are announced. n counts enemy moves."
    axis = "Share of enemy moves that the forecast gets wrong"
    return forest(result, "by-depth", "Forecast drift by depth", series, axis=axis, note=note)


def drift_by_species(result: AuditResult, species: int = 12) -> Chart:
    compared, rates = result.frame.filter(SEARCHED, WRONG_ACTION.is_not_null()), by_species(result.frame)
    rows = {
        f"{name} (n = {compared.filter(species=name).height:,})": rate
        for name, rate in list(rates.items())[:species]
    }
    note = (
        f"The {len(rows)} of {len(rates)} species with most wrong actions, some of them by chance. One "
        "that was met in a single combat has no interval. n counts enemy moves."
    )
    axis = "Share of actions predicted wrongly, one or two rounds ahead"
    return forest(result, "by-species", "Forecast drift by species", {"": rows}, axis=axis, note=note)


def disagreement_by_round(result: AuditResult) -> Chart:
    frame = result.frame.with_columns(pl.col("round").clip(upper_bound=_LATE_ROUND)).sort("round")
    groups = {f"All (n = {frame.height:,})": frame} | {
        f"Round {number}{' or later' if number == _LATE_ROUND else ''} (n = {rows.height:,})": rows
        for (number,), rows in frame.group_by("round", maintain_order=True)
    }
    shallow, deep = _depths(result)
    changes = {"Control: a wider search": pl.col("wider_disagrees"), f"Depth {deep}": DISAGREE}
    series = {
        name: {label: rate_of(rows, changed) for label, rows in groups.items()}
        for name, changed in changes.items()
    }
    title, axis = "How often a deeper search decides otherwise", f"Share of depth-{shallow} decisions changed"
    return forest(result, "by-round", title, series, axis=axis, note="n counts snapshots.")


def disagreements(result: AuditResult, examples: int = 5) -> Html:
    """The first disagreement of each of the first combats that have one."""
    rows = result.frame.filter("other_moves").unique("combat", keep="first", maintain_order=True)
    header = ("Snapshot", *(f"Depth {depth} plays" for depth in _depths(result)))
    return table(header, rows.select("snapshot", "shallow_plan", "deep_plan").head(examples).rows(), labels=3)


def attribution(result: AuditResult) -> Chart:
    shallow, deep = _depths(result)
    columns = {
        f"Beam: depth {shallow} against {deep}": "disagree",
        f"Oracle: depth {shallow} against {deep}": "oracle_disagrees",
        f"Depth {shallow}: beam against oracle": "shallow_misled",
        f"Depth {deep}: beam against oracle": "deep_misled",
    }
    title = "Disagreement with and without a perfect forecast"
    return _oracle_rates(result, title, columns, "decision", "Share of decisions that differ")


def foresight(result: AuditResult) -> Chart:
    shallow, deep = _depths(result)
    columns = {
        f"Beam, depth {shallow}": "shallow_lost",
        f"Beam, depth {deep}": "deep_lost",
        f"Oracle, depth {shallow}": "shallow_oracle_lost",
        f"Oracle, depth {deep}": "deep_oracle_lost",
    }
    title = "Defeats with and without a perfect forecast"
    return _oracle_rates(result, title, columns, "fight", "Share of fights lost")


def _oracle_rates(result: AuditResult, title: str, columns: dict[str, str], row: str, axis: str) -> Chart:
    rows = {label: rate_of(result.frame, pl.col(name)) for label, name in columns.items()}
    note = (
        "The ORACLE searches with the world's own seed and scripts, which no engine may see. Every row is of "
        f"the same {count(result.frame.height, row)}."
    )
    return forest(result, "rates", title, {"": rows}, axis=axis, note=note)


def _depths(result: AuditResult) -> tuple[int, ...]:
    return result.frame.select("shallow", "deep").row(0)
