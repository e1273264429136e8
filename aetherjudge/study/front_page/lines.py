"""One slice as the index lists it: its result in a line, its verdict, and the marks against it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError

from aetherjudge.judge.ledger.events import Closed, Superseded
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.finding import ratings_of
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.wording import cost_unit, figure
from aetherjudge.study.paired.record import Bench, PairedRecord

_JUDGEMENT = TypeAdapter(Judgement)
_SHORT = 130
"""The characters of a result beyond which only its first sentence is shown."""
_AUDIT_LABEL = re.compile(r"^[^:]* \((?:MAP|EXONERATE)\): ")
_SENTENCE_END = re.compile(r"(?<=[.!])\s+(?=[A-Z])")


@dataclass(frozen=True)
class Line:
    slice: str
    title: str
    question: str
    link: str | None
    closed: Closed | None = None
    record: dict[str, Any] = field(default_factory=dict, repr=False)
    """Its verdict.json, if that is of the verdict in the ledger."""
    is_registered: bool = False
    is_open: bool = False
    correction: Superseded | None = None
    fallen: str | None = None
    stale: tuple[str, ...] = ()
    """What has changed since its verdict: `rules`, `content` or both."""

    @cached_property
    def judgement(self) -> Judgement | None:
        return _judgement(self.record)

    @cached_property
    def paired(self) -> PairedRecord | None:
        try:
            record = PairedRecord.model_validate(self.record)
        except ValidationError:
            return None
        return record if record.results and not any(each.timed_out for each in record.results) else None

    @property
    def today(self) -> str:
        """What the judge now says of the same trials, if that is not the recorded verdict."""
        again = self.record.get("today")
        judgement = _judgement(self.record | again) if isinstance(again, dict) else None
        return with_tags(judgement.verdict, judgement.tags) if judgement else ""

    @property
    def finding(self) -> str:
        """The sentence that opens its report. Without the report, the ledger has its main figures."""
        if not self.judgement:
            return next(iter(self.headlines), "")
        return self.judgement.finding or next(iter(self.judgement.reasons), "")

    @property
    def result(self) -> str:
        """Its finding, cut down to a line."""
        if self.correction:
            return f"Slice {self.correction.by} replaces it."
        if self.paired and (brief := _in_brief(self.paired)):
            return brief
        # A disposition's finding repeats that of the slice that it disposes of.
        own = self.judgement.reasons[:1] if self.judgement and self.closed and self.closed.disposes_of else ()
        text = _AUDIT_LABEL.sub("", next(iter(own), self.finding))
        return text if len(text) <= _SHORT else _SENTENCE_END.split(text)[0]

    @property
    def grounds(self) -> tuple[str, ...]:
        """Why a bench got its verdict. Its figures alone can look like a success."""
        if not (self.judgement and self.judgement.finding) or self.today:
            return ()
        reasons, failed = self.judgement.reasons, {g.finding for g in self.judgement.gates if g.failed}
        return (*reasons[:1], *(each for each in reasons[1:] if each in failed))

    @property
    def explanation(self) -> tuple[str, ...]:
        """All its reasons that are not the figures of one gate."""
        if not self.judgement:
            return ()
        told = {self.finding, *(gate.finding for gate in self.judgement.gates)}
        return tuple(each for each in self.judgement.reasons if each not in told)

    @property
    def headlines(self) -> tuple[str, ...]:
        """The figures as its report words them. The ledger keeps the words of the day that it closed."""
        listed = self.record.get("headlines")
        lines = listed if listed and isinstance(listed, list) else self.closed.evidence if self.closed else ()
        return tuple(str(each).removeprefix(f"{LONE_CELL}, ") for each in lines)

    @cached_property
    def provenances(self) -> set[str]:
        """Where its data came from, such as `synthetic`."""
        return set(_provenances(self.record))

    @property
    def is_synthetic(self) -> bool:
        return not self.provenances.isdisjoint({"synthetic", "stand-in"})


def deciding(record: PairedRecord) -> list[Bench]:
    """The reference cell's replay. With no replay, every cell on the design corpus."""
    replay = [each for each in record.results if (each.cell, each.role) == (record.reference, "independent")]
    return replay or [each for each in record.results if each.role == "design"]


def _in_brief(record: PairedRecord) -> str:
    benches, terms = deciding(record), record.terms
    if matches := sorted((b.match for b in benches if b.match), key=lambda match: match.score.value):
        ratings = dict.fromkeys(ratings_of(each)[0] for each in (matches[0], matches[-1]))
        told = (
            f"scored {_span((100 * each.score.value for each in matches), '%')}, {' to '.join(ratings)} Elo"
        )
    elif record.measure == "strict_wins":
        told = f"won {_span(b.strict.wins for b in benches)} of {benches[0].pairs.finished:,} pairs and lost "
        told += _span(b.strict.losses for b in benches)
        told = (
            told
            if any(b.strict.decided for b in benches)
            else f"tied all {benches[0].pairs.finished:,} pairs"
        )
    elif means := [b.measures[record.measure] for b in benches if record.measure in b.measures]:
        scale, unit = (100, "%") if means[0].is_rate else (1, "")
        name = (
            f"{terms.defeat} rate"
            if record.measure == "defeats_saved"
            else f"mean {terms.name(record.measure)}"
        )
        theirs = _span((scale * each.baseline for each in means), unit)
        told = f"{name} {_span((scale * each.candidate for each in means), unit)} against {theirs}"
    else:
        return ""
    told += terms.world("exact") * (benches[0].world == "exact")
    for bench in record.results:
        if (bench.cell, bench.role) == (record.reference, "sampled") and record.measure == "strict_wins":
            told += f" (with real {terms.chance}, {bench.strict.wins:,} and {bench.strict.losses:,})"
    # The study's rule turns on defeats, whatever the wins.
    if record.criteria.rule == "paper" and (known := [b.defeats for b in benches if b.defeats]):
        told += f"; {terms.defeat}s saved: {_span(each.baseline - each.candidate for each in known)}"
    told = f"{len(benches)} variants: {told}" if len(benches) > 1 else told[0].upper() + told[1:]
    return f"{told}{_costs(benches)}."


def _costs(benches: list[Bench]) -> str:
    """The cost in the unit that gated, or in CPU time where that is clearly dearer."""
    costs = [each.cost for each in benches]
    ends = ((cost.interval and cost.interval.high, cost.ratios.cpu and cost.ratios.cpu.low) for cost in costs)
    dearer = all(high and low and low > high for high, low in ends)
    unit = "cpu" if dearer or len({cost.unit for cost in costs}) > 1 else costs[0].unit or ""
    ratios = [cost.ratios.cpu if unit == "cpu" else cost.interval for cost in costs]
    known = [each.value for each in ratios if each]
    return (
        f"; {_span(known, '×')} the {'steps' if unit == 'steps' else cost_unit(unit)}"
        if len(known) == len(ratios)
        else ""
    )


def _span(values: Iterable[float], unit: str = "") -> str:
    """One figure, or the least and the greatest."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(figure(each) + unit for each in (ordered[0], ordered[-1])))


def _judgement(record: dict[str, Any]) -> Judgement | None:
    try:
        return _JUDGEMENT.validate_python(record)
    except (ValidationError, TypeError):
        return None


def _provenances(part: object) -> Iterator[str]:
    if isinstance(part, dict):
        if isinstance(said := part.get("provenance"), str):
            yield said
        for each in part.values():
            yield from _provenances(each)
