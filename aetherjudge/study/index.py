"""Keeping reports/index.html up to date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.io.errors import InputError, NotInstalledError
from aetherjudge.io.files import write_atomically
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS, SURFACES, Closed
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.folder import LONE_CELL, REPORT_FILE, last_verdict, report_folder
from aetherjudge.report.markup import template
from aetherjudge.study.game import registered_spec
from aetherjudge.study.slices import read_heading, slice_ids

INDEX = Path("reports/index.html")
_JUDGEMENT = TypeAdapter(Judgement)
_OTHER_REPORTS = {name: f"{name}/{REPORT_FILE}" for name in ("league", "speed")}


@dataclass(frozen=True)
class Rung:
    slice: str
    title: str
    question: str
    link: str | None
    stale: tuple[str, ...] = ()
    """What has changed since its verdict: `rules`, `content` or both."""
    grounds: tuple[str, ...] = ()
    """Why a bench got its verdict. Its figures alone can look like a success."""
    finding: str = ""
    headlines: tuple[str, ...] = ()
    """The figures as its report words them. The ledger keeps the words of the day that it closed."""
    today: str = ""
    """What the judge now says of the same trials, if that is not the recorded verdict."""


def render_index(rungs: Sequence[Rung], ledger: Ledger, links: Mapping[str, str]) -> str:
    kinds = {key: [ledger.status(key, surface) for surface in SURFACES] for key in ledger.engines()}
    # A ledger of other games or of outside results has no use for the default game's engines.
    games = {each.game for each in ledger.events(Closed) if each.game}
    kinds = kinds if not games or DEFAULT_GAME in games else {}
    still_open = [each.slice for each in ledger.open_signals()]
    shown = {"rungs": rungs, "ledger": ledger, "kinds": kinds, "still_open": still_open, "links": links}
    return template(Path(__file__).with_name("index.html.j2")).render(**shown, lone_cell=LONE_CELL) + "\n"


def write_index(workspace: Path) -> Path:
    ledger, path = read_ledger(workspace), workspace / INDEX
    rungs = [_rung(workspace, ledger, name) for name in slice_ids(workspace)]
    links = {name: link for name, link in _OTHER_REPORTS.items() if (path.parent / link).exists()}
    others = sorted(path.parent.glob(f"league-*/{REPORT_FILE}"))
    links |= {each.parent.name: f"{each.parent.name}/{REPORT_FILE}" for each in others}
    html = render_index(rungs, ledger, links).encode()
    if not path.exists() or path.read_bytes() != html:
        write_atomically(path, html)
    return path


def staleness(workspace: Path, ledger: Ledger, slice_id: str) -> tuple[str, ...]:
    """The game's fingerprints that have moved since a verdict."""
    closed, registered = ledger.verdict(slice_id), ledger.registration(slice_id)
    if closed and closed.disposes_of:
        return staleness(workspace, ledger, closed.disposes_of)
    if not (closed and registered) or closed.game == OUTSIDE_RESULTS:
        return ()
    # A slice that judges no engine may name no game, and yet have played the default one.
    if not (
        game := closed.game
        or registered.plan.get("game")
        or ("rules" in closed.fingerprints and DEFAULT_GAME)
    ):
        return ()
    try:
        spec = registered_spec(workspace, registered, str(game))
        today = spec.profile.fingerprints(spec)
    except NotInstalledError:
        # Not knowing today's fingerprints is no sign that they moved.
        return ()
    except InputError:
        return ("rules",)
    return tuple(name for name, now in today.items() if closed.fingerprints.get(name, now) != now)


def _rung(workspace: Path, ledger: Ledger, slice_id: str) -> Rung:
    report = report_folder(workspace, slice_id) / REPORT_FILE
    link = f"{report.parent.name}/{REPORT_FILE}" if report.exists() else None
    try:
        plan = read_heading(workspace, slice_id)
    except InputError:
        # Another slice, half written, must not fail the one that has just run.
        return Rung(slice_id, "its file cannot be read", "`aetherjudge slice list` says why.", link)
    rung = Rung(slice_id, plan.title, plan.question, link, staleness(workspace, ledger, slice_id))
    return _with_report(rung, last_verdict(report.parent), ledger.verdict(slice_id))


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
