"""The figures and tables of a calibration study's notebook."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from aetherjudge.io.errors import InputError
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.folder import last_verdict
from aetherjudge.report.markup import Html, table
from aetherjudge.report.wording import percent
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.calibration.record import (
    RULES,
    CalibrationRecord,
    CaseResult,
)
from aetherjudge.study.reports import Report

_SIGN_TEST = "per-snapshot sign test alone"
_MAIN, _ASIDE = (style.BLUE, "s"), (style.MUTED, "o")
_LOOKS = {"standard": _MAIN, "paper": (style.ORANGE, "^"), _SIGN_TEST: _ASIDE}


def false_oks(record: CalibrationRecord) -> Chart:
    cases = record.nulls
    caption = f"The sign test is on the independent corpus, in the exact world. {record.provenance}"
    with chart("false-ok", "How often an engine that is no better passes", caption, 3.8) as made:
        axes = made.panel.subplots()
        for shift, (name, rates) in zip((-0.22, 0, 0.22), _passes(cases).items(), strict=True):
            places = [at + shift for at in range(len(cases))]
            axes.errorbar(_values(rates), places, xerr=_reach(rates), linestyle="none", **_look(name))
        axes.axvline(record.alpha, color=style.VERMILION, linestyle="--", linewidth=1, label="alpha")
        axes.set_yticks(range(len(cases)), [case.name for case in cases])
        axes.set(xlim=(0, None), ylim=(len(cases) - 0.5, -0.5), xlabel="Simulated studies that pass")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x")
        made.panel.legend(loc="outside upper center", ncols=4)
    return made


def replays(record: CalibrationRecord) -> Chart:
    caption = f"The standard rule, and an equal engine picked on the design corpus. {record.provenance}"
    with chart("replays", "Replaying until it passes", caption, 2.8) as made:
        axes = made.panel.subplots()
        for case in record.of("replays"):
            rates = [case.share(each) for each in accumulate(case.promoted_at["standard"])]
            look = _look(case.name, _MAIN if case.halving else _ASIDE)
            axes.errorbar(range(1, len(rates) + 1), _values(rates), yerr=_reach(rates), **look)
        axes.axhline(record.alpha, color=style.VERMILION, linestyle="--", linewidth=1, label="alpha")
        _label(axes, "Replays, each on a new corpus", "False OK so far")
        axes.legend(loc="upper left")
    return made


def power(record: CalibrationRecord) -> Chart:
    cases = record.of("gain")
    gains = [case.gain for case in cases]
    rejected: dict[str, list[Estimate]] = {r: [case.rate(r, "REJECT") for case in cases] for r in RULES}
    caption = f"The sign test is on the exact world, and is not held to alpha. {record.provenance}"
    with chart("power", "What becomes of a true gain", caption, 3.1) as made:
        left, right = made.panel.subplots(1, 2)
        for axes, title, series in (
            (left, "Passes (power)", _passes(cases)),
            (right, "False REJECT", rejected),
        ):
            for name, rates in series.items():
                axes.errorbar(gains, _values(rates), yerr=_reach(rates), clip_on=False, **_look(name))
            _label(axes, "Defeats truly saved", title)
            axes.set_xticks(gains, [f"{gain:.0%}" for gain in gains])
        left.set_ylim(0, 1)
        made.panel.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return made


def wrong_verdicts(record: CalibrationRecord) -> Chart:
    if not record.tables:
        raise InputError("this calibration put no tables through compare; open a later one")
    gated, ungated = record.gated_tables, record.ungated_tables
    cases, height = [*gated, *ungated], 0.9 + 0.21 * len(record.tables)
    with chart(
        "wrong-verdicts", "How often a hard table fools the judge", record.table_provenance, height
    ) as made:
        axes = made.panel.subplots()
        for name, group, kind in (
            ("gated", gated, _MAIN),
            ("rare events: no test can promise alpha, so not gated", ungated, _ASIDE),
        ):
            rates, places = [case.error_rate for case in group], [cases.index(case) for case in group]
            look = _look(name, kind)
            axes.errorbar(_values(rates), places, xerr=_reach(rates), linestyle="none", clip_on=False, **look)
        limits = [case.limit or 0 for case in gated]
        axes.plot(limits, range(len(gated)), "|", color=style.VERMILION, markersize=9, label="limit")
        axes.set_yticks(range(len(cases)), [case.name for case in cases])
        axes.set(
            xlim=(0, None), ylim=(len(cases) - 0.5, -0.5), xlabel="Simulated studies with a wrong verdict"
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="x")
        made.panel.legend(loc="outside upper center", ncols=3)
    return made


def _passes(cases: Sequence[CaseResult]) -> dict[str, list[Estimate]]:
    series: dict[str, list[Estimate]] = {rule: [case.rate(rule, "OK") for case in cases] for rule in RULES}
    return series | {_SIGN_TEST: [case.share(case.sign_test) for case in cases]}


def _look(name: str, kind: tuple[str, str] | None = None) -> dict[str, Any]:
    color, marker = kind or _LOOKS[name]
    return {"label": name, "color": color, "marker": marker, "markersize": 4.5, "linewidth": 1.2}


def _values(rates: Sequence[Estimate]) -> list[float]:
    return [rate.value for rate in rates]


def _reach(rates: Sequence[Estimate]) -> list[list[float]]:
    return [[r.value - (r.low or 0) for r in rates], [(r.high or 1) - r.value for r in rates]]


def _label(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")


def false_oks_table(record: CalibrationRecord) -> Html:
    header = ("Simulated case", *(f"False OK, {rule}" for rule in RULES), *(f"REJECT, {r}" for r in RULES))
    return _verdicts(header, record.nulls)


def true_gains(record: CalibrationRecord) -> Html:
    header = ("Simulated case", *(f"OK, {rule}" for rule in RULES), *(f"False REJECT, {r}" for r in RULES))
    return _verdicts(header, record.of("gain"))


def bare_tests(record: CalibrationRecord) -> Html:
    header = ("Simulated case", "Sign test, design", "Sign test, independent", "Cluster test, independent")
    rows = (
        _row(case, map(case.share, (case.sign_test_on_design, case.sign_test, case.cluster_test)))
        for case in record.cases
    )
    return table(header, rows)


def _verdicts(header: Sequence[str], cases: Iterable[CaseResult]) -> Html:
    rows = (
        _row(case, [*(case.rate(r, "OK") for r in RULES), *(case.rate(r, "REJECT") for r in RULES)])
        for case in cases
    )
    return table(header, rows)


def _row(case: CaseResult, rates: Iterable[Estimate]) -> tuple[str, ...]:
    return (case.name, *map(percent, rates))


def read(report: Report) -> CalibrationRecord:
    if "looks_cases" in last_verdict(report.folder):
        raise InputError("a calibration of planned looks has no figures; its report.html holds its table")
    return CalibrationRecord.read(report.folder)


FIGURES = [false_oks, power, wrong_verdicts, replays]
TABLES = [false_oks_table, true_gains, bare_tests]
