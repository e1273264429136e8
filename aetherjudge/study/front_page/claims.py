"""Whether a published claim held, by one rule that the page states."""

from dataclasses import dataclass
from typing import Any, Literal

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.judge.verdict import with_tags
from aetherjudge.report.wording import estimate
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.front_page.lines import Line
from aetherjudge.study.front_page.outline import Claim, Unit

Outcome = Literal["Held", "Compatible", "Unsettled", "Did not hold", "Not measured"]

# For each unit: the factor, the format and the suffix.
_FORMS: dict[Unit, tuple[int, str, str]] = {
    "number": (1, "z.4g", ""),
    "share": (1, "z.1%", ""),
    "points": (100, "+z.1f", " points"),
    "ratio": (1, "z.2f", "×"),
}


@dataclass(frozen=True)
class CheckedClaim:
    claim: Claim
    line: Line | None
    ours: str
    outcome: Outcome

    @property
    def published(self) -> str:
        claim = self.claim
        for word, bound in (("", claim.equals), ("over ", claim.above), ("under ", claim.below)):
            if bound is not None:
                return word + (_written(Estimate(bound), claim.unit) if bound else "0")
        return claim.verdict or ""


def check(claim: Claim, line: Line | None) -> CheckedClaim:
    """Set a claim beside the slice's result. Raises InputError if the result has no such figure."""
    if line is None or line.closed is None or line.correction:
        return CheckedClaim(claim, line, "", "Not measured")
    if claim.verdict is not None:
        given = line.closed.verdict, *line.closed.tags
        ours = with_tags(line.closed.verdict, line.closed.tags)
        return CheckedClaim(claim, line, ours, "Held" if claim.verdict in given else "Did not hold")
    if not line.record or (found := _figure(line.record, claim)) is None:
        return CheckedClaim(claim, line, "", "Not measured")
    return CheckedClaim(claim, line, _written(found, claim.unit), outcome(claim, found))


def outcome(claim: Claim, ours: Estimate) -> Outcome:
    """Holding and failing need the same evidence: our whole interval on one side."""
    low, high = (ours.value if end is None else end for end in (ours.low, ours.high))
    if claim.above is not None:
        return "Held" if low > claim.above else "Did not hold" if high <= claim.above else "Unsettled"
    if claim.below is not None:
        return "Held" if high < claim.below else "Did not hold" if low >= claim.below else "Unsettled"
    assert claim.equals is not None
    return "Compatible" if low <= claim.equals <= high else "Did not hold"


def _figure(record: dict[str, Any], claim: Claim) -> Estimate | None:
    place, parent, key = f"claim “{claim.claim}”: in slice {claim.slice}", record, ""
    found: Any = record
    for key in str(claim.figure).split("."):
        if not isinstance(found, dict) or key not in found:
            raise InputError(f"{place}: {unknown('key', key, found if isinstance(found, dict) else ())}")
        parent, found = found, found[key]
        if isinstance(found, list):
            rows = (row for row in found if isinstance(row, dict) and claim.where.items() <= row.items())
            if (found := next(rows, None)) is None:
                raise InputError(f"{place}, no row of {key} has {claim.where}; correct its `where`")
        if found is None:
            return None
    if isinstance(found, dict):
        parts = [found.get(name) for name in ("value", "low", "high")]
    else:
        # An audit keeps the ends of an interval beside its figure.
        parts = [found, parent.get(f"{key}_low"), parent.get(f"{key}_high")]
    if parts[0] is None or not all(isinstance(each, int | float | None) for each in parts):
        raise InputError(f"{place}, {claim.figure} is no number; name a number or an estimate")
    return Estimate(parts[0], *parts[1:])


def _written(found: Estimate, unit: Unit) -> str:
    factor, form, suffix = _FORMS[unit]
    ends = () if found.low is None or found.high is None else (factor * found.low, factor * found.high)
    return estimate(Estimate(factor * found.value, *ends), form, suffix)
