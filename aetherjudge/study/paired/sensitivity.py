"""Whether a result survives other rules: for a sweep whose cells have rules of their own."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from aetherjudge.judge.verdict import with_tags
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, Html, count, prose, stack, table
from aetherjudge.report.wording import defeats, estimate, ratio, tally
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.paired.record import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def unchanged(results: Results) -> list[str]:
    """The cells in which every move and ending is the reference cell's."""
    record = results.record
    played = {
        name: [each.trials_digest for each in results.of_cell(name)][: len(record.corpora)]
        for name in record.cells
    }
    return [name for name in played if name != record.reference and played[name] == played[record.reference]]


def survival(results: Results) -> str:
    """In plain words, where the reference cell's verdict holds."""
    record, idle = results.record, unchanged(results)
    verdicts = {name: each.verdict for name, each in record.cell_verdicts.items()}
    own = verdicts.pop(record.reference)
    tested = {name: verdict for name, verdict in verdicts.items() if name not in idle}
    others = [f"{name} ({verdict})" for name, verdict in tested.items() if verdict != own]
    if own not in ("OK", "SERIOUS_SIGNAL"):
        sentences = ["There is no result to survive."]
    elif not tested:
        sentences = ["The result was not put to the test."]
    else:
        sentences = [
            "The result does not survive every change of rules." if others else "The result survives."
        ]
    sentences.append(
        f"The ladder says {own} under “{record.reference}”, and the same in {len(tested) - len(others)} of "
        f"the {count(len(tested), 'variant')} that changed play."
    )
    if others:
        sentences.append(f"It differs under {', '.join(others)}.")
    if idle:
        sentences.append(f"No trial changed under {', '.join(idle)}: untested here, not shown harmless.")
    return " ".join(sentences)


def variants_table(results: Results) -> Html:
    record, idle, rows = results.record, unchanged(results), []
    for name in record.cells:
        bench, alone = results.deciding(name), record.cell_verdicts.get(name)
        mark = " ★" if name == record.reference else " (changed no trial)" if name in idle else ""
        wins, saved = results.per_pair(bench, "strict_wins"), results.per_pair(bench, "defeats_saved")
        figures = (estimate(wins, ".2f"), estimate(saved, ".2f"), ratio(bench.cost.interval))
        # Each interval goes under its figure, so that the table fits the page.
        stacked = [PARTS.lines(each.replace(" [", "\n[").split("\n")) for each in figures]
        ladder = with_tags(alone.verdict, alone.tags) if alone else NOT_APPLICABLE
        label = PARTS.captioned(name + mark, ladder)
        rows.append((label, tally(bench.strict), defeats(bench), *stacked))
    header = (
        "Variant, and the ladder's verdict",
        "STRICT",
        "Defeats",
        "Net wins a pair",
        "Defeats saved a pair",
        "Cost ratio",
    )
    key = (
        "★ marks the reference. The ladder judges each variant alone. STRICT is wins–losses–ties, defeats "
        f"are the baseline's → the candidate's, and brackets hold 95% intervals by {record.cluster}."
    )
    own = record.cell_verdicts.get(record.reference)
    grounds = [
        f"{name}: {' '.join(each.reasons)}"
        for name, each in record.cell_verdicts.items()
        if own and each.verdict != own.verdict
    ]
    return stack(table(header, rows), prose(key, *grounds))


def forest(results: Results) -> Chart:
    record, idle = results.record, unchanged(results)
    benches = results.side_by_side()
    panels = {
        "Net STRICT wins a pair": [results.per_pair(each, "strict_wins") for each in benches],
        "Net defeats saved a pair": [results.per_pair(each, "defeats_saved") for each in benches],
        f"Cost ratio {record.cost_basis}": [each.cost.interval for each in benches],
    }
    warning = " Zero losses in the exact world hold by construction." if results.cannot_lose() else ""
    caption = (
        f"Lines are 95% intervals by {record.cluster}. The diamond and the dotted line are the reference; a "
        f"hollow mark is a variant that changed no trial; the dashed line is the cost gate.{warning} "
        f"{results.provenance(benches)}"
    )
    with chart(
        "forest", "The candidate's lead under each variant of the rules", caption, 0.7 + 0.23 * len(benches)
    ) as made:
        row_of_axes = made.panel.subplots(1, len(panels), sharey=True)
        for axes, (label, figures) in zip(row_of_axes, panels.items(), strict=True):
            _intervals(axes, list(record.cells), figures, record.reference, idle)
            axes.set_xlabel(label)
        row_of_axes[-1].axvline(record.criteria.cost_gate, color=style.VERMILION, linestyle="--")
    return made


def _intervals(
    axes: "Axes",
    names: Sequence[str],
    figures: Sequence[Estimate | None],
    reference: str,
    idle: Sequence[str],
) -> None:
    for row, (name, figure) in enumerate(zip(names, figures, strict=True)):
        if figure is None:
            continue
        colour = style.INK if name == reference else style.MUTED if name in idle else style.BLUE
        if figure.low is not None and figure.high is not None:
            axes.plot([figure.low, figure.high], [row, row], color=colour)
        face = "white" if name in idle else colour
        axes.plot(figure.value, row, "D" if name == reference else "o", color=colour, markerfacecolor=face)
        if name == reference:
            axes.axvline(figure.value, color=style.MUTED, linestyle=":", zorder=1)
    axes.axvline(0, color=style.INK, linewidth=0.8)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")
