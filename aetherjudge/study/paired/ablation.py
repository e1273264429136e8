"""Which mechanisms earn their cost: for a sweep whose cells each switch one off."""

from typing import NamedTuple

from matplotlib.axes import Axes

from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import Html, prose, stack, table
from aetherjudge.report.wording import estimate, ratio
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.paired.record import Results

EARNS, HARMS, MIXED = "earns its cost", "does harm", "trades one measure for the other"
UNEARNED, IDLE = "costs, with no gain shown", "no gain or cost shown"
_WINS = "Net STRICT wins a pair"
_CROWDED = 0.1
_MARKS = {
    EARNS: (style.BLUE, "o"),
    HARMS: (style.VERMILION, "v"),
    MIXED: (style.SKY, "D"),
    UNEARNED: (style.ORANGE, "^"),
    IDLE: (style.MUTED, "s"),
}


class Ablation(NamedTuple):
    """The engine without one mechanism, against the whole engine."""

    cell: str
    wins: Estimate | None
    saved: Estimate | None
    cost: Estimate | None

    @property
    def reading(self) -> str:
        """Of the mechanism. It earns its cost if play is clearly worse without it."""
        worse = any(_under(each, 0) for each in (self.wins, self.saved))
        better = any(each and each.low is not None and each.low > 0 for each in (self.wins, self.saved))
        if worse or better:
            return MIXED if worse and better else EARNS if worse else HARMS
        return UNEARNED if _under(self.cost, 1) else IDLE


def ablations(results: Results) -> list[Ablation]:
    found = []
    for bench in results.side_by_side():
        wins = results.per_pair(bench, "strict_wins")
        saved = results.per_pair(bench, "defeats_saved")
        found.append(Ablation(bench.cell, wins, saved, bench.cost.interval))
    return found


def ablation_table(results: Results) -> Html:
    cells = ablations(results)
    rows = (
        (each.cell, each.reading, estimate(each.wins, "+.2f"), estimate(each.saved, "+.3f"), ratio(each.cost))
        for each in cells
    )
    header = ("Cell", "The mechanism", "Net wins a pair", "Defeats saved a pair", "Cost ratio")
    earning = [each.cell for each in cells if each.reading == EARNS]
    named = f": {', '.join(earning)}" if earning else ""
    words = prose(
        f"Play is clearly worse in {len(earning)} of the {len(cells)} cells{named}.",
        f"Brackets hold 95% intervals by {results.record.cluster}, not adjusted for the number of cells. A "
        "gain that is not shown may be too small for this corpus, or covered by another mechanism.",
    )
    return stack(table(header, rows, labels=2), words)


def strength_against_cost(results: Results) -> Chart:
    cells = sorted(ablations(results), key=lambda each: each.cost.value if each.cost else 0)
    cost = f"Cost ratio {results.record.cost_basis}"
    caption = (
        "Each point is the engine with one mechanism off, and the star is the whole engine. Below the star, "
        "play is worse without the mechanism; left of it, cheaper. Points of similar cost to the star are "
        f"named only in the rows. Lines are 95% intervals by {results.record.cluster}. "
        f"{results.provenance(results.side_by_side())}"
    )
    rows = 0.7 + 0.22 * len(cells)
    with chart("strength-against-cost", "Which mechanisms earn their cost", caption, 3.2 + rows) as made:
        upper, lower = made.panel.subfigures(2, 1, squeeze=False, height_ratios=(3.2, rows))[:, 0]
        _scatter(upper.subplots(), cells, cost)
        panels = {
            _WINS: ([each.wins for each in cells], 0),
            "Defeats saved a pair": ([each.saved for each in cells], 0),
            cost: ([each.cost for each in cells], 1),
        }
        row_of_axes = lower.subplots(1, len(panels), sharey=True)
        for axes, (label, (figures, whole)) in zip(row_of_axes, panels.items(), strict=True):
            _rows(axes, cells, figures)
            axes.axvline(whole, color=style.INK, linewidth=0.8)
            axes.set_xlabel(label)
    return made


def _scatter(axes: Axes, cells: list[Ablation], cost: str) -> None:
    for cell in cells:
        if cell.cost is None or cell.wins is None:
            continue
        (colour, marker), x, y = _MARKS[cell.reading], cell.cost.value, cell.wins.value
        axes.plot([x, x], _ends(cell.wins), _ends(cell.cost), [y, y], color=colour, linewidth=0.9)
        axes.plot(x, y, marker, color=colour, label=cell.reading)
        if abs(x - 1) > _CROWDED:
            axes.annotate(cell.cell, (x, y), (6, 5), textcoords="offset points")
    axes.axhline(0, color=style.PALE, zorder=0)
    axes.plot(1, 0, "*", color=style.INK, markersize=11)
    axes.set(xlabel=cost, ylabel=_WINS)
    handles, labels = axes.get_legend_handles_labels()
    once = dict(zip(labels, handles, strict=True))
    axes.legend(once.values(), once, title="The mechanism", loc="upper left", bbox_to_anchor=(1, 1))


def _rows(axes: Axes, cells: list[Ablation], figures: list[Estimate | None]) -> None:
    for row, (cell, figure) in enumerate(zip(cells, figures, strict=True)):
        if figure:
            colour, marker = _MARKS[cell.reading]
            axes.plot(_ends(figure), [row, row], color=colour)
            axes.plot(figure.value, row, marker, color=colour)
    axes.set_yticks(range(len(cells)), [each.cell for each in cells])
    axes.set_ylim(len(cells) - 0.5, -0.5)
    axes.grid(axis="y")


def _ends(figure: Estimate) -> list[float]:
    return [figure.value if end is None else end for end in (figure.low, figure.high)]


def _under(figure: Estimate | None, bound: float) -> bool:
    return figure is not None and figure.high is not None and figure.high < bound
