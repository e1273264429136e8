"""What the stages share: the game, and the frozen output of those before them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from aetherjudge.aethermancer.distill.export import BEAM, Row, content_hash
from aetherjudge.aethermancer.distill.slices.plan import Stage
from aetherjudge.aethermancer.distill.slices.record import CANDIDATES_FILE, Export, StageRecord
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically
from aetherjudge.io.parallel import available_cores
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.folder import last_verdict, report_folder
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.registration import moved

Line = TypeVar("Line", bound=BaseModel)
RecordT = TypeVar("RecordT", bound=StageRecord)

_HEADER = '{"format_version":1}'


class StageStudy:
    def __init__(self, plan: Stage, workspace: Path, options: RunOptions) -> None:
        self.workspace, self.options = workspace, options
        self.workers = options.workers or available_cores()
        self.spec = plan.game_spec(workspace)
        game = self.game = Aethermancer(**self.spec.options)
        self.fingerprints = game.fingerprints() | {"beam": BEAM.fingerprint(game)}

    def read_export(self, slice_id: str) -> tuple[Export, Corpus, list[Row]]:
        """Refuses an export that today's game, beam and corpus would not give."""
        today = dict(self.fingerprints)
        export = self.read_record(slice_id, Export)
        corpus = find_corpus(export.corpus.id, self.workspace)
        today["corpus"] = self.fingerprints["corpus"] = corpus.manifest.content_hash
        if changed := moved(export.fingerprints, today):
            raise InputError(
                f"follows: slice {slice_id} exported under other terms ({', '.join(changed)}); "
                "restore them, or follow a new export"
            )
        return export, corpus, self.read_lines(slice_id, CANDIDATES_FILE, Row, export.trials_digest)

    def read_record(self, slice_id: str, kind: type[RecordT]) -> RecordT:
        try:
            record = kind.model_validate(last_verdict(self._folder(slice_id)))
        except ValidationError as error:
            raise InputError(
                f"follows: slice {slice_id} has no result of kind “{kind.slice_kind}”; follow "
                f"another, or first: {self._command(slice_id)}"
            ) from error
        closed = None if self.options.draft else read_ledger(self.workspace).verdict(slice_id)
        if closed and closed.trials_digest != record.trials_digest:
            raise InputError(
                f"follows: the hash of slice {slice_id} is not the one that the ledger froze; restore "
                "what its report says has moved, or follow a new slice"
            )
        self.fingerprints[f"result of slice {slice_id}"] = record.trials_digest
        return record

    def read_lines(self, slice_id: str, name: str, kind: type[Line], frozen_hash: str) -> list[Line]:
        path = self._folder(slice_id) / name
        header, *lines = (read_text(path).splitlines() if path.exists() else []) or [""]
        refuse_later_format(path, header)
        try:
            rows = [kind.model_validate_json(line) for line in lines]
        except ValidationError:
            rows = []
        if header != _HEADER or content_hash(rows) != frozen_hash:
            raise InputError(
                f"{path}: is missing, or does not have its content hash; write it again: "
                f"{self._command(slice_id)}"
            )
        return rows

    def _folder(self, slice_id: str) -> Path:
        return report_folder(self.workspace, slice_id, draft=self.options.draft)

    def _command(self, slice_id: str) -> str:
        return f"aetherjudge slice run {slice_id}{' --draft' * self.options.draft}"


def write_lines(path: Path, rows: Sequence[BaseModel]) -> None:
    write_atomically(path, "".join(f"{line}\n" for line in (_HEADER, *(r.model_dump_json() for r in rows))))
