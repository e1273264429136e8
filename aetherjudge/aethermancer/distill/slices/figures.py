"""The figures of a distillation."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import NullLocator, PercentFormatter
from numpy.typing import NDArray

from aetherjudge.aethermancer.distill.slices.record import Curve, Students
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.reports import Report

_ROLES = {"design": "Design corpus", "independent": "Independent corpus"}
_OTHERS = (
    (style.ORANGE, "^"), (style.SKY, "v"), (style.GREEN, "o"), (style.INK, "x"), (style.PURPLE, "D"),
)  # fmt: skip


def gains(report: Report) -> Chart:
    record = Students.read(report.folder)
    caption = f"Bars are 95% intervals by combat, not adjusted for the number of cells. {record.provenance}"
    names = list(dict.fromkeys(cell.formulation for cell in record.cells))
    with chart("gains", "Each student's top-1 accuracy, less the beam's own", caption, 3.6) as made:
        panels = made.panel.subplots(1, len(record.exams), sharey=True, squeeze=False)[0]
        for axes, (role, exam) in zip(panels, record.exams.items(), strict=True):
            for actor_id, (colour, marker) in enumerate(style.SERIES[1:]):
                found = [cell.marks[role].gain for cell in record.cells if cell.actor_id == actor_id]
                low, value, high = 100 * _ends(found)
                places = np.arange(len(names)) + 0.3 * (actor_id - 0.5)
                label = "with actor id" if actor_id else "without actor id"
                reach = (value - low, high - value)
                axes.errorbar(value, places, xerr=reach, fmt=marker, color=colour, label=label)
            axes.axvline(0, color=style.VERMILION, linestyle="--", linewidth=1, label="the beam's own")
            axes.set_yticks(range(len(names)), names)
            title = f"{_ROLES[role]}: the beam has {exam.beam.accuracy.value:.1%}"
            axes.set(title=title, xlabel="Points", ylim=(len(names) - 0.5, -0.5))
            axes.grid(axis="x")
        made.panel.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return made


def learning_curve(report: Report) -> Chart:
    record = Curve.read(report.folder)
    caption = (
        f"The band is the 95% interval by combat of {record.reference}'s gain, laid on the beam's accuracy. "
        f"No student sees an actor id, and all learn from synthetic rows. {record.provenance}"
    )
    sizes = [point.rows for point in record.points]
    with chart("learning-curve", "Top-1 accuracy against the size of the training set", caption, 3.9) as made:
        panels = made.panel.subplots(1, len(record.exams), squeeze=False)[0]
        for axes, (role, exam) in zip(panels, record.exams.items(), strict=True):
            beam, looks = exam.beam.accuracy.value, iter(_OTHERS)
            for at, cell in enumerate(record.cells):
                low, value, high = beam + _ends([point.cells[at].marks[role].gain for point in record.points])
                if cell.formulation == record.reference:
                    axes.fill_between(sizes, low, high, color=style.BLUE, alpha=0.12, linewidth=0)
                    axes.plot(sizes, value, "s-", color=style.BLUE, linewidth=2, label=cell.name, zorder=3)
                else:
                    colour, marker = next(looks)
                    axes.plot(sizes, value, color=colour, marker=marker, ms=4, linewidth=1, label=cell.name)
            axes.axhline(beam, color=style.VERMILION, linestyle="--", label="the beam's own")
            axes.set(title=_ROLES[role], xscale="log", xlabel="Training rows")
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.xaxis.set_minor_locator(NullLocator())
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.grid(axis="y")
        panels[0].set_ylabel("Top-1 accuracy")
        made.panel.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return made


def _ends(figures: Sequence[Estimate]) -> NDArray[np.float64]:
    """The low ends, the values and the high ends. An end that is unknown is not drawn."""
    return np.array([(each.low, each.value, each.high) for each in figures], np.float64).T


FIGURES = [gains, learning_curve]
