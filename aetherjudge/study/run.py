"""Running a slice of any kind: check, gather the evidence, run the notebooks, swap the report in."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from aetherjudge.errors import InputError, unknown
from aetherjudge.files import write_atomically
from aetherjudge.report.folder import VERDICT_FILE, VERDICT_FORMAT, last_verdict, report_folder
from aetherjudge.report.markup import count
from aetherjudge.report.page import Page, render
from aetherjudge.study.notebooks import read_notebook, run_notebook
from aetherjudge.study.slices import Options, Outcome, Slice, read_slice
from aetherjudge.study.staging import staged

REPORT_FILE = "report.html"


@dataclass(frozen=True)
class SliceRun:
    record: dict[str, Any]
    """What verdict.json holds, with the `work` of this very run."""
    report: Path
    headlines: tuple[str, ...]


def run_slice(
    workspace: Path, slice_id: str, options: Options | None = None, say: Callable[[str], object] | None = None
) -> SliceRun:
    """`say` is told each stage as it begins. Whatever fails, the last good report stays."""
    options, say = options or Options(), say or (lambda _: None)
    slice_ = read_slice(workspace, slice_id)
    notebooks = _notebooks(workspace, slice_)
    try:
        study = slice_.plan.prepare(workspace, options)
    except InputError as error:
        raise InputError(f"{slice_.path}: {error}") from error

    target = report_folder(workspace, slice_id, draft=options.draft)
    with _only_run(workspace, slice_id), staged(target) as folder:
        say(f"Slice {slice_id}: {slice_.plan.title}")
        outcome = study.run(folder)
        record = _record(slice_, outcome, options)
        last = last_verdict(target)
        filed = record if _is_news(record, last) else last
        write_atomically(folder / VERDICT_FILE, json.dumps(filed, indent=1, allow_nan=False) + "\n")
        executed = []
        for path, parameters in notebooks.items():
            say(f"Running {path.name}")
            executed.append(run_notebook(path, parameters, folder))
        plan, footer = slice_.plan, _footer(slice_id, filed["work"], options)
        page = Page(
            f"Slice {slice_id}", plan.title, plan.question, slice_.notes, outcome.findings, executed, footer
        )
        write_atomically(folder / REPORT_FILE, render(page))
    return SliceRun(record, target / REPORT_FILE, outcome.headlines)


def _notebooks(workspace: Path, slice_: Slice) -> dict[Path, dict[str, Any]]:
    """Each notebook with its parameters, checked now so that no mistake waits behind the trials."""
    known = {path.stem: path for path in sorted((workspace / "notebooks").glob("*.ipynb"))}
    notebooks = {}
    for name in slice_.plan.notebooks:
        if name not in known:
            raise InputError(f"{slice_.path}: notebooks: {unknown('notebook', name, known)}")
        parameters = {**slice_.plan.parameters.get(name, {}), "folder": "."}
        read_notebook(known[name], parameters)
        notebooks[known[name]] = parameters
    return notebooks


@contextmanager
def _only_run(workspace: Path, slice_id: str) -> Iterator[None]:
    lock = FileLock(workspace / ".cache" / "locks" / f"slice-{slice_id}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"slice {slice_id} is already running in this workspace; let it finish") from error
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be written ({error.strerror}); use a writable workspace"
        ) from error
    try:
        yield
    finally:
        lock.release()


def _record(slice_: Slice, outcome: Outcome, options: Options) -> dict[str, Any]:
    judgement = outcome.findings.judgement
    return {
        "format": VERDICT_FORMAT,
        "slice": slice_.id,
        "title": slice_.plan.title,
        "question": slice_.plan.question,
        "draft": options.draft,
        "verdict": judgement.verdict if judgement else None,
        "tags": list(judgement.tags) if judgement else [],
        "reasons": list(judgement.reasons) if judgement else [],
        "gates": [asdict(clause) for clause in judgement.gates] if judgement else [],
        "work": outcome.work,
        **outcome.record,
    }


def _is_news(record: dict[str, Any], last: dict[str, Any]) -> bool:
    """A run that plays nothing and finds the same must not change the report merely by its counts."""

    def uncounted(data: dict[str, Any]) -> object:
        return json.loads(json.dumps(data), object_hook=lambda each: each | {"played": 0, "reused": 0})

    return bool(record["work"]["played"]) or uncounted(record) != uncounted(last)


def _footer(slice_id: str, work: dict[str, int], options: Options) -> str:
    if not any(work.values()):
        return f"To run it again: aetherjudge slice run {slice_id}{' --draft' if options.draft else ''}"
    return (
        f"The run that produced these results played {count(work['played'], 'pair')} and reused "
        f"{work['reused']:,} from the trial store. To play them all again: "
        f"aetherjudge slice run {slice_id} --fresh{' --draft' if options.draft else ''}"
    )
