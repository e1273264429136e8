"""Tables of results and their systems, as the ledger knows them."""

import hashlib
import heapq
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS, CorpusId, EngineId, Registered
from aetherjudge.study.compare.items import read_items
from aetherjudge.study.compare.pairs import rows_digest
from aetherjudge.study.compare.record import Role
from aetherjudge.study.registration import moved
from aetherjudge.study.results.plan import ResultsPlan
from aetherjudge.study.slices import read_slice

_MOST_IDENTITIES = 500
_IDENTITY_DIGITS = 12


def identify_system(key: str) -> EngineId:
    """Any system may be a variant of any other, so all have one factory."""
    return EngineId(key=key, engine=key, factory=OUTSIDE_RESULTS, fingerprint=digest([OUTSIDE_RESULTS, key]))


def identify_table(role: Role, source: str, pairs: pl.DataFrame) -> CorpusId:
    """It covers the items and not their scores, so that it knows them again with another system's."""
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
    """The least hashes: a sample that keeps the ledger small, and that any large part of a table shares."""
    hashes = (hashlib.sha256(f"{label} {name}".encode()).hexdigest() for name in names.unique())
    return [each[:_IDENTITY_DIGITS] for each in heapq.nsmallest(_MOST_IDENTITIES, hashes)]
