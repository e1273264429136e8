"""The figures of a comparison."""

import functools
import math
from collections import Counter
from collections.abc import Collection

from aetherjudge.report import rows
from aetherjudge.report.chart import BLUE, INK, MUTED, PALE, VERMILION, Chart, chart
from aetherjudge.report.markup import count
from aetherjudge.report.wording import cluster_p, estimate, figure
from aetherjudge.study.compare.record import ComparisonRecord
from aetherjudge.study.reports import Report

_LONGEST_NAME = 30
_MOST_BARS = 41


def gain_and_cost(record: ComparisonRecord) -> Chart:
    """The main figure: on each table, the gain with its interval beside the cost against its gate."""
    tables = record.results
    gain = rows.gains(tables[0].clusters.measure, record.gain, [e.clusters.mean_difference for e in tables])
    cost = rows.costs(tables, tables[-1], record.criteria)
    caption = (
        f"{_pairing(record)} Lines are 95% intervals by cluster: blue if wholly on the good side, red if "
        "wholly on the bad."
    )
    labels = [label(record.label(each)) for each in tables]
    title = rows.told(gain, cost, slice(-1, None))
    return rows.in_rows("gain-and-cost", title, caption, labels, [gain, *cost])


def net_by_cluster(record: ComparisonRecord) -> Chart:
    """What the test that gates is given."""
    from matplotlib.ticker import MaxNLocator

    caption = (
        f"{_pairing(record)} Blue clusters favour the candidate and red ones the baseline. The test that "
        "gates asks whether the mean of this picture is clearly above 0."
    )
    last = record.results[-1].clusters
    title = (
        f"{last.better:,} of {count(last.count, 'cluster')} favour the candidate, {last.worse:,} the baseline"
    )
    with chart("net-by-cluster", title, caption, 2.5) as drawn:
        panels = drawn.panel.subplots(1, len(record.results), squeeze=False)[0]
        for axes, result in zip(panels, record.results, strict=True):
            clusters, bars = result.clusters, Counter[float]()
            reach = max(abs(total) for total, _ in clusters.histogram)
            whole = all(isinstance(total, int) for total, _ in clusters.histogram)
            width = 2 * reach / (_MOST_BARS - 1)
            width = max(1, math.ceil(width)) if whole else float(f"{width:.1g}")
            for total, number in clusters.histogram:
                # Rounding away from 0 leaves the middle bar to the clusters that are level.
                bars[math.copysign(math.ceil(abs(total) / width) * width, total)] += number
            axes.bar(list(bars), list(bars.values()), 0.85 * width, color=[_colour(each) for each in bars])
            axes.set_xlim(-reach - 2 * width, reach + 2 * width)
            axes.set_title(
                f"{label(record.label(result))}\n{clusters.better:,} better, {clusters.worse:,} worse; "
                f"p {cluster_p(clusters)}"
            )
            steps = "" if whole and width == 1 else f", rounded outward to a multiple of {width:,g}"
            axes.set(xlabel=record.gain.capitalize() + steps, ylabel="Clusters")
            axes.xaxis.set_major_locator(MaxNLocator(7, integer=whole))
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return drawn


def score_by_cluster(record: ComparisonRecord) -> Chart:
    """Where the scores moved, and by how much in all."""
    way = -1 if record.scoring.lower_is_better else 1
    caption = (
        f"{_pairing(record)} {'Lower' if way < 0 else 'Higher'} is better. Brackets after a cluster hold its "
        "number of pairs. The last line is the mean over all pairs, with its 95% interval by cluster."
    )
    heights = [0.19 * len(each.extremes) + 1.05 for each in record.results]
    moved = [each.mean_difference for each in record.results[-1].extremes]
    title = f"By cluster, the mean score moves by {figure(min(moved), '+')} to {figure(max(moved), '+')}"
    with chart("score-by-cluster", title, caption, sum(heights)) as drawn:
        panels = drawn.panel.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for axes, result in zip(panels, record.results, strict=True):
            shown, overall = result.extremes, result.mean_difference
            values = [each.mean_difference for each in shown]
            axes.axvline(0, color=MUTED, linewidth=0.8)
            axes.hlines(range(len(shown)), 0, values, color=PALE)
            axes.scatter(values, range(len(shown)), 22, [_colour(way * each) for each in values], zorder=3)
            axes.plot(overall.value, -1.3, "D", color=INK)
            if overall.low is not None and overall.high is not None:
                axes.hlines(-1.3, overall.low, overall.high, color=INK, linewidth=2)
            names = [f"{label(each.cluster)} ({each.pairs:,})" for each in shown]
            axes.set_yticks([-1.3, *range(len(shown))], ["All pairs", *names], size=8.5)
            hidden = result.clusters.count - len(shown)
            axes.set_title(
                f"{label(record.label(result))}: {estimate(overall, '+.4g')}"
                + (f"; {count(hidden, 'cluster')} in the middle not shown" if hidden else "")
            )
            axes.set(xlabel="Candidate less baseline", ylim=(-2.1, len(shown) - 0.3))
    return drawn


def label(name: str) -> str:
    """A name that fits a figure. A letter that the font lacks is given by its code."""
    ends = name if len(name) <= 2 * _LONGEST_NAME else name[:_LONGEST_NAME] + name[-_LONGEST_NAME:]
    text = "".join(
        each if each.isprintable() and ord(each) in _letters() else each.encode("unicode_escape").decode()
        for each in ends
    )
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


@functools.cache
def _letters() -> Collection[int]:
    from matplotlib.font_manager import findfont, get_font

    return get_font(findfont("DejaVu Sans")).get_charmap()


def _pairing(record: ComparisonRecord) -> str:
    return f"Candidate {label(record.candidate)} against baseline {label(record.baseline)}."


def _colour(gain: float) -> str:
    return BLUE if gain > 0 else VERMILION if gain < 0 else MUTED


def read(report: Report) -> ComparisonRecord:
    return ComparisonRecord.read(report.folder)


FIGURES = [gain_and_cost, score_by_cluster, net_by_cluster]
