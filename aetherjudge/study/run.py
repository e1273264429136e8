"""Running a slice of any kind: check, gather the evidence, run the notebooks, swap the report in."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from aetherjudge.bench.dispatch import check_scheduler
from aetherjudge.errors import InputError, unknown
from aetherjudge.files import write_atomically
from aetherjudge.ledger.standing import read_standing
from aetherjudge.report.folder import REPORT_FILE, VERDICT_FILE, VERDICT_FORMAT, last_verdict, report_folder
from aetherjudge.report.markup import count
from aetherjudge.report.page import Page, render, with_correction, with_fall
from aetherjudge.report.standing import consequences
from aetherjudge.study.docket import Accountable, Docket, History
from aetherjudge.study.index import write_index
from aetherjudge.study.notebooks import read_notebook, run_notebook
from aetherjudge.study.registration import abandoning, check_runnable, close, history_of, open_run
from aetherjudge.study.reproduction import differs, held_to_record, reproduction
from aetherjudge.study.slices import Options, Outcome, Slice, Study, read_slice, slice_ids
from aetherjudge.study.staging import staged
from aetherjudge.study.tables import as_played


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
    standing = read_standing(workspace)
    try:
        if options.limit and not (options.draft and slice_.plan.kind == "paired"):
            raise InputError("only a draft of a paired slice can have a limit; leave it out")
        check_runnable(standing, slice_, slice_ids(workspace))
        study = as_played(workspace, slice_.plan, standing.registration(slice_id)).prepare(workspace, options)
        for warning in _consult(study, history_of(slice_, _docket(study), standing)):
            say(warning)
    except InputError as error:
        raise InputError(f"{slice_.path}: {error}") from error

    check_scheduler(options.scheduler)
    target = _target(workspace, slice_id, options)
    with _only_run(workspace, slice_id), staged(target, workspace) as folder:
        say(f"Slice {slice_id}: {slice_.plan.title}")
        outcome, on_record = (
            (study.run(folder), {}) if options.draft else _run_on_record(workspace, slice_, study, folder)
        )
        outcome = _with_failures(outcome)
        record = _record(slice_, outcome, options) | on_record
        last = last_verdict(target)
        filed = record if _is_news(record, last) else last
        write_atomically(folder / VERDICT_FILE, json.dumps(filed, indent=1, allow_nan=False) + "\n")
        executed = []
        for path, parameters in notebooks.items() if outcome.complete else ():
            say(f"Running {path.name}")
            executed.append(run_notebook(path, parameters, folder))
        plan, footer = slice_.plan, _footer(slice_id, filed, options)
        page = Page(
            f"Slice {slice_id}", plan.title, plan.question, slice_.notes, outcome.findings, executed, footer
        )
        html = with_fall(render(page), None if options.draft else standing.fallen(slice_id))
        correction = None if options.draft else standing.superseded(slice_id)
        write_atomically(folder / REPORT_FILE, with_correction(html, correction))
    if not options.draft:
        write_index(workspace)
    return SliceRun(record, target / REPORT_FILE, outcome.headlines)


def _with_failures(outcome: Outcome) -> Outcome:
    """Whatever the kind of slice, the failures of its benches are told in the terminal and in the report."""
    errors = tuple(dict.fromkeys(_errors(outcome.record)))
    found = replace(outcome.findings, caveats=[*errors, *outcome.findings.caveats])
    return replace(outcome, findings=found, headlines=(*outcome.headlines, *errors))


def _errors(part: object) -> Iterator[str]:
    """Those of every bench's summary within a record."""
    if isinstance(part, dict) and "failures" in part:
        yield from part.get("errors", ())
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _errors(each)


def _target(workspace: Path, slice_id: str, options: Options) -> Path:
    """A draft on a few snapshots never takes the place of a full one."""
    usual = report_folder(workspace, slice_id, draft=options.draft)
    if options.limit and (last := last_verdict(usual)) and "limit" not in last:
        return usual.parent / "limited" / usual.name
    return usual


def _docket(study: Study) -> Docket:
    return study.docket() if isinstance(study, Accountable) else Docket()


def _consult(study: Study, history: History) -> list[str]:
    return study.consult(history) if isinstance(study, Accountable) else []


def _run_on_record(
    workspace: Path, slice_: Slice, study: Study, folder: Path
) -> tuple[Outcome, dict[str, Any]]:
    """Returns the outcome as the ledger lets it stand, and what verdict.json says of the ledger.

    The verdict is recorded before any notebook runs, so that no failure can make it go unrecorded.
    """
    history = open_run(workspace, slice_, _docket(study))
    docket, standing = history.docket, read_standing(workspace)
    closing, recorded = standing.closing(slice_.id), standing.verdict(slice_.id)
    with abandoning(workspace, slice_.id):
        warnings = _consult(study, history)
        outcome = study.run(folder)
        found, changed = outcome.findings, (*(history.changed or ()), *outcome.changed)
        assert found.judgement is not None
        if not changed and standing.unblocks(slice_.id, found.judgement.tags):
            closing = recorded = None
        again = reproduction(recorded, docket, outcome) if recorded else None
        same = bool(again and again["digest_matches"])
        today = (
            found.judgement
            if recorded and same and not changed and differs(found.judgement, recorded)
            else None
        )
        judgement = held_to_record(found.judgement, slice_.id, changed, recorded, same)
        outcome = replace(outcome, findings=replace(found, judgement=judgement))
        closing = closing or close(workspace, slice_, docket, outcome, bool(changed))
    notes = [*warnings, *consequences(read_standing(workspace), slice_.id)]
    caveats = [*([again["note"]] if again and not again["digest_matches"] else []), *notes, *found.caveats]
    on_record = {
        "ledger": {"entry": closing.number, "hash": closing.hash, "notes": notes},
        **closing.event.model_dump(include={"versions"}, exclude_defaults=True),
        "reproduction": again,
        "headlines": list(outcome.evidence),
        **({"today": {"verdict": today.verdict, "tags": list(today.tags)}} if today else {}),
    }
    return replace(outcome, findings=replace(outcome.findings, caveats=caveats)), on_record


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
        **({"limit": options.limit} if options.limit else {}),
        "finding": judgement.finding if judgement else outcome.findings.finding,
        "verdict": judgement.verdict if judgement else None,
        "tags": list(judgement.tags) if judgement else [],
        "reasons": list(judgement.reasons) if judgement else [],
        "gates": [asdict(clause) for clause in judgement.gates] if judgement else [],
        "work": outcome.work,
        **({} if outcome.unit == "pair" else {"work_unit": outcome.unit}),
        **outcome.record,
    }


def _is_news(record: dict[str, Any], last: dict[str, Any]) -> bool:
    """A run that plays nothing and finds the same must not change the report merely by its counts."""

    def uncounted(data: dict[str, Any]) -> object:
        plain = json.dumps(data | {"reproduction": None})
        return json.loads(plain, object_hook=lambda each: each | {"played": 0, "reused": 0})

    return bool(record["work"]["played"]) or uncounted(record) != uncounted(last)


def _footer(slice_id: str, record: dict[str, Any], options: Options) -> str:
    work, entry, again = record["work"], record.get("ledger"), record.get("reproduction")
    closed = "finding" if record["verdict"] == "NO_VERDICT" else "verdict"
    sentences = [f"The {closed} is entry {entry['entry']} of the ledger."] if entry else []
    sentences += [again["note"]] if again else []
    if any(work.values()):
        played = count(work["played"], record.get("work_unit", "pair"))
        sentences.append(
            f"The run that produced these results played {played} and reused "
            f"{work['reused']:,} from earlier runs. To play them all again: "
            f"aetherjudge slice run {slice_id} --fresh{' --draft' if options.draft else ''}"
        )
    return " ".join(sentences)
