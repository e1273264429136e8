"""One run of a slice, as the ledger sees it: registration, looks, abandonment and the verdict."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from aetherjudge.bench.totals import histogram
from aetherjudge.errors import InputError
from aetherjudge.files import digest
from aetherjudge.judge.ladder import VERSION
from aetherjudge.ledger.chain import writing
from aetherjudge.ledger.events import (
    BLOCKED,
    Abandoned,
    Closed,
    Entry,
    Event,
    Frozen,
    Look,
    Registered,
    Resumed,
)
from aetherjudge.ledger.kinds import after_verdict
from aetherjudge.ledger.standing import Standing, read_standing
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.git import ask_git
from aetherjudge.study.slices import Outcome, Slice
from aetherjudge.study.subjects import is_reference


def history_of(slice_: Slice, docket: Docket, standing: Standing) -> History:
    """A slice that waits for a person is still open, so it is judged on the ledger as it stands."""
    then, closing = standing.registration(slice_.id), standing.closing(slice_.id)
    if then and not any(each.core for each in filter(None, (*then.subjects, then.baseline))):
        docket = docket.as_first_recorded()
    is_closed = closing is not None and not standing.unblocks(slice_.id, ())
    known = standing.known_to(closing) if closing and is_closed else standing
    return History(_registration(slice_, docket, then), docket, known, is_closed=is_closed)


def open_run(workspace: Path, slice_: Slice, docket: Docket) -> History:
    """Record that the slice is about to run. For a closed slice that is unchanged, that is nothing."""
    with writing(workspace) as append:
        standing = read_standing(workspace)
        history = history_of(slice_, docket, standing)
        then, closing = standing.registration(slice_.id), standing.closing(slice_.id)
        events: list[Event] = (
            [history.run] if then is None else [] if closing else _resumption(standing, slice_.id)
        )
        added = append(events)
    return replace(
        history,
        standing=Standing(standing.written + added) if added else history.standing,
        changed=changes(then or history.run, history.run),
        record_look=lambda: _look(workspace, slice_.id, history.docket),
    )


def _look(workspace: Path, slice_id: str, docket: Docket) -> None:
    with writing(workspace) as append:
        append(_new_looks(read_standing(workspace), slice_id, docket))


@contextmanager
def abandoning(workspace: Path, slice_id: str) -> Iterator[None]:
    """Record a run that ends with no verdict. A kill leaves that to the next run."""
    try:
        yield
    except BaseException as error:
        cause = (
            "interrupted" if isinstance(error, KeyboardInterrupt) else f"stopped by {type(error).__name__}"
        )
        with writing(workspace) as append:
            if read_standing(workspace).closing(slice_id) is None:
                append([Abandoned(slice=slice_id, cause=cause)])
        raise


def close(workspace: Path, slice_: Slice, docket: Docket, outcome: Outcome, changed: bool) -> Entry:
    """Record the verdict with all that follows from it, in one write."""
    judgement = outcome.findings.judgement
    assert judgement is not None
    closed = Closed(
        slice=slice_.id,
        verdict=judgement.verdict,
        tags=judgement.tags,
        evidence=outcome.evidence or judgement.reasons,
        trials_digest=outcome.digest,
        fingerprints=fingerprints_of(docket, outcome),
        game=docket.game,
        surface=docket.surface,
        candidate=docket.subjects[0] if docket.subjects else None,
        baseline=docket.baseline,
        benched=outcome.benched,
        disposes_of=docket.disposes_of,
        figures=outcome.figures,
        pairs=outcome.pairs,
        inputs=dict(docket.inputs),
        judge=VERSION,
        replay={measure: tuple(histogram(totals)) for measure, totals in outcome.replay.items()},
        versions=_versions(workspace),
    )
    frozen = (
        []
        if changed or BLOCKED in judgement.tags
        else [Frozen(slice=slice_.id, **dict(flag)) for flag in slice_.plan.freezes]
    )
    with writing(workspace) as append:
        return append([closed, *after_verdict(read_standing(workspace), closed), *frozen])[0]


def _versions(workspace: Path) -> dict[str, str]:
    commit = ask_git(workspace, "rev-parse", "--verify", "HEAD")
    versions = {"aetherjudge": version("aetherjudge"), "python": platform.python_version()}
    return versions | ({"commit": commit} if commit else {})


def fingerprints_of(docket: Docket, outcome: Outcome) -> dict[str, str]:
    return {**outcome.record.get("fingerprints", {}), **docket.fingerprints}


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
            told
            for name in {**old, **new}
            for told in plan_changes(old.get(name), new.get(name), f"{place}.{name}")
        ]
    if any(isinstance(each, list | dict) for each in (then, now)):
        return [place[1:]]
    was, is_now = ("unset" if each is None else repr(each) for each in (then, now))
    return [f"{place[1:]} was {was}, and is {is_now}"]


def check_runnable(standing: Standing, slice_: Slice, known: list[str]) -> None:
    if (correction := standing.superseded(slice_.id)) and standing.closing(slice_.id) is None:
        raise InputError(f"it was withdrawn in favour of slice {correction.by}; delete its file")
    for name in filter(None, (*slice_.plan.follows, slice_.plan.repeats)):
        if name == slice_.id or (name not in known and not standing.registration(name)):
            raise InputError(f"follows: {name!r} is no other slice of this workspace; correct or remove it")


def _registration(slice_: Slice, docket: Docket, then: Registered | None) -> Registered:
    """A plan keeps the meaning that it was registered with, whatever the defaults have become."""
    meaning = slice_.plan.meaning()
    return Registered(
        slice=slice_.id,
        plan_hash=digest(meaning),
        plan=meaning,
        corpora={role: mark.model_copy(update={"combats": ()}) for role, mark in docket.corpora.items()},
        subjects=tuple({each.fingerprint: each for each in docket.subjects}.values()),
        fingerprints=dict(docket.fingerprints),
        baseline=docket.baseline,
        inputs=dict(docket.inputs),
        defaults=then.criteria_defaults if then and then.plan == meaning else dict(docket.defaults),
    )


def _resumption(standing: Standing, slice_id: str) -> list[Event]:
    runs = (
        each.event
        for each in standing.entries[::-1]
        if isinstance(each.event, Registered | Abandoned | Resumed)
    )
    last = next(event for event in runs if event.slice == slice_id)
    unrecorded = [] if isinstance(last, Abandoned) else [Abandoned(slice=slice_id, cause="killed")]
    return [*unrecorded, Resumed(slice=slice_id)]


def _new_looks(standing: Standing, slice_id: str, docket: Docket) -> list[Look]:
    """A slice's look is recorded once, and again only for a configuration or a corpus that is new to it."""
    by, looks = f"slice {slice_id}", []
    playing = [
        *docket.subjects,
        *([docket.baseline] if docket.baseline and not is_reference(docket.baseline) else []),
    ]
    for mark in docket.corpora.values():
        own = [
            look
            for look in standing.events(Look)
            if look.by == by and look.corpus.content_hash == mark.content_hash
        ]
        recorded = {each.fingerprint for look in own for each in look.subjects}
        subjects = {each.fingerprint: each for each in playing if each.fingerprint not in recorded}
        if mark.combats and subjects:
            looks.append(
                Look(by=by, corpus=mark, subjects=tuple(subjects.values()), inputs=dict(docket.inputs))
            )
    return looks
