"""The index of a workspace's reports: the ladder so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aetherjudge.ledger.events import SURFACES, Closed
from aetherjudge.ledger.standing import Standing
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.page import template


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


def render_index(rungs: Sequence[Rung], standing: Standing, links: Mapping[str, str]) -> str:
    kinds = {key: [standing.kind(key, surface) for surface in SURFACES] for key in standing.engines()}
    # A ledger of other games or of outside results has no use for Aethermancer's engines.
    games = {each.game for each in standing.events(Closed) if each.game}
    kinds = kinds if not games or "aethermancer" in games else {}
    still_open = [each.slice for each in standing.open_signals()]
    shown = {"rungs": rungs, "standing": standing, "kinds": kinds, "still_open": still_open, "links": links}
    return template("index.html.j2").render(**shown, lone_cell=LONE_CELL) + "\n"
