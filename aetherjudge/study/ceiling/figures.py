"""The figure of a ceiling's notebook."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import count
from aetherjudge.study.ceiling.record import FORMS, Ceiling, QuotedFigure, Unit
from aetherjudge.study.reports import Report


def beside_the_published(ceiling: Ceiling) -> Chart:
    readings = [each for axis in ceiling.axes for each in axis.readings]
    panels = {unit: rows for unit in FORMS if (rows := [each for each in readings if each.unit == unit])}
    caption = (
        "Lines are 95% intervals by combat; one that meets the edge goes on beyond it. The published figures "
        "rest on other data and another simulator. "
        f"{ceiling.provenance} AetherJudge, slices {', '.join(ceiling.sources)}. HYPOTHESIS-GENERATING ONLY."
    )
    height = 0.4 + 0.6 * len(panels) + 0.38 * len(readings)
    with chart("ceiling", "The ceiling, beside the published figures", caption, height) as made:
        if panels:
            heights = [len(rows) for rows in panels.values()]
            column = made.panel.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
            for axes, (unit, rows) in zip(column, panels.items(), strict=True):
                _draw(axes, unit, rows)
            made.panel.legend(*column[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return made


def _draw(axes: Axes, unit: Unit, rows: list[QuotedFigure]) -> None:
    ours = {at: each.measured for at, each in enumerate(rows) if each.measured}
    theirs = {at: each.published for at, each in enumerate(rows) if each.published is not None}
    for at, each in ours.items():
        if each.low is not None and each.high is not None:
            axes.hlines(at, each.low, each.high, color=style.BLUE)
    axes.plot([each.value for each in ours.values()], list(ours), "o", color=style.BLUE, label="Ours")
    axes.plot(list(theirs.values()), list(theirs), "^", color=style.ORANGE, label="Published")
    labels = [f"{each.label}\nslice {each.slice}, {count(each.combats, 'combat')}" for each in rows]
    axes.set_yticks(range(len(rows)), labels)
    axes.set(xlabel=unit.capitalize(), ylim=(len(rows) - 0.5, -0.5))
    axes.axvline(0, color=style.MUTED, linewidth=0.8)
    axes.grid(axis="x")
    if unit == "share":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        # One very wide interval would crush the rest.
        floor = min([0, *(each.value for each in ours.values())]) - 0.5
        axes.set_xlim(left=max(axes.get_xlim()[0], floor))


def read(report: Report) -> Ceiling:
    return Ceiling.read(report.folder)


FIGURES = [beside_the_published]
