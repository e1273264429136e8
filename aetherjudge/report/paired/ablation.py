"""Which mechanisms earn their cost: for a sweep whose cells each switch one off."""

from typing import NamedTuple

from matplotlib.axes import Axes

from aetherjudge.bench.summary import summarize
from aetherjudge.report import style
from aetherjudge.report.markup import Html, prose, stack, table
from aetherjudge.report.paired.results import BASES, Results
from aetherjudge.report.paired.wording import estimate, ratio
from aetherjudge.report.style import Chart, chart
from aetherjudge.stats.intervals import Estimate

EARNS, HARMS, MIXED = "earns its cost", "does harm", "trades one measure for the other"
UNEARNED, IDLE = "costs, with no gain shown", "no gain or cost shown"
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
    for bench in map(results.deciding, results.record.cells):
        wins = summarize(results.pairs(bench), "strict_wins").clusters.mean_difference
        saved = summarize(results.pairs(bench), "defeats_saved").clusters.mean_difference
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
        "Brackets hold 95% intervals by combat, not adjusted for the number of cells. A gain that is not "
        "shown may be too small for this corpus, or covered by another mechanism.",
    )
    return stack(table(header, rows, labels=2), words)


def strength_against_cost(results: Results) -> Chart:
    cells = sorted(ablations(results), key=lambda each: each.cost.value if each.cost else 0)
    caption = (
        "Each point is the engine with one mechanism off, and the star is the whole engine. Below the star, "
        "play is worse without the mechanism; left of it, cheaper. Lines are 95% intervals by combat. "
        f"{results.provenance(map(results.deciding, results.record.cells))}"
    )
    with chart("strength-against-cost", "Which mechanisms earn their cost", caption, 5.2) as made:
        upper, lower = made.panel.subplots(2, 1, sharex=True, height_ratios=(3, 2))
        for number, each in enumerate(cells, 1):
            _point(upper, each, each.wins, number)
            _point(lower, each, each.saved, number)
        for axes, label in ((upper, "Net STRICT wins a pair"), (lower, "Defeats saved a pair")):
            axes.axhline(0, color=style.PALE, zorder=0)
            axes.axvline(1, color=style.PALE, zorder=0)
            axes.plot(1, 0, "*", color=style.INK, markersize=11)
            axes.set_ylabel(label)
        lower.set_xlabel(
            f"Cost {BASES[results.record.criteria.cost_basis]}, as a multiple of the whole engine's"
        )
        made.panel.legend(*upper.get_legend_handles_labels(), loc="outside right upper", labelspacing=0.9)
    return made


def _point(axes: Axes, cell: Ablation, strength: Estimate | None, number: int) -> None:
    if cell.cost is None or strength is None:
        return
    (colour, marker), x, y = _MARKS[cell.reading], cell.cost.value, strength.value
    if strength.low is not None and strength.high is not None:
        axes.vlines(x, strength.low, strength.high, color=colour, linewidth=0.9)
    if cell.cost.low is not None and cell.cost.high is not None:
        axes.hlines(y, cell.cost.low, cell.cost.high, color=colour, linewidth=0.9)
    axes.plot(x, y, marker, color=colour, label=f"{number}  {cell.cell}\n{cell.reading}")
    # Cells near the star are told apart by the ends of their intervals, above and below in turn.
    end, shift = (strength.high, 3) if number % 2 else (strength.low, -10)
    axes.annotate(
        str(number), (x, y if end is None else end), (0, shift), textcoords="offset points", ha="center"
    )
    axes.margins(y=0.12)


def _under(figure: Estimate | None, bound: float) -> bool:
    return figure is not None and figure.high is not None and figure.high < bound
