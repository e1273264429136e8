"""Keeping reports/index.html up to date."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from aetherjudge.errors import InputError
from aetherjudge.files import write_atomically
from aetherjudge.games.spiel.loading import SpielMissingError
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.ledger.events import Closed
from aetherjudge.ledger.standing import Standing, read_standing
from aetherjudge.report.folder import REPORT_FILE, last_verdict, report_folder
from aetherjudge.report.index import Rung, render_index
from aetherjudge.study.game import registered_fingerprints
from aetherjudge.study.slices import read_listed, slice_ids

INDEX = Path("reports/index.html")
_JUDGEMENT = TypeAdapter(Judgement)
_OTHER_REPORTS = {name: f"{name}/{REPORT_FILE}" for name in ("league", "speed")}


def write_index(workspace: Path) -> Path:
    standing, path = read_standing(workspace), workspace / INDEX
    rungs = [_rung(workspace, standing, name) for name in slice_ids(workspace)]
    links = {name: link for name, link in _OTHER_REPORTS.items() if (path.parent / link).exists()}
    html = render_index(rungs, standing, links).encode()
    if not path.exists() or path.read_bytes() != html:
        write_atomically(path, html)
    return path


def staleness(workspace: Path, standing: Standing, slice_id: str) -> tuple[str, ...]:
    """The game's fingerprints that have moved since a verdict."""
    closed, registered = standing.verdict(slice_id), standing.registration(slice_id)
    if closed and closed.disposes_of:
        return staleness(workspace, standing, closed.disposes_of)
    if not (closed and registered) or registered.plan.get("kind") == "results":
        return ()
    try:
        today = registered_fingerprints(workspace, registered)
    except SpielMissingError:
        # Not knowing today's fingerprints is no sign that they moved.
        return ()
    except InputError:
        return ("rules",)
    return tuple(name for name, now in today.items() if closed.fingerprints.get(name, now) != now)


def _rung(workspace: Path, standing: Standing, slice_id: str) -> Rung:
    report = report_folder(workspace, slice_id) / REPORT_FILE
    link = f"{report.parent.name}/{REPORT_FILE}" if report.exists() else None
    try:
        plan = read_listed(workspace, slice_id).plan
    except InputError:
        # Another slice, half written, must not fail the one that has just run.
        return Rung(slice_id, "its file cannot be read", "`aetherjudge slice list` says why.", link)
    rung = Rung(slice_id, plan.title, plan.question, link, staleness(workspace, standing, slice_id))
    return _with_report(rung, last_verdict(report.parent), standing.verdict(slice_id))


def _with_report(rung: Rung, stored: dict[str, Any], closed: Closed | None) -> Rung:
    """Add the finding, the conclusion and what failed. The ledger keeps only a bench's figures."""
    said = stored.get("verdict"), stored.get("trials_digest")
    if not (closed and closed.benched) or said != (closed.verdict, closed.trials_digest):
        return rung
    try:
        judgement = _JUDGEMENT.validate_python(stored)
        today = stored.get("today") and _JUDGEMENT.validate_python(stored | stored["today"])
        rung = replace(
            rung, finding=judgement.finding, headlines=tuple(map(str, stored.get("headlines", ())))
        )
    except (ValidationError, TypeError):
        return rung
    if today:
        return replace(rung, today=with_tags(today.verdict, today.tags))
    failed = {clause.finding for clause in judgement.gates if clause.failed}
    grounds = (*judgement.reasons[:1], *(each for each in judgement.reasons[1:] if each in failed))
    return replace(rung, grounds=grounds)
