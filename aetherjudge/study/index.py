"""Keeping reports/index.html, the study's front page, up to date."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.io.errors import InputError, NotInstalledError
from aetherjudge.io.files import write_atomically
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS, SURFACES, Closed
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.report.folder import REPORT_FILE, last_verdict, report_folder
from aetherjudge.report.glossary import glossary
from aetherjudge.report.markup import template
from aetherjudge.report.running_text import link_terms
from aetherjudge.study.front_page.champion import champions
from aetherjudge.study.front_page.claims import CheckedClaim, check
from aetherjudge.study.front_page.lines import Line
from aetherjudge.study.front_page.outline import Outline, Story, read_outline
from aetherjudge.study.front_page.plot import plot
from aetherjudge.study.game import registered_spec
from aetherjudge.study.league.record import RECORD, read_league
from aetherjudge.study.slices import read_heading, slice_ids

INDEX = Path("reports/index.html")
_TEMPLATE = Path(__file__).parent / "front_page" / "index.html.j2"

ReadT = TypeVar("ReadT")


def write_index(workspace: Path, *, strict: bool = False) -> Path:
    """Write the front page. A file that it cannot use is named on the page, or with `strict` refused."""
    ledger, path, problems = read_ledger(workspace), workspace / INDEX, list[str]()

    def attempt(read: Callable[..., ReadT], *arguments: object) -> ReadT | None:
        # A mistake in the outline must not fail the slice that has just run.
        try:
            return read(*arguments)
        except InputError as error:
            if strict:
                raise
            problems.append(str(error).removeprefix(f"{workspace}{os.sep}"))
            return None

    still_open = [each.slice for each in ledger.open_signals()]
    lines = {name: _line(workspace, ledger, name, name in still_open) for name in slice_ids(workspace)}
    outline = attempt(read_outline, workspace) or Outline()
    claims = [
        attempt(check, each, lines.get(each.slice))
        or CheckedClaim(each, lines[each.slice], "", "Not measured")
        for each in outline.claims
    ]
    reports = [path.parent / "league", *sorted(path.parent.glob("league-*")), path.parent / "speed"]
    leagues = {each.name: attempt(read_league, each / RECORD) for each in reports if (each / RECORD).exists()}
    # A ledger of other games or of outside results has no use for the default game's engines.
    games = {each.game for each in ledger.events(Closed) if each.game}
    engines = ledger.engines() if not games or DEFAULT_GAME in games else {}
    html = template(_TEMPLATE).render(
        outline=outline,
        problems=problems,
        lines=lines,
        leads=list(_with_lines(outline.leads, lines)),
        stories=list(_with_lines([*outline.stories, *_the_rest(outline, lines)], lines)),
        champions=list(champions(ledger, lines)),
        plots={name: drawn for name, each in leagues.items() if each and (drawn := plot(each))},
        claims=claims,
        others=[each.name for each in reports if (each / REPORT_FILE).exists()],
        kinds={key: [ledger.standing(key, surface) for surface in SURFACES] for key in engines},
        still_open=still_open,
        ledger=ledger,
        glossary=glossary(DEFAULT_GAME if engines else min(games - {OUTSIDE_RESULTS}, default=None)),
        link_terms=link_terms,
        default_game=DEFAULT_GAME,
        outside_results=OUTSIDE_RESULTS,
    )
    data = f"{html}\n".encode()
    if not path.exists() or path.read_bytes() != data:
        write_atomically(path, data)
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


def _line(workspace: Path, ledger: Ledger, slice_id: str, is_open: bool) -> Line:
    folder, closed = report_folder(workspace, slice_id), ledger.verdict(slice_id)
    try:
        plan = read_heading(workspace, slice_id)
        title, question, stale = plan.title, plan.question, staleness(workspace, ledger, slice_id)
    except InputError:
        # Another slice, half written, must not fail the one that has just run.
        title, question, stale = "its file cannot be read", "`aetherjudge slice list` says why.", ()
    stored = last_verdict(folder)
    said = stored.get("verdict"), stored.get("trials_digest")
    return Line(
        slice_id,
        title,
        question,
        link=f"{folder.name}/{REPORT_FILE}" if (folder / REPORT_FILE).exists() else None,
        closed=closed,
        record=stored if closed and said == (closed.verdict, closed.trials_digest) else {},
        is_registered=ledger.registration(slice_id) is not None,
        is_open=is_open,
        correction=ledger.superseded(slice_id),
        fallen=ledger.fallen(slice_id),
        stale=stale,
    )


def _the_rest(outline: Outline, lines: Mapping[str, Line]) -> list[Story]:
    """The slices that no story lists, as one more."""
    listed = {name for story in outline.stories for name in story.slices}
    rest = tuple(name for name in lines if name not in listed)
    return [Story(title="Other slices", slices=rest)] if rest else []


def _with_lines(stories: Sequence[Story], lines: Mapping[str, Line]) -> Iterator[tuple[Story, list[Line]]]:
    """Each story with those of its slices that the workspace has, unless it has none."""
    for story in stories:
        if found := [lines[name] for name in story.slices if name in lines]:
            yield story, found
