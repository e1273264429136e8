"""Running a slice of any kind: load, register, run, record, execute the notebooks, render."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from aetherjudge.bench.dispatch import check_scheduler
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.engines.code import outside_code
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically
from aetherjudge.io.parallel import available_cores
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report import banners
from aetherjudge.report.chart import drawn_for
from aetherjudge.report.folder import REPORT_FILE, VERDICT_FILE, VERDICT_FORMAT, last_verdict, report_folder
from aetherjudge.report.markup import count
from aetherjudge.report.page import Page, Sections, file_figures, render, with_correction, with_fall
from aetherjudge.study.consequences import consequences
from aetherjudge.study.index import write_index
from aetherjudge.study.kind import History, Registration, Result, RunOptions
from aetherjudge.study.notebooks import find_notebook, read_notebook, run_notebooks
from aetherjudge.study.registration import (
    abandoning,
    check_runnable,
    close_run,
    history_of,
    open_run,
)
from aetherjudge.study.related import links_of
from aetherjudge.study.running import Running
from aetherjudge.study.slices import Slice, read_slice, slice_ids
from aetherjudge.study.staging import staged

if TYPE_CHECKING:
    from nbformat import NotebookNode

_RUNNERS_KEYS = {
    "format", "slice", "title", "question", "draft", "limit", "finding", "verdict", "tags", "reasons",
    "gates", "work", "work_unit", "ledger", "versions", "reproduction", "headlines", "today",
}  # fmt: skip


@dataclass(frozen=True)
class SliceRun:
    record: dict[str, Any]
    """What verdict.json holds, with the `work` of this very run."""
    report: Path
    headlines: tuple[str, ...]
    seconds: dict[str, float]
    """The wall time of its two long stages: `run`, which plays and judges, and `notebooks`."""


def run_slice(
    workspace: Path,
    slice_id: str,
    options: RunOptions | None = None,
    say: Callable[[str], object] | None = None,
) -> SliceRun:
    """Run a slice and write its report, telling `say` each stage. If it fails, the last good report stays."""
    options, say = options or RunOptions(), say or (lambda _: None)
    slice_ = read_slice(workspace, slice_id)
    notebooks = _notebooks(workspace, slice_)
    history, warnings = _prepare(workspace, slice_, options)
    for warning in warnings:
        say(warning)
    check_scheduler(options.scheduler)
    target, seconds = _target(workspace, slice_id, options), dict[str, float]()
    with _only_run(workspace, slice_id), staged(target, workspace) as folder:
        say(f"Slice {slice_id}: {slice_.plan.title}")
        with _timing(seconds, "run"):
            if options.draft:
                result, on_record = _as_draft(_run(slice_, history, folder)), dict[str, Any]()
            else:
                result, on_record = _run_on_record(workspace, slice_, history, folder)
        record, last = _record(slice_, result, options) | on_record, last_verdict(target)
        filed = record if _is_news(record, last) else last
        write_atomically(folder / VERDICT_FILE, json.dumps(filed, indent=1, allow_nan=False) + "\n")
        # More kernels than cores, or a third notebook would run on one of two cores while the other idles.
        running, kernels = (
            Running(workspace, slice_id, folder),
            2 * (options.workers or available_cores()) - 1,
        )
        with _timing(seconds, "notebooks"):
            executed = run_notebooks(notebooks if result.complete else {}, running, kernels, say)
        ledger, names = read_ledger(workspace), [path.name for path in notebooks if result.complete]
        page = replace(
            _page(slice_, result, executed, _footer(slice_id, filed, options)),
            links=links_of(workspace, ledger, slice_id, target, names),
            game=_game(slice_, history.registration),
            # If today's judge differs, the first reason says only that, and the second concludes.
            conclusion=1 + ("today" in record),
        )
        html = render(page)
        if not options.draft:
            html = with_correction(with_fall(html, ledger.fallen(slice_id)), ledger.superseded(slice_id))
        write_atomically(folder / REPORT_FILE, html)
        file_figures(page, folder)
    if not options.draft:
        write_index(workspace)
    return SliceRun(record, target / REPORT_FILE, result.headlines, seconds)


def run_unreported(workspace: Path, slice_: Slice, options: RunOptions, folder: Path) -> Result[Any]:
    """Check a slice, run it and put its verdict in the ledger, with no notebook and no report."""
    history, _ = _prepare(workspace, slice_, options)
    return _run_on_record(workspace, slice_, history, folder)[0]


@contextmanager
def _timing(seconds: dict[str, float], stage: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - began


def _prepare(workspace: Path, slice_: Slice, options: RunOptions) -> tuple[History, Sequence[str]]:
    """Every check that needs no trial. Returns the run as the ledger would register it, and its warnings."""
    ledger, kind = read_ledger(workspace), slice_.kind
    try:
        if options.limit and not (options.draft and kind.takes_limit):
            raise InputError("only a draft of a paired slice or a replication can have a limit; leave it out")
        check_runnable(ledger, slice_, slice_ids(workspace))
        plan = slice_.plan.as_played(workspace, ledger.registration(slice_.id))
        registration = kind.prepare(plan, workspace, options)
        _expect(registration, Registration, "its kind's prepare")
        if odd := [name for name, each in registration.fingerprints.items() if not isinstance(each, str)]:
            raise InputError(f"its fingerprint {odd[0]!r} is no text; pass it through str()")
        code = outside_code("the kind", kind.prepare, kind.run, but=kind.sections)
        registration = replace(registration, fingerprints={**registration.fingerprints, **code})
        history = history_of(slice_, registration, ledger)
        return history, registration.check(history)
    except InputError as error:
        raise InputError(f"{slice_.path}: {error}") from error


def _run(slice_: Slice, history: History, folder: Path) -> Result[Any]:
    """Call the kind's `run`, check its result, and add its benches' failures to the caveats and headlines."""
    result = slice_.kind.run(history.registration, history, folder)
    _expect(result, Result, f"{slice_.path}: its kind's run")
    try:
        # NumPy's numbers and arrays become Python's.
        plain = json.dumps(result.record, allow_nan=False, default=lambda each: each.tolist())
        result = replace(result, record=json.loads(plain))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"slice {slice_.id}: its record is not JSON ({error}); give finite numbers, text, lists, dicts"
        ) from error
    if taken := _RUNNERS_KEYS & result.record.keys():
        raise InputError(
            f"slice {slice_.id}: verdict.json already has the key {min(taken)!r}; rename it in the record"
        )
    errors = tuple(dict.fromkeys(_errors(result.record)))
    return replace(result, caveats=[*errors, *result.caveats], headlines=(*result.headlines, *errors))


def _as_draft(result: Result[Any]) -> Result[Any]:
    finding = result.judgement.finding if result.judgement else result.finding
    return replace(result, judgement=None, finding=finding, headlines=result.headlines or result.evidence)


def _run_on_record(
    workspace: Path, slice_: Slice, prepared: History, folder: Path
) -> tuple[Result[Any], dict[str, Any]]:
    """Returns the result as the ledger lets it stand, and what verdict.json says of the ledger.

    The verdict is recorded before any notebook runs, so that no failure can make it go unrecorded.
    """
    history = open_run(workspace, slice_, prepared.registration)
    with abandoning(workspace, history):
        # Another slice may have closed since the first check.
        warnings = history.registration.check(history)
        result, on_record = close_run(workspace, slice_, history, _run(slice_, history, folder))
    again = on_record["reproduction"]
    stands = not again or (again["digest_matches"] and not (history.changed or result.changed))
    followed = consequences(
        read_ledger(workspace), slice_.id, "This verdict" if stands else "The recorded verdict"
    )
    warnings = warnings if result.warnings is None else result.warnings
    notes = on_record["ledger"]["notes"] = [*warnings, *followed]
    unreproduced = [again["note"]] if again and not again["digest_matches"] else []
    return replace(result, caveats=[*unreproduced, *notes, *result.caveats]), on_record


def _page(slice_: Slice, result: Result[Any], notebooks: Sequence["NotebookNode"], footer: str) -> Page:
    plan = slice_.plan
    with drawn_for(slice_.id):
        sections = slice_.kind.sections(result) if result.complete else Sections(gate_banner=banners.GATE)
    _expect(sections, Sections, f"{slice_.path}: its kind's sections")
    return Page(
        f"Slice {slice_.id}",
        plan.title,
        plan.question,
        result.judgement,
        sections,
        result.caveats,
        result.finding,
        slice_.notes,
        notebooks,
        footer,
    )


def _game(slice_: Slice, registration: Registration[Any]) -> str | None:
    """The game that a slice played, if any. One that has rules and names no game played the default."""
    game = registration.game or getattr(slice_.plan, "game", None)
    if game is None and "rules" in registration.fingerprints:
        return DEFAULT_GAME
    return game if isinstance(game, str) and game != OUTSIDE_RESULTS else None


def _expect(returned: object, wanted: type, function: str) -> None:
    if not isinstance(returned, wanted):
        raise InputError(f"{function} returned a {type(returned).__name__}; return a {wanted.__name__}")


def _errors(part: object) -> Iterator[str]:
    """Yield the errors of every bench summary inside a record."""
    if isinstance(part, dict) and {"failures", "trials_digest"} <= part.keys():
        yield from part.get("errors", ())
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _errors(each)


def _target(workspace: Path, slice_id: str, options: RunOptions) -> Path:
    """The folder for the report. A draft on a few snapshots never replaces a full one."""
    usual = report_folder(workspace, slice_id, draft=options.draft)
    if options.limit and (last := last_verdict(usual)) and "limit" not in last:
        return usual.parent / "limited" / usual.name
    return usual


def _notebooks(workspace: Path, slice_: Slice) -> dict[Path, dict[str, Any]]:
    """Each notebook with its parameters, checked now so that no mistake waits behind the trials."""
    notebooks: dict[Path, dict[str, Any]] = {}
    for name in slice_.plan.notebooks:
        try:
            path = find_notebook(workspace, name)
        except InputError as error:
            raise InputError(f"{slice_.path}: notebooks: {error}") from error
        given = dict(slice_.plan.parameters.get(name, {}))
        if path.stem != name and "name" in given:  # It is one part of that notebook.
            given[f"{name.replace('-', '_')}_name"] = given.pop("name")
        notebooks[path] = {**notebooks.get(path, {}), **given, "folder": "."}
        read_notebook(path, notebooks[path])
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


def _record(slice_: Slice, result: Result[Any], options: RunOptions) -> dict[str, Any]:
    judgement = result.judgement
    return {
        "format": VERDICT_FORMAT,
        "slice": slice_.id,
        "title": slice_.plan.title,
        "question": slice_.plan.question,
        "draft": options.draft,
        **({"limit": options.limit} if options.limit else {}),
        "finding": judgement.finding if judgement else result.finding,
        "verdict": judgement.verdict if judgement else None,
        "tags": list(judgement.tags) if judgement else [],
        "reasons": list(judgement.reasons) if judgement else [],
        "gates": [asdict(gate) for gate in judgement.gates] if judgement else [],
        "work": result.work,
        **({} if result.unit == "pair" else {"work_unit": result.unit}),
        **result.record,
        "trials_digest": result.digest,
    }


def _is_news(record: dict[str, Any], last: dict[str, Any]) -> bool:
    """Whether to file the new record: not if nothing was played and only the counts of work differ."""

    def uncounted(data: dict[str, Any]) -> object:
        plain = json.dumps(data | {"reproduction": None})
        return json.loads(plain, object_hook=lambda each: each | {"played": 0, "reused": 0})

    return bool(record["work"]["played"]) or uncounted(record) != uncounted(last)


def _footer(slice_id: str, record: dict[str, Any], options: RunOptions) -> str:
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
