"""One run of a slice, as the ledger sees it: registration, choice, looks, abandonment and the verdict."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast, get_args

from aetherjudge.bench.totals import histogram
from aetherjudge.core.catalogue import GAMES
from aetherjudge.core.workspace import ask_git
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import digest
from aetherjudge.judge.ladder import VERSION
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import (
    BLOCKED,
    Abandoned,
    Chosen,
    Closed,
    EngineId,
    Entry,
    Event,
    Frozen,
    Look,
    Registered,
    Resumed,
)
from aetherjudge.judge.ledger.kinds import after_verdict
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.judge.verdict import Judgement, Verdict, with_tags
from aetherjudge.report.markup import count
from aetherjudge.study.identity import is_reference
from aetherjudge.study.kind import History, Registration, Result
from aetherjudge.study.slices import Slice

_NOT_REPEATED = ("question", "repeats", "follows", "freezes")
"""The keys in which a repeat's plan may differ, and still be the same experiment."""


def history_of(slice_: Slice, registration: Registration[Any], ledger: Ledger) -> History:
    """Build a run's view of the ledger. A blocked slice is still open, so it sees today's ledger."""
    then, closing = ledger.registration(slice_.id), ledger.closing(slice_.id)
    if then and not any(each.core for each in filter(None, (*then.subjects, then.baseline))):
        registration = registration.as_first_recorded()
    is_closed = closing is not None and not ledger.unblocks(slice_.id, ())
    view = ledger.known_to(closing) if closing and is_closed else ledger
    last_look = recorded.last_look if is_closed and (recorded := ledger.verdict(slice_.id)) else None
    registered = _registration(slice_, registration, then)
    history = History(registered, registration, view, is_closed=is_closed, last_look=last_look)
    choice = ledger.choice(slice_.id) or _repeated_choice(view, slice_, history.registered)
    if choice and choice.cell in registration.contenders:
        return replace(history.led_by(choice.cell), choice=choice)
    return history


def _repeated_choice(ledger: Ledger, slice_: Slice, now: Registered) -> Chosen | None:
    """A repeat of the same contest keeps its winner, so that repeating gives no second cell a replay."""

    def contest(registered: Registered) -> object:
        engines = {(each.key, each.fingerprint) for each in registered.subjects}
        plan = {name: each for name, each in registered.plan.items() if name not in _NOT_REPEATED}
        return engines, registered.corpora, plan

    then = ledger.registration(slice_.plan.repeats or "")
    return ledger.choice(then.slice) if then and contest(then) == contest(now) else None


def open_run(workspace: Path, slice_: Slice, registration: Registration[Any]) -> History:
    """Record that the slice is about to run. Nothing is written for a slice that has a verdict."""
    with writing(workspace) as append:
        ledger = read_ledger(workspace)
        history = history_of(slice_, registration, ledger)
        then, closing = ledger.registration(slice_.id), ledger.closing(slice_.id)
        events: list[Event] = (
            [history.registered] if then is None else [] if closing else _resumption(ledger, slice_.id)
        )
        added = append(events)
    return replace(
        history,
        ledger=Ledger(ledger.written + added) if added else history.ledger,
        changed=changes(then or history.registered, history.registered),
        record_look=lambda: _look(workspace, slice_.id, history.registration),
        record_choice=lambda choice: _choose(workspace, choice),
    )


def _choose(workspace: Path, choice: Chosen) -> None:
    with writing(workspace) as append:
        append([] if read_ledger(workspace).choice(choice.slice) else [choice])


def _in_play(ledger: Ledger, slice_id: str, registration: Registration[Any]) -> tuple[EngineId, ...]:
    """The subjects that are replayed, the candidate first. Of contenders, only the one that was chosen."""
    if not registration.contenders:
        return registration.subjects
    choice = ledger.choice(slice_id)
    cells = zip(registration.contenders, registration.subjects, strict=True)
    return tuple(engine for cell, engine in cells if choice and cell == choice.cell)


def _look(workspace: Path, slice_id: str, registration: Registration[Any]) -> None:
    with writing(workspace) as append:
        append(_new_looks(read_ledger(workspace), slice_id, registration))


@contextmanager
def abandoning(workspace: Path, history: History) -> Iterator[None]:
    """Record the slice as abandoned if the block raises. After a kill, the next run records that."""
    slice_id = history.slice_id
    try:
        yield
    except BaseException as error:
        cause = (
            "interrupted" if isinstance(error, KeyboardInterrupt) else f"stopped by {type(error).__name__}"
        )
        with writing(workspace) as append:
            if read_ledger(workspace).closing(slice_id) is None:
                append([Abandoned(slice=slice_id, cause=cause)])
                if any(name.startswith("code of ") for name in history.registered.fingerprints):
                    error.add_note(
                        f"Slice {slice_id} is registered with your code as it is now, so after an edit it "
                        "gets no verdict. Mend the code under --draft, copy the slice to a new id, and "
                        "supersede this one."
                    )
        raise


def close_run(
    workspace: Path, slice_: Slice, history: History, result: Result[Any]
) -> tuple[Result[Any], dict[str, Any]]:
    """Record an open slice's verdict, or check a closed slice's result against its recorded one.

    Returns the result as the report may show it, and what verdict.json says of the ledger.
    """
    ledger, registration, judgement = read_ledger(workspace), history.registration, result.judgement
    if judgement is None or not (judgement.reasons or judgement.finding):
        raise InputError(
            f"slice {slice_.id}: its kind gave no Judgement with a reason; to only look, give "
            'Judgement("NO_VERDICT", ("MAP",), ("What it found.",))'
        )
    if judgement.verdict not in get_args(Verdict):
        raise InputError(f"slice {slice_.id}: {unknown('verdict', judgement.verdict, get_args(Verdict))}")
    closing, recorded = ledger.closing(slice_.id), ledger.verdict(slice_.id)
    changed = (*(history.changed or ()), *result.changed)
    if not changed and ledger.unblocks(slice_.id, judgement.tags):
        closing = recorded = None
    again = reproduction(recorded, registration, result) if recorded else None
    same = bool(again and again["digest_matches"])
    today = {}
    if recorded and same and not changed and differs(judgement, recorded):
        today = {"today": {"verdict": judgement.verdict, "tags": list(judgement.tags)}}
    result = replace(result, judgement=held_to_record(judgement, slice_.id, changed, recorded, same))
    closing = closing or _close(workspace, slice_, registration, result, bool(changed))
    return result, {
        "ledger": {"entry": closing.number, "hash": closing.hash},
        **closing.event.model_dump(include={"versions"}, exclude_defaults=True),
        "reproduction": again,
        "headlines": list(result.evidence),
        **today,
    }


def _close(
    workspace: Path, slice_: Slice, registration: Registration[Any], result: Result[Any], changed: bool
) -> Entry:
    """Record the verdict with all that follows from it, in one write."""
    judgement = result.judgement
    assert judgement is not None
    closed = Closed(
        slice=slice_.id,
        verdict=judgement.verdict,
        tags=judgement.tags,
        evidence=result.evidence or judgement.reasons,
        trials_digest=result.digest,
        fingerprints=fingerprints_of(registration, result),
        game=registration.game,
        surface=registration.surface,
        candidate=next(iter(_in_play(read_ledger(workspace), slice_.id, registration)), None),
        baseline=registration.baseline,
        champion=None if registration.game in GAMES else registration.champion,
        benched=result.benched,
        disposes_of=registration.disposes_of,
        figures=result.figures,
        pairs=result.pairs,
        inputs=dict(registration.inputs),
        judge=VERSION,
        replay={measure: tuple(histogram(totals)) for measure, totals in result.replay.items()},
        versions=_versions(workspace),
        last_look=result.last_look,
    )
    frozen = (
        []
        if changed or BLOCKED in judgement.tags
        else [Frozen(slice=slice_.id, **dict(flag)) for flag in slice_.plan.freezes]
    )
    with writing(workspace) as append:
        return append([closed, *after_verdict(read_ledger(workspace), closed), *frozen])[0]


def _versions(workspace: Path) -> dict[str, str]:
    commit = ask_git(workspace, "rev-parse", "--verify", "HEAD")
    versions = {"aetherjudge": version("aetherjudge"), "python": platform.python_version()}
    return versions | ({"commit": commit} if commit else {})


def fingerprints_of(registration: Registration[Any], result: Result[Any]) -> dict[str, str]:
    return {**result.record.get("fingerprints", {}), **registration.fingerprints}


def changes(then: Registered, now: Registered) -> tuple[str, ...]:
    plan = (
        [f"the plan ({', '.join(plan_changes(then.plan, now.plan))})"]
        if then.plan_hash != now.plan_hash
        else []
    )
    return (*plan, *moved(then.fingerprints, now.fingerprints))


def moved(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return [f"the {name}" for name in {**then, **now} if then.get(name) != now.get(name)]


def plan_changes(then: object, now: object, place: str = "") -> list[str]:
    """Each setting that differs, with both values where they are plain."""
    if then == now:
        return []
    if isinstance(then or {}, dict) and isinstance(now or {}, dict) and dict in (type(then), type(now)):
        old, new = (each if isinstance(each, dict) else {} for each in (then, now))
        return [
            change
            for name in {**old, **new}
            for change in plan_changes(old.get(name), new.get(name), f"{place}.{name}")
        ]
    if any(isinstance(each, list | dict) for each in (then, now)):
        return [place[1:]]
    was, is_now = ("unset" if each is None else repr(each) for each in (then, now))
    return [f"{place[1:]} was {was}, and is {is_now}"]


def check_runnable(ledger: Ledger, slice_: Slice, slice_ids: list[str]) -> None:
    if (correction := ledger.superseded(slice_.id)) and ledger.closing(slice_.id) is None:
        raise InputError(f"it was withdrawn in favour of slice {correction.by}; delete its file")
    for name in filter(None, (*slice_.plan.follows, slice_.plan.repeats)):
        if name == slice_.id or (name not in slice_ids and not ledger.registration(name)):
            raise InputError(f"follows: {name!r} is no other slice of this workspace; correct or remove it")


def _registration(slice_: Slice, registration: Registration[Any], then: Registered | None) -> Registered:
    """Build the `Registered` event. An unchanged plan keeps the defaults that it was registered with."""
    meaning, subjects = slice_.plan.meaning(), registration.subjects
    return Registered(
        slice=slice_.id,
        plan_hash=digest(meaning),
        plan=meaning,
        corpora={
            role: corpus.model_copy(update={"combats": ()}) for role, corpus in registration.corpora.items()
        },
        subjects=tuple(each for at, each in enumerate(subjects) if each not in subjects[:at]),
        fingerprints=dict(registration.fingerprints),
        baseline=registration.baseline,
        inputs=dict(registration.inputs),
        defaults=then.criteria_defaults if then and then.plan == meaning else dict(registration.defaults),
        looks=then.looks if then else registration.looks,
    )


def _resumption(ledger: Ledger, slice_id: str) -> list[Event]:
    runs = (
        each.event
        for each in ledger.entries[::-1]
        if isinstance(each.event, Registered | Abandoned | Resumed)
    )
    last = next(event for event in runs if event.slice == slice_id)
    unrecorded = [] if isinstance(last, Abandoned) else [Abandoned(slice=slice_id, cause="killed")]
    return [*unrecorded, Resumed(slice=slice_id)]


def _new_looks(ledger: Ledger, slice_id: str, registration: Registration[Any]) -> list[Look]:
    """The looks to record: those by a configuration, or at a corpus, that this slice has not recorded."""
    by, looks = f"slice {slice_id}", []
    playing = [
        *_in_play(ledger, slice_id, registration),
        *(
            [registration.baseline]
            if registration.baseline and not is_reference(registration.baseline)
            else []
        ),
    ]
    for corpus in registration.corpora.values():
        own = [
            look
            for look in ledger.events(Look)
            if look.by == by and look.corpus.content_hash == corpus.content_hash
        ]
        recorded = {each.fingerprint for look in own for each in look.subjects}
        subjects = {each.fingerprint: each for each in playing if each.fingerprint not in recorded}
        if corpus.combats and subjects:
            looks.append(
                Look(
                    by=by, corpus=corpus, subjects=tuple(subjects.values()), inputs=dict(registration.inputs)
                )
            )
    return looks


def reproduction(recorded: Closed, registration: Registration[Any], result: Result[Any]) -> dict[str, Any]:
    """Compare a run with the recorded one. It counts as reproduced only if no pair came from the store."""
    same, reused = recorded.trials_digest == result.digest, result.work["reused"]
    differing = moved(recorded.fingerprints, fingerprints_of(registration, result))
    if not same:
        cause = (
            "No fingerprint moved, so the code changed with no new version, an engine is not "
            "deterministic, or time ran out."
        )
        note = (
            "The recorded digest was NOT reproduced. "
            f"{f'What moved: {_listed(differing)}.' if differing else cause}"
        )
    elif reused:
        note = (
            f"The digest matches the recorded one, but {count(reused, result.unit)} came from the store; "
            "--fresh plays all."
        )
    else:
        note = "The recorded digest was reproduced."
    return {"digest_matches": same, "reproduced": same and not reused, "moved": differing, "note": note}


def held_to_record(
    judgement: Judgement, slice_id: str, changed: tuple[str, ...], recorded: Closed | None, same_digest: bool
) -> Judgement:
    """Return the recorded verdict, or INCONCLUSIVE if the run differs. A rerun never earns a new verdict."""
    if not changed and (recorded is None or same_digest):
        return _beside(judgement, recorded) if recorded and differs(judgement, recorded) else judgement
    reasons = [
        f"Changed since registration: {_listed(changed)}."
        if changed
        else "This run differs from the recorded one."
    ]
    tags: tuple[str, ...] = ("CHANGED",) if changed else ()
    if not changed and judgement.verdict == "INCONCLUSIVE":
        reasons, tags = [*reasons, *judgement.reasons], judgement.tags
    if recorded:
        reasons.append(f"The ledger's verdict, {with_tags(recorded.verdict, recorded.tags)}, stands.")
    reasons.append(
        f"Any change needs a new slice. `aetherjudge slice rerun {slice_id} --as NEW` repeats the "
        "registered one under today's rules."
    )
    return replace(
        judgement,
        verdict="INCONCLUSIVE",
        tags=tags,
        reasons=("This run can give no verdict.", *reasons),
    )


def differs(judgement: Judgement, recorded: Closed) -> bool:
    return (recorded.verdict, set(recorded.tags)) != (judgement.verdict, set(judgement.tags))


def _beside(today: Judgement, recorded: Closed) -> Judgement:
    """Keep the recorded verdict, and note today's. A newer judge or a timed cost can make them differ."""
    judged = (
        "under an earlier version of the judge" if recorded.judge < VERSION else "when the slice first ran"
    )
    conclusion = (
        f"That verdict was recorded {judged}, and stands. Today the same trials give "
        f"{with_tags(today.verdict, today.tags)}; the reasons and gates that follow are today's."
    )
    verdict = cast(Verdict, recorded.verdict)
    return replace(today, verdict=verdict, tags=recorded.tags, reasons=(conclusion, *today.reasons))


def _listed(names: tuple[str, ...] | list[str]) -> str:
    return "; ".join(names)
