"""What the four kinds share: the game, and reading the frozen output of the slices that they follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

from aetherjudge.aethermancer.distill.export import BEAM, CandidateRow, content_hash
from aetherjudge.aethermancer.distill.slices.plan import StagePlan
from aetherjudge.aethermancer.distill.slices.record import (
    CANDIDATES_FILE,
    ExportRecord,
    LabelsRecord,
    StageRecord,
)
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically
from aetherjudge.io.parallel import available_cores
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.folder import last_verdict, report_folder
from aetherjudge.report.markup import Html, table
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.registration import moved

Line = TypeVar("Line", bound=BaseModel)
RecordT = TypeVar("RecordT", bound=StageRecord)

_HEADER = '{"format_version":1}'
MODEL_LABELLED = (
    "The labels are the oracle's, so they are model-labelled: the beam finishes the fight after each "
    "candidate, in the exact world. Matching the oracle is not the same as playing well."
)


@dataclass(frozen=True)
class StageContext:
    """Where and how one stage of a distillation runs."""

    workspace: Path
    options: RunOptions
    spec: GameSpec
    """From which a worker process loads its own game."""
    game: Aethermancer

    @classmethod
    def of(cls, plan: StagePlan, workspace: Path, options: RunOptions) -> Self:
        spec = plan.game_spec(workspace)
        return cls(workspace, options, spec, Aethermancer(**spec.options))

    @property
    def workers(self) -> int:
        return self.options.workers or available_cores()

    def fingerprints(self, corpus: Corpus) -> dict[str, str]:
        """Of all that decides an export of this corpus."""
        return self.game.fingerprints() | {
            "beam": BEAM.fingerprint(self.game),
            "corpus": corpus.manifest.content_hash,
        }


@dataclass(frozen=True)
class FrozenExport:
    record: ExportRecord
    corpus: Corpus
    rows: list[CandidateRow]
    fingerprints: dict[str, str]
    """The export's own, and that of its result."""


def read_export(context: StageContext, slice_id: str) -> FrozenExport:
    """Refuses an export that today's game, beam and corpus would not give."""
    record = read_record(context, slice_id, ExportRecord)
    corpus = find_corpus(record.corpus.id, context.workspace)
    today = context.fingerprints(corpus)
    if changed := moved(record.fingerprints, today):
        raise InputError(
            f"follows: slice {slice_id} exported under other terms ({', '.join(changed)}); "
            "restore them, or follow a new export"
        )
    rows = read_lines(context, slice_id, CANDIDATES_FILE, CandidateRow, record.trials_digest)
    return FrozenExport(record, corpus, rows, today | result_fingerprint(slice_id, record))


def result_fingerprint(slice_id: str, record: StageRecord) -> dict[str, str]:
    return {f"result of slice {slice_id}": record.trials_digest}


def read_record(context: StageContext, slice_id: str, kind: type[RecordT]) -> RecordT:
    """The verdict.json of an earlier stage, if it is the one that the ledger holds."""
    try:
        record = kind.model_validate(last_verdict(_folder(context, slice_id)))
    except ValidationError as error:
        raise InputError(
            f"follows: slice {slice_id} has no result of kind “{kind.slice_kind}”; follow "
            f"another, or first: {_command(context, slice_id)}"
        ) from error
    closed = None if context.options.draft else read_ledger(context.workspace).verdict(slice_id)
    if closed and closed.trials_digest != record.trials_digest:
        raise InputError(
            f"follows: the hash of slice {slice_id} is not the one that the ledger froze; restore "
            "what its report says has moved, or follow a new slice"
        )
    return record


def read_lines(
    context: StageContext, slice_id: str, name: str, kind: type[Line], frozen_hash: str
) -> list[Line]:
    """The rows of a file that an earlier stage wrote, if they still have their hash."""
    path = _folder(context, slice_id) / name
    header, *lines = (read_text(path).splitlines() if path.exists() else []) or [""]
    refuse_later_format(path, header)
    try:
        rows = [kind.model_validate_json(line) for line in lines]
    except ValidationError:
        rows = []
    if header != _HEADER or content_hash(rows) != frozen_hash:
        raise InputError(
            f"{path}: is missing, or does not have its content hash; write it again: "
            f"{_command(context, slice_id)}"
        )
    return rows


def write_lines(path: Path, rows: Sequence[BaseModel]) -> None:
    write_atomically(path, "".join(f"{line}\n" for line in (_HEADER, *(r.model_dump_json() for r in rows))))


def corpus_caveat(record: ExportRecord | LabelsRecord) -> str:
    return f"The corpus is {record.corpus.provenance}, and the rules are partly assumed."


def hash_table(hashes: dict[str, str]) -> Html:
    return table(("Of", "SHA-256"), hashes.items(), labels=2)


def _folder(context: StageContext, slice_id: str) -> Path:
    return report_folder(context.workspace, slice_id, draft=context.options.draft)


def _command(context: StageContext, slice_id: str) -> str:
    return f"aetherjudge slice run {slice_id}{' --draft' * context.options.draft}"
