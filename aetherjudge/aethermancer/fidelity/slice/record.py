"""A fidelity study's results, as its verdict.json holds them."""

from typing import Literal, Self

from pydantic import BaseModel, JsonValue

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.fidelity.crosscheck import Crosscheck, MechanicResult
from aetherjudge.aethermancer.fidelity.mechanics import MECHANICS
from aetherjudge.bench.results import Summary
from aetherjudge.core.protocol import WorldName
from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import count
from aetherjudge.study.paired.record import CorpusFacts

Stage = Literal["before", "after", "as it stands"]


class CheckSummary(Crosscheck, frozen=True):
    """A cross-check kept small: `mechanics` leaves out the actions and traits that do not drift."""

    untested_rows: dict[str, tuple[int, int]]
    """For actions and for traits: how many no frame tested, and how many there are."""

    @classmethod
    def of(cls, result: Crosscheck, content: Content) -> Self:
        tested = {each.mechanic for each in result.mechanics if each.status != "untested"}
        untested = {
            f"{kind}s": (sum(f"{kind} {name}" not in tested for name in rows), len(rows))
            for kind, rows in (("action", content.actions), ("trait", content.traits))
        }
        kept = [each for each in result.mechanics if each.drifts or each.mechanic in MECHANICS]
        return cls.model_validate(dict(result) | {"mechanics": kept, "untested_rows": untested})

    @property
    def drifting(self) -> list[MechanicResult]:
        """The likeliest first."""
        return [each for each in self.mechanics if each.drifts]


class FixEffect(BaseModel, frozen=True):
    baseline: str
    candidate: str
    reranks_baseline: bool
    corpus: CorpusFacts
    world: WorldName
    pairs_with_other_moves: int
    pairs_with_other_outcome: int
    results: dict[str, Summary]
    """Of `before` and `after`."""


class FidelityRecord(StoredRecord, frozen=True):
    slice_kind = "fidelity"

    rules: str
    content: str | None
    fix: dict[str, tuple[JsonValue, JsonValue]]
    """Each switch that the fix changes, before and after."""
    capture: str
    generated: bool
    """Whether the slice played the capture itself."""
    checks: dict[Stage, CheckSummary]
    cleared: int | None
    """The frames that drifted before the fix and are explained after it."""
    closed: bool | None
    """None if nothing drifted."""
    bench: FixEffect | None

    @property
    def first(self) -> CheckSummary:
        return next(iter(self.checks.values()))

    @property
    def last(self) -> CheckSummary:
        return next(reversed(self.checks.values()))

    @property
    def blaming(self) -> CheckSummary:
        """The check that names the mechanic at fault: the last, if it still drifts."""
        return self.last if self.last.drifts else self.first

    @property
    def provenance(self) -> str:
        """Enough for a figure to stand alone."""
        warning = "" if self.first.provenance == "live" else ", which says nothing about the real game"
        fix = f" The fix: {self.fix_label}." if self.fix else ""
        return (
            f"Data: a {self.first.provenance} capture of {count(self.first.frames, 'frame')}{warning}.{fix}"
        )

    @property
    def fix_label(self) -> str:
        return "; ".join(f"{name} from {was} to {now}".lower() for name, (was, now) in self.fix.items())
