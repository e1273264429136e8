"""The ceiling: what earlier slices found on each axis, beside what was published."""

from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from pydantic import BaseModel

from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, listed, prose, stack, table
from aetherjudge.report.wording import estimate
from aetherjudge.stats.intervals import Estimate

Unit = Literal["share", "defeats saved a pair"]
_FORMS: dict[Unit, str] = {"share": ".1%", "defeats saved a pair": "+.3f"}


class Source(BaseModel, frozen=True):
    """An earlier slice, as its verdict.json has it."""

    title: str
    verdict: str
    digest: str
    corpus: str
    provenance: str
    findings: tuple[str, ...]


class Reading(BaseModel, frozen=True):
    label: str
    slice: str
    unit: Unit
    measured: Estimate | None
    combats: int
    published: float | None

    @property
    def relation(self) -> str:
        ours, theirs = self.measured, self.published
        if ours is None or theirs is None or ours.low is None or ours.high is None:
            return NOT_APPLICABLE
        return "lower" if ours.high < theirs else "higher" if ours.low > theirs else "compatible"


class Axis(BaseModel, frozen=True):
    name: str
    published: str
    slices: tuple[str, ...]
    readings: tuple[Reading, ...]


class Ceiling(StoredRecord, frozen=True):
    """The part of verdict.json that is a ceiling's own."""

    slice_kind = "ceiling"

    axes: tuple[Axis, ...]
    sources: dict[str, Source]
    untried: tuple[str, ...]

    @property
    def headlines(self) -> tuple[str, ...]:
        return tuple(f"{axis.name}: {'; '.join(self._in_brief(axis))}." for axis in self.axes)

    @property
    def provenance(self) -> str:
        corpora = dict.fromkeys(f"{each.corpus} ({each.provenance})" for each in self.sources.values())
        return f"Data: {', '.join(corpora)}, under rules that are partly assumed."

    def _in_brief(self, axis: Axis) -> list[str]:
        """Each slice by its figures, or else by its first finding; then any verdict."""
        parts = []
        for name in axis.slices:
            source = self.sources[name]
            figures = [f"{each.label}, {_ours(each)}" for each in axis.readings if each.slice == name]
            parts += figures or [first.removesuffix(".") for first in source.findings[:1]]
            if not source.verdict.startswith("NO_VERDICT"):
                parts.append(f"slice {name} is {source.verdict}")
        return parts


def axis_section(ceiling: Ceiling, axis: Axis) -> Html:
    rows = [
        (
            each.label,
            each.slice,
            _ours(each),
            each.combats,
            NOT_APPLICABLE if each.published is None else f"{each.published:{_FORMS[each.unit]}}",
            each.relation,
        )
        for each in axis.readings
    ]
    parts = [table(("Figure", "Slice", "Ours", "Combats", "Published", "Ours is"), rows)] if rows else []
    for name in axis.slices:
        source = ceiling.sources[name]
        parts += [prose(f"Slice {name}, “{source.title}”: {source.verdict}."), listed(source.findings)]
    return stack(*parts, prose(f"Published: {axis.published}"))


def beside_the_published(ceiling: Ceiling) -> Chart:
    readings = [each for axis in ceiling.axes for each in axis.readings]
    panels = {unit: rows for unit in _FORMS if (rows := [each for each in readings if each.unit == unit])}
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


def _ours(reading: Reading) -> str:
    unit = "" if reading.unit == "share" or reading.measured is None else f" {reading.unit}"
    return estimate(reading.measured, _FORMS[reading.unit]) + unit


def _draw(axes: Axes, unit: Unit, rows: list[Reading]) -> None:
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
