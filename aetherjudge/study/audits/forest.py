"""A forest plot: labelled estimates with their intervals."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from aetherjudge.report.chart import MUTED
from aetherjudge.study.audits.estimates import RowEstimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def forest_plot(
    axes: "Axes",
    rows: Mapping[str, RowEstimate],
    form: str = ".0%",
    *,
    color: str = "C0",
    reference: float | None = None,
) -> None:
    """Draw each estimate as a dot on its interval, with its value written beside it.

    Args:
        axes: Matplotlib's axes to draw on.
        rows: What `estimate` gave, by label, from the top.
        form: How to write a value. With a `%` in it, the axis is in percent too.
        color: Of the dots and the lines.
        reference: Where to draw a vertical line, such as the value that means no effect.
    """
    for y, each in enumerate(rows.values()):
        if math.isnan(each.value):
            continue
        low, high = (each.value if end is None else end for end in (each.low, each.high))
        axes.plot([low, high], [y, y], color=color)
        axes.plot(each.value, y, "o", color=color, clip_on=False)
        counts = "" if each.hits is None else f" ({each.hits:,} of {each.rows:,})"
        text = f"{each.value:{form}}{counts}".replace("-", "−")
        label = axes.annotate(text, (high, y), (6, 0), textcoords="offset points", va="center", size=8)
        label.set(color=MUTED, bbox={"color": "white", "pad": 1})  # It may cross the vertical line.
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, pad=6)
    if reference is not None:
        axes.axvline(reference, color=MUTED, linewidth=0.8, zorder=0)
    if "%" in form:
        axes.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%".replace("-", "−"))
        # The axis then includes zero, and stops there unless a value is negative.
        axes.update_datalim([(0, 0)])
        axes.autoscale(axis="x")
        if axes.dataLim.x0 >= 0:
            axes.set_xlim(left=0, auto=None)
