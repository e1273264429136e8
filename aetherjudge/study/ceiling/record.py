"""The ceiling: what earlier slices found on each axis, beside what was published."""

from typing import Literal

from pydantic import BaseModel, Field

from aetherjudge.judge.phrases import opening
from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, listed, prose, stack, table
from aetherjudge.report.wording import estimate
from aetherjudge.stats.intervals import Estimate

Unit = Literal["share", "defeats saved a pair"]
FORMS: dict[Unit, str] = {"share": ".1%", "defeats saved a pair": "+.3f"}
_ON_SAVINGS = (
    "A share is of the baseline's defeats on that row's own corpus, so rows are not paired with each other. "
    "An attempt's interval takes the baseline's defeat rate as known. A bound is what one search found, and "
    "a stronger search may find more."
)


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


class Saving(BaseModel, frozen=True):
    """The share of its baseline's defeats that a search or an engine saved."""

    label: str
    slice: str
    corpus: str
    """With its provenance."""
    combats: int
    share: Estimate | None

    @property
    def in_words(self) -> str:
        if self.share is None:
            return "an unknown share"
        value, low, high = self.share.value, self.share.low, self.share.high
        interval = "" if low is None or high is None else f" (95% interval {low:z.1%} to {high:z.1%})"
        return f"{value:z.1%}{interval}".replace("-", "−")


class Ceiling(StoredRecord, frozen=True):
    """The part of verdict.json that is a ceiling's own."""

    slice_kind = "ceiling"

    axes: tuple[Axis, ...]
    sources: dict[str, Source]
    untried: tuple[str, ...]
    bounds: tuple[Saving, ...] = Field(default=(), exclude_if=lambda bounds: not bounds)
    """Searches too dear or too well informed to be engines. The first is the ceiling."""
    attempts: tuple[Saving, ...] = Field(default=(), exclude_if=lambda attempts: not attempts)

    @property
    def finding(self) -> str:
        """The bound, and how near the best attempt came. Empty if the plan names no bound."""
        if not self.bounds:
            return ""
        first, *others = self.bounds
        told = [
            f"The measured ceiling is {first.in_words} of the baseline's defeats: that is what "
            f"{first.label} saves, on {count(first.combats, 'combat')}.",
            *(f"{opening(each.label)} saves {each.in_words}." for each in others),
        ]
        if shares := [(each.share.value, each) for each in self.attempts if each.share]:
            best = max(shares, key=lambda pair: pair[0])[1]
            tried = count(len(self.attempts), "attempt")
            told.append(f"The best of {tried}, {best.label}, saves {best.in_words}.")
        return " ".join(told)

    @property
    def headlines(self) -> tuple[str, ...]:
        return tuple(f"{axis.name}: {'; '.join(self._in_brief(axis))}." for axis in self.axes)

    @property
    def provenance(self) -> str:
        own = (f"{each.corpus} ({each.provenance})" for each in self.sources.values())
        corpora = dict.fromkeys([*own, *(each.corpus for each in self.attempts)])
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


def savings_section(ceiling: Ceiling) -> Html:
    def row(each: Saving, verdict: str) -> tuple[object, ...]:
        return (
            opening(each.label),
            each.slice,
            verdict,
            each.corpus,
            each.combats,
            estimate(each.share, "z.1%"),
        )

    rows = [row(each, "a bound") for each in ceiling.bounds]
    rows += [row(each, ceiling.sources[each.slice].verdict) for each in ceiling.attempts]
    header = "What was tried", "Slice", "Verdict", "Corpus", "Combats", "Share of defeats saved"
    return stack(prose(_ON_SAVINGS), table(header, rows, labels=4)) if rows else Html()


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
