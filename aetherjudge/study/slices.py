"""Slice files, and what every kind of study has to provide.

A new kind is a subclass of `Plan`, with the settings of its own, and a line in `KINDS`.
"""

import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from aetherjudge.errors import InputError, invalid, unknown
from aetherjudge.files import MOST_SETTINGS_BYTES, digest, read_text, read_toml, refuse_later_format
from aetherjudge.ledger.events import Flag
from aetherjudge.spelling import among, respelt, with_keys

if TYPE_CHECKING:
    from aetherjudge.judge.evidence import Totals
    from aetherjudge.report.page import Findings

KINDS = {
    "paired": "aetherjudge.study.paired.plan:PairedPlan",
    "results": "aetherjudge.study.results.plan:ResultsPlan",
    "disposition": "aetherjudge.study.disposition.plan:DispositionPlan",
    "ceiling": "aetherjudge.study.ceiling.plan:CeilingPlan",
    "fidelity": "aetherjudge.study.fidelity.plan:FidelityPlan",
    "recording": "aetherjudge.study.recording.plan:RecordingPlan",
    "audit": "aetherjudge.study.audit.plan:AuditPlan",
    "transfer": "aetherjudge.study.transfer.plan:TransferPlan",
    "calibration": "aetherjudge.study.calibration.plan:CalibrationPlan",
    "export": "aetherjudge.study.distill.plan:ExportPlan",
    "labels": "aetherjudge.study.distill.plan:LabelsPlan",
    "students": "aetherjudge.study.distill.plan:StudentsPlan",
    "curve": "aetherjudge.study.distill.plan:CurvePlan",
}
_PRESENTATION = {"title", "notebooks", "parameters", "published"}


class Settings(BaseModel):
    """A table of a slice file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Options:
    """How to run a slice. Only `draft` and `limit` change what is found."""

    fresh: bool = False
    draft: bool = False
    workers: int | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then play the pairs."""
    limit: int | None = field(default=None, kw_only=True)
    """Play only the first so many snapshots. Only a draft of a paired slice may."""


@dataclass(frozen=True)
class Outcome:
    findings: "Findings"
    record: dict[str, Any]
    """Plain data for verdict.json, beside the verdict."""
    work: dict[str, int] = field(default_factory=lambda: {"played": 0, "reused": 0})
    """The pairs `played` and `reused` in this run."""
    headlines: tuple[str, ...] = ()
    """The main figures, as lines for a terminal."""
    complete: bool = True
    """If not, the run was cut short, and the notebooks have nothing fair to show."""
    changed: tuple[str, ...] = ()
    """What changed while it ran."""
    unit: str = "pair"
    """What `work` counts."""

    # For the ledger's entry: see `ledger.events.Closed`.
    evidence: tuple[str, ...] = ()
    benched: dict[str, str] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)
    pairs: dict[str, str] = field(default_factory=dict)
    replay: Mapping[str, "Totals"] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """The record's `trials_digest`; for a kind with no timings in its record, that may be left out."""
        return str(self.record.get("trials_digest") or digest(self.record))


class Study(Protocol):
    """A plan whose inputs have all been found and checked."""

    def run(self, folder: Path) -> Outcome:
        """Gather the evidence, and write to `folder` what the notebooks read."""


class Plan(Settings, ABC):
    format: Literal[1] = 1
    kind: str = "paired"
    title: str = Field(min_length=1)
    question: str = Field(min_length=1)
    notebooks: tuple[str, ...] = ()
    parameters: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """Parameters of the notebooks, by notebook."""
    follows: tuple[str, ...] = ()
    """Earlier slices that it builds on, whatever they found."""
    repeats: str | None = None
    """The slice that it repeats under today's rules."""
    freezes: tuple[Flag, ...] = ()

    @model_validator(mode="after")
    def _notebooks_are_listed_once(self) -> Self:
        if len(set(self.notebooks)) < len(self.notebooks):
            raise ValueError("notebooks: one is listed twice; remove the repeat")
        for name in self.parameters:
            if name not in self.notebooks:
                raise ValueError(f"parameters: {unknown('notebook', name, self.notebooks)}")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        """The slices that the command runs first, whenever it runs this one."""
        return ()

    def meaning(self) -> dict[str, Any]:
        """All that can bear on the verdict. Defaults are left out, so writing one down changes nothing."""
        said = self.model_dump(mode="json", exclude_defaults=True, exclude=_PRESENTATION)
        return {
            name: " ".join(value.split()) if name == "question" else value for name, value in said.items()
        }

    @abstractmethod
    def prepare(self, workspace: Path, options: Options) -> Study:
        """Check all that can be checked without running a trial."""


@dataclass(frozen=True)
class Slice:
    id: str
    """The name of its file, and so always text: 4.10 is not 4.1."""
    path: Path
    plan: Plan
    notes: str
    """The author's hypothesis and postmortem, which are no part of the plan."""


def slice_ids(workspace: Path) -> list[str]:
    """In the order that they build on each other: 4, 4.1, 4.2, 4.2ter, 4.10, then those without a number."""
    folder = workspace / "slices"
    # Git keeps no empty folder, so the clone of a new workspace may lack this one.
    if not (folder.is_dir() or all((workspace / name).is_dir() for name in ("corpora", "notebooks"))):
        raise InputError(f"{folder}: no such folder; run this in a workspace, such as the checkout")
    names = (path.stem for path in folder.glob("*.toml") if not path.name.startswith("."))

    def order(name: str) -> list[tuple[bool, int, str]]:
        parts = re.findall(r"[0-9]+|[^0-9.]+", name)
        return [(False, int(part), "") if part.isdecimal() else (True, 0, part) for part in parts]

    return sorted(sorted(names), key=order)


def read_slice(workspace: Path, slice_id: str) -> Slice:
    folder = workspace / "slices"
    if slice_id not in (ids := slice_ids(workspace)):
        raise InputError(f"{folder}: {unknown('slice', slice_id, ids)}")
    return read_listed(workspace, slice_id)


def read_listed(workspace: Path, slice_id: str) -> Slice:
    """For an id from `slice_ids` or the ledger, which needs no search of the folder."""
    folder = workspace / "slices"
    path = folder / f"{slice_id}.toml"
    data = with_keys(path, read_toml(path), ["kind", "game"])
    refuse_later_format(path, data)
    if (kind := among(str(data.get("kind", "paired")), KINDS)) not in KINDS:
        raise InputError(f"{path}: kind: {unknown('kind', kind, KINDS)}")
    model = pkgutil.resolve_name(KINDS[kind])
    if "kind" in data:
        data["kind"] = kind
    try:
        plan: Plan = model.model_validate(respelt(path, data, model, _closer_types(data)))
    except ValidationError as error:
        raise invalid(path, error) from error
    notes = folder / f"{slice_id}.md"
    return Slice(slice_id, path, plan, read_text(notes, MOST_SETTINGS_BYTES) if notes.exists() else "")


def _closer_types(data: dict[str, Any]) -> dict[str, Any]:
    """Only Aethermancer's presets and switches are known here; another game's rules stay as typed."""
    from aetherjudge.combat.rules import PRESETS, Ruleset

    if data.get("game", "aethermancer") != "aethermancer":
        return {}
    return {"rules": Literal[tuple(PRESETS)] | Ruleset | str}
