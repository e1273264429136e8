"""The figures of a calibration study."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from aetherjudge.io.errors import InputError
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.calibration.record import RULES, CalibrationRecord, CaseResult, LooksRecord
from aetherjudge.study.reports import Report

# A calibration's workers import this module too, and should not wait for matplotlib.
if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIGN_TEST = "sign test alone"
_COLOURS = {"standard rule": style.BLUE, "paper rule": style.ORANGE, _SIGN_TEST: style.MUTED}
_PERCENT = "{x:.0%}"


def false_oks(report: Report) -> Chart:
    record = _read(report)
    cases = record.nulls
    caption = (
        "The sign test counts each snapshot of the independent corpus as separate evidence, in the exact "
        f"world. The dashed line is alpha. {record.provenance}"
    )
    with report.chart("false-ok", "How often an engine that is no better passes", caption, 2.5) as made:
        panels = made.panel.subplots(1, len(_COLOURS), sharex=True, sharey=True)
        for axes, (name, rates) in zip(panels, _passes(cases).items(), strict=True):
            bars = axes.barh(range(len(cases)), _values(rates), 0.6, xerr=_reach(rates), color=_COLOURS[name])
            labels = [f"{rate.value:.1%}" for rate in rates]
            axes.bar_label(bars, labels, padding=4, size=8.5, bbox={"color": "white", "pad": 0.5})
            axes.axvline(record.alpha, color=style.VERMILION, linestyle="--", linewidth=1)
            axes.set_yticks(range(len(cases)), [case.name for case in cases])
            axes.set_title(name.capitalize(), loc="left")
            axes.set(xlabel="Studies that pass", ylim=(len(cases) - 0.5, -0.5))
            axes.xaxis.set_major_formatter(_PERCENT)
            axes.tick_params(axis="y", length=0)
        panels[0].set_xlim(0, 1.3 * panels[0].get_xlim()[1])
    return made


def replays(report: Report) -> Chart:
    record = _read(report)
    title = "False promotions as an equal engine is replayed again and again"
    caption = f"The standard rule, and the best of many equal engines. {record.provenance}"
    with report.chart("replays", title, caption, 2.7) as made:
        axes = made.panel.subplots()
        for case in record.of("replays"):
            rates = [case.share(each) for each in accumulate(case.promoted_at["standard"])]
            name = "the ledger knows\nof every replay" if case.halving else "earlier replays\nare hidden"
            _line(
                made, axes, range(1, len(rates) + 1), rates, name, style.BLUE if case.halving else style.MUTED
            )
        axes.hlines(record.alpha, 0.6, len(rates), color=style.VERMILION, linestyle="--", linewidth=1)
        axes.text(
            0.01,
            record.alpha,
            "alpha",
            color=style.VERMILION,
            va="bottom",
            transform=axes.get_yaxis_transform(),
        )
        axes.set(
            xlabel="Replays, each on a new corpus", ylabel="False OK so far", xlim=(0.6, None), ylim=(0, None)
        )
    return made


def power(report: Report) -> Chart:
    record = _read(report)
    cases = record.of("gain")
    gains = [case.gain for case in cases]
    rejected = {f"{rule} rule": [case.rate(rule, "REJECT") for case in cases] for rule in RULES}
    title = "How often a true gain passes, and how often it is rejected"
    caption = f"The sign test is on the exact world, and is not held to alpha. {record.provenance}"
    with report.chart("power", title, caption, 2.9) as made:
        panels = made.panel.subplots(1, 2, sharey=True)
        shown = {"Passes (power)": _passes(cases), "Falsely rejected": rejected}
        for axes, (fate, series) in zip(panels, shown.items(), strict=True):
            for name, rates in series.items():
                _line(made, axes, gains, rates, name, _COLOURS[name])
            axes.set_title(fate, loc="left")
            axes.set(xlabel="Share of defeats that the candidate truly saves", ylim=(-0.05, 1))
            axes.set_xticks(gains, [f"{gain:.0%}" for gain in gains])
    return made


def looks_figure(record: LooksRecord) -> Chart:
    cases, rows = record.looks_cases, range(len(record.looks_cases))
    title = "Passes and clusters played, with planned looks and without"
    caption = "Data: simulated from assumed distributions, with no game played. Intervals are 95%."
    with chart("looks", title, caption, 0.9 + 0.27 * len(cases)) as made:
        passes, clusters = made.panel.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        for at, (name, colour) in enumerate((("planned looks", style.BLUE), ("fixed design", style.MUTED))):
            rates, places = [case.rates("OK")[at] for case in cases], [row + 0.36 * at - 0.18 for row in rows]
            passes.errorbar(_values(rates), places, xerr=_reach(rates), fmt="so"[at], color=colour, ms=4)
            passes.text(
                (rates[0].high or 0) + 0.03, places[0] * 1.4, name, color=colour, va="center", size=8.5
            )
        passes.set_yticks(rows, [case.name for case in cases])
        passes.set(xlabel="Studies that pass", xlim=(-0.02, 1.03), ylim=(len(cases) - 0.5, -0.6))
        passes.xaxis.set_major_formatter(_PERCENT)
        passes.grid(axis="y")
        bars = clusters.barh(rows, [case.cluster_ratio for case in cases], 0.6, color=style.BLUE)
        clusters.bar_label(bars, fmt="%.2f×", padding=3, size=8.5, bbox={"color": "white", "pad": 0.5})
        clusters.axvline(1, color=style.MUTED, linestyle="--", linewidth=1)
        clusters.set(xlabel="Clusters, looks ÷ fixed", xlim=(0, 1.55))
    return made


def _line(
    made: Chart, axes: "Axes", across: Sequence[float], rates: Sequence[Estimate], name: str, colour: str
) -> None:
    """A line of rates with their intervals, named at its end."""
    drawn = axes.errorbar(
        across, _values(rates), yerr=_reach(rates), fmt="o-", color=colour, ms=4, clip_on=False
    )
    made.label_line(drawn.lines[0], name)
    axes.yaxis.set_major_formatter(_PERCENT)
    axes.grid(visible=True, axis="y")


def _passes(cases: Sequence[CaseResult]) -> dict[str, list[Estimate]]:
    series = {f"{rule} rule": [case.rate(rule, "OK") for case in cases] for rule in RULES}
    return series | {_SIGN_TEST: [case.share(case.sign_test) for case in cases]}


def _values(rates: Sequence[Estimate]) -> list[float]:
    return [rate.value for rate in rates]


def _reach(rates: Sequence[Estimate]) -> list[list[float]]:
    return [[r.value - (r.low or 0) for r in rates], [(r.high or 1) - r.value for r in rates]]


def _read(report: Report) -> CalibrationRecord:
    if "looks_cases" in report.record:
        raise InputError("a calibration of planned looks has one figure and one table; see its report.html")
    return CalibrationRecord.read(report.folder)


FIGURES = [false_oks, power, replays]
