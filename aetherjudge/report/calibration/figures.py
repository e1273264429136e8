"""The figures of a calibration study."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from aetherjudge.report import style
from aetherjudge.report.calibration.results import RULES, CaseResult, Record
from aetherjudge.report.style import Chart, chart
from aetherjudge.stats.intervals import Estimate

_SIGN_TEST = "per-snapshot sign test alone"
_LOOKS = {"standard": (style.BLUE, "s"), "paper": (style.ORANGE, "^"), _SIGN_TEST: (style.MUTED, "o")}


def false_oks(record: Record) -> Chart:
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


def replays(record: Record) -> Chart:
    caption = f"The standard rule, and an equal engine picked on the design corpus. {record.provenance}"
    with chart("replays", "Replaying until it passes", caption, 2.8) as made:
        axes = made.panel.subplots()
        for case in record.of("replays"):
            rates = [case.share(each) for each in accumulate(case.promoted_at["standard"])]
            look = _look("standard")
            look["label"] = "alpha halved at each replay"
            if not case.halving:
                look |= {"label": "not halved", "color": style.MUTED, "marker": "o"}
            axes.errorbar(range(1, len(rates) + 1), _values(rates), yerr=_reach(rates), **look)
        for times, name, dashes in ((1, "alpha", "--"), (2, "twice alpha", ":")):
            axes.axhline(times * record.alpha, color=style.VERMILION, ls=dashes, linewidth=1, label=name)
        _label(axes, "Replays, each on a new corpus", "False OK so far")
        axes.legend(loc="upper left")
    return made


def power(record: Record) -> Chart:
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


def _passes(cases: Sequence[CaseResult]) -> dict[str, list[Estimate]]:
    series: dict[str, list[Estimate]] = {rule: [case.rate(rule, "OK") for case in cases] for rule in RULES}
    return series | {_SIGN_TEST: [case.share(case.sign_test) for case in cases]}


def _look(name: str) -> dict[str, Any]:
    color, marker = _LOOKS[name]
    return {"label": name, "color": color, "marker": marker, "markersize": 4.5, "linewidth": 1.2}


def _values(rates: Sequence[Estimate]) -> list[float]:
    return [rate.value for rate in rates]


def _reach(rates: Sequence[Estimate]) -> list[list[float]]:
    return [[r.value - (r.low or 0) for r in rates], [(r.high or 1) - r.value for r in rates]]


def _label(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
