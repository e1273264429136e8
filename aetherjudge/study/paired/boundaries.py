"""How a report tells of planned looks: why the replay ended, and its evidence against the boundaries."""

import numpy as np
from scipy import special

from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, prose, stack, table
from aetherjudge.stats.exact import format_p
from aetherjudge.study.paired.record import PairedRecord, Results

_WHY = {
    "passed": "the answer was clear",
    "rejected": "the candidate was clearly worse",
    "futile": "a pass had become unlikely",
    "blocked": "the baseline failed",
    None: "it did when the slice first ran",
}


def stopped(record: PairedRecord) -> list[str]:
    """A sentence on a replay that ended before its last look, if this one did."""
    if record.looks is None:
        return []
    look, stop = record.looks.last, record.looks.stop
    if look.is_last or len(record.looks.taken) < look.number:
        return []
    favoured = "baseline" if stop in ("rejected", "futile") else "candidate"
    return [
        f"The replay stopped at look {look.number} of {len(look.sizes)}, after {look.clusters:,} of "
        f"{count(look.sizes[-1], record.cluster)}, as {_WHY[stop]}. Such an estimate tends to be flattering "
        f"to the {favoured}; the intervals allow for the stop."
    ]


def looks(results: Results) -> Chart:
    record = results.record
    assert record.looks is not None
    taken, sizes = record.looks.taken, record.looks.sizes
    seen = sizes[: len(taken)]
    # An array of floats turns None into a gap.
    p_values, levels, z_scores, bounds = np.array(
        [(each.p_value, each.level, each.z, each.futile_under) for each in taken], dtype=np.float64
    ).T
    caption = (
        "Left: the gating p-value as a normal quantile, at least −3. Right: the totals' sum over the root "
        f"of their squares. Both include pooled replays. {results.provenance([results.deciding()])}"
    )
    ending = f"stopped, as {_WHY[record.looks.stop]}" if len(taken) < len(sizes) else "was played to its end"
    with chart("looks", f"At look {len(taken)} of {len(sizes)} the replay {ending}", caption, 2.8) as made:
        left, right = made.panel.subplots(1, 2, sharex=True)
        for axes, title, found, boundary, colour, marker in (
            (left, "Passes over the line", _quantiles(p_values), _quantiles(levels), style.GREEN, "^"),
            (right, "Futile under the line", z_scores, bounds, style.VERMILION, "v"),
        ):
            axes.plot(seen, boundary, linestyle="--", color=colour, marker=marker)
            axes.plot(seen, found, color=style.BLUE, marker="s")
            for text, line, ink in (("boundary", boundary, colour), ("evidence", found, style.BLUE)):
                for x, y in [(x, y) for x, y in zip(seen, line, strict=True) if np.isfinite(y)][:1]:
                    axes.annotate(
                        text, (x, y), (-7, 0), textcoords="offset points", ha="right", va="center", color=ink
                    )
            axes.set(title=title, xlabel=f"Independent {record.cluster}s played", ylabel="z")
            axes.set(xticks=sizes, xlim=(-0.1 * sizes[-1], 1.05 * sizes[-1]))
            axes.grid(axis="y")
    return made


def looks_section(results: Results) -> Html:
    record = results.record
    assert record.looks is not None
    rows = [
        (
            f"{size:,}",
            format_p(each.p_value),
            NOT_APPLICABLE if each.level is None else f"{each.level:.3g}",
            *(
                NOT_APPLICABLE if z is None else f"{z:.2f}".replace("-", "−")
                for z in (each.z, each.futile_under)
            ),
        )
        for size, each in zip(record.looks.sizes, record.looks.taken, strict=False)
    ]
    method = (
        f"The independent {record.cluster}s were played in a shuffled order, and judged at up to "
        f"{len(record.looks.sizes)} looks. Order and looks were fixed at registration. An early pass "
        "also needs every other gate, and no sign of a loss on a guard or in another cell."
    )
    header = (f"{record.cluster.capitalize()}s", "p", "Passes at", "z", "Futile under")
    return stack(prose(method, *stopped(record)), looks(results).as_image(), table(header, rows))


def _quantiles(p_values: np.ndarray) -> np.ndarray:
    """A p-value of 1 would be infinitely low, so it is drawn at about -3."""
    return np.asarray(-special.ndtri(np.minimum(p_values, 0.999)))
