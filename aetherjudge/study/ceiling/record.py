"""The ceiling: what earlier slices found on each axis, beside what was published."""

from typing import Literal

from pydantic import BaseModel

from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import NOT_APPLICABLE, Html, listed, prose, stack, table
from aetherjudge.report.wording import estimate
from aetherjudge.stats.intervals import Estimate

Unit = Literal["share", "defeats saved a pair"]
FORMS: dict[Unit, str] = {"share": ".1%", "defeats saved a pair": "+.3f"}


class Source(BaseModel, frozen=True):
    """An earlier slice, as its verdict.json has it."""

    title: str
    verdict: str
    digest: str
    corpus: str
    provenance: str
    findings: tuple[str, ...]


class QuotedFigure(BaseModel, frozen=True):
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
    readings: tuple[QuotedFigure, ...]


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
        """Summarise each slice by its figures, or else its first finding, and then any verdict."""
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
            NOT_APPLICABLE if each.published is None else f"{each.published:{FORMS[each.unit]}}",
            each.relation,
        )
        for each in axis.readings
    ]
    parts = [table(("Figure", "Slice", "Ours", "Combats", "Published", "Ours is"), rows)] if rows else []
    for name in axis.slices:
        source = ceiling.sources[name]
        parts += [prose(f"Slice {name}, “{source.title}”: {source.verdict}."), listed(source.findings)]
    return stack(*parts, prose(f"Published: {axis.published}"))


def _ours(reading: QuotedFigure) -> str:
    unit = "" if reading.unit == "share" or reading.measured is None else f" {reading.unit}"
    return estimate(reading.measured, FORMS[reading.unit]) + unit
