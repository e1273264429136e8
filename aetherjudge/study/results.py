"""The kind of slice that judges tables of results in place of corpora, on the ledger's record."""

import hashlib
import heapq
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from aetherjudge.bench.plan import Side
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Evidence, Terms
from aetherjudge.judge.ladder import to_pool
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS, CorpusId, EngineId, Look, Registered
from aetherjudge.report.page import Sections
from aetherjudge.study.compare.items import read_items
from aetherjudge.study.compare.judging import MEASURES, Tables, check_criteria, read_tables, weigh
from aetherjudge.study.compare.pairs import rows_digest
from aetherjudge.study.compare.record import ComparisonRecord, Role
from aetherjudge.study.compare.scoring import Scoring
from aetherjudge.study.compare.sections import comparison_sections, headline
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.plan import Settings, SlicePlan
from aetherjudge.study.registration import moved
from aetherjudge.study.slices import read_slice

_Files = Annotated[
    tuple[str, ...],
    Field(min_length=1, max_length=2),
    BeforeValidator(lambda files: [files] if isinstance(files, str) else files),
]
"""One file or folder, or the baseline's and then the candidate's, from the workspace."""


class TableFiles(Settings):
    design: _Files
    independent: _Files | None = None


class ResultsPlan(SlicePlan):
    # Without a default, it is part of the registered plan, by which the ledger's readers know the kind.
    kind: Literal["results"]
    notebooks: tuple[str, ...] = ("results",)
    baseline: str = Field(min_length=1)
    candidate: str = Field(min_length=1)
    key: str | None = Field(default=None, min_length=1)
    """The name that the ledger knows the candidate by, if not `candidate`."""
    baseline_key: str | None = Field(default=None, min_length=1)
    tables: TableFiles
    scoring: Scoring = Scoring()
    criteria: Criteria = Criteria()

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if "alpha" not in self.criteria.model_fields_set:
            raise ValueError("criteria.alpha: is missing; state it before the run, as in alpha = 0.05")
        if len(set(self.keys.values())) < 2:
            raise ValueError(
                "the ledger cannot tell the two systems apart; name them in key and baseline_key"
            )
        check_criteria(self.criteria, self.scoring)
        return self

    @property
    def systems(self) -> dict[Side, str]:
        return {"baseline": self.baseline, "candidate": self.candidate}

    @property
    def keys(self) -> dict[Side, str]:
        return {"baseline": self.baseline_key or self.baseline, "candidate": self.key or self.candidate}

    def paths(self, workspace: Path, *, draft: bool = False) -> dict[Role, list[Path]]:
        named: dict[Role, tuple[str, ...] | None] = {
            "design": self.tables.design,
            "independent": None if draft else self.tables.independent,
        }
        return {role: [workspace / each for each in files] for role, files in named.items() if files}


_MOST_IDENTITIES = 500
_IDENTITY_DIGITS = 12


def identify_system(key: str) -> EngineId:
    """Identify a system for the ledger. Any may be a variant of any other, so all share one factory."""
    return EngineId(key=key, engine=key, factory=OUTSIDE_RESULTS, fingerprint=digest([OUTSIDE_RESULTS, key]))


def identify_table(role: Role, source: str, pairs: pl.DataFrame) -> CorpusId:
    """Identify a table by its items, not its scores, so that it is recognised with other systems' scores."""
    labels = [name for name in ("id", "cluster") if name in pairs.columns]
    held_out = role == "independent"
    identities = (each for label in labels if held_out for each in _identities(label, pairs[label]))
    return CorpusId(
        id=source,
        content_hash=rows_digest(pairs.select(labels) if labels else pairs),
        held_out=held_out,
        combats=tuple(sorted(identities)),
    )


def data_fingerprints(pairs: Mapping[Role, pl.DataFrame]) -> dict[str, str]:
    return {f"data in the {role} table": rows_digest(each) for role, each in pairs.items()}


def changed_data(workspace: Path, registered: Registered) -> Iterator[str]:
    """How a slice's tables differ from those that it registered."""
    try:
        plan = read_slice(workspace, registered.slice).plan
        if not isinstance(plan, ResultsPlan):
            raise InputError("it no longer names tables")
        items = {
            role: read_items(each, plan.systems, plan.scoring).as_written
            for role, each in plan.paths(workspace).items()
        }
    except InputError as error:
        yield f"the data that slice {registered.slice} registered cannot be read: {error}"
        return
    for name in moved(registered.fingerprints, data_fingerprints(items)):
        yield f"{name} changed after slice {registered.slice} registered it; restore it"


def _identities(label: str, names: pl.Series) -> list[str]:
    """The smallest hashes of the names: a sample that keeps the ledger small, yet reveals a large overlap."""
    hashes = (hashlib.sha256(f"{label} {name}".encode()).hexdigest() for name in names.unique())
    return [each[:_IDENTITY_DIGITS] for each in heapq.nsmallest(_MOST_IDENTITIES, hashes)]


_REPLAY_DATA = "data in the independent table"


Prepared = tuple[ResultsPlan, Tables]


def prepare(plan: ResultsPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    read = read_tables(plan.paths(workspace, draft=options.draft), plan.systems, plan.scoring)
    written = {role: each.as_written for role, each in read.items.items()}
    return Registration(
        (plan, replace(read, names=plan.keys)),
        data_fingerprints(written),
        OUTSIDE_RESULTS,
        corpora={role: identify_table(role, read.sources[role], pairs) for role, pairs in written.items()},
        subjects=(identify_system(plan.keys["candidate"]),),
        baseline=identify_system(plan.keys["baseline"]),
        surface="bench",
        defaults=plan.criteria.defaults(MEASURES),
        check=_consult,
    )


def _consult(history: History) -> list[str]:
    (plan, tables), (candidate,) = history.registration.prepared, history.registration.subjects
    # A slice already registered is not refused: it keeps its record, and a gate reports the doubt.
    if tables.doubts and not history.ledger.registration(history.slice_id):
        raise InputError(tables.doubts[0])
    burn = history.ledger.burned(candidate, OUTSIDE_RESULTS)
    if burn and burn.slice not in (*plan.follows, plan.repeats):
        raise InputError(
            f"candidate: slice {burn.slice} rejected {candidate.key!r}, so it can never be "
            "promoted. Give a changed system a new `key`; or, to study this one further, add "
            f'follows = ["{burn.slice}"]'
        )
    warnings = []
    if why := _why_spent(history):
        warnings.append(
            f"The independent table can reject this candidate but not promote it: {why}. Run both "
            "systems on new items, with ids and clusters of their own."
        )
    return warnings + history.on_replays(plan.criteria.rule)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[ComparisonRecord]:
    plan, tables = registration.prepared
    if history.changed:
        # No verdict is possible, so nothing of the replay is shown, and it is not spent.
        tables = replace(tables, items={"design": tables.items["design"]})
    elif "independent" in tables.items:
        history.record_look()
    found = weigh(tables, plan.criteria, history.registered.defaults, partial(_informing, history))
    record = found.record
    headlines = tuple(map(headline, record.results))
    return Result(
        found.judgement,
        record.model_dump(mode="json"),
        record,
        record.warnings,
        headlines=(*headlines, *record.warnings),
        evidence=headlines,
        benched=dict.fromkeys(tables.items, registration.subjects[0].fingerprint),
        figures={"cost_gate": plan.criteria.cost_gate},
        replay=to_pool(found.evidence, record.criteria),
    )


def sections(result: Result[ComparisonRecord]) -> Sections:
    return comparison_sections(result.details, is_draft=result.judgement is None)


KIND = Kind(ResultsPlan, prepare, run, sections, views="aetherjudge.study.compare.figures")


def _informing(history: History, evidence: Evidence) -> Evidence:
    terms = replace(
        evidence.terms, unreplayed="The slice names no independent table.", worst_loss=Terms.worst_loss
    )
    return replace(history.informing(evidence), spent=_why_spent(history) is not None, terms=terms)


def _why_spent(history: History) -> str | None:
    registration, ledger = history.registration, history.ledger
    if (table := registration.corpora.get("independent")) is None:
        return None
    for look in ledger.events(Look):
        if look.by == f"slice {history.slice_id}" or not look.corpus.overlaps(table):
            continue
        then = ledger.registration(look.by.removeprefix("slice "))
        judged = (
            then.fingerprints.get(_REPLAY_DATA)
            if then and registration.subjects[0] in then.subjects
            else None
        )
        if judged not in (None, registration.fingerprints[_REPLAY_DATA]):
            return f"{look.by} already judged this candidate on these items, and the data have changed since"
    return history.why_spent()
