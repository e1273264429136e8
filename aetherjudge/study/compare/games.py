"""The games of a PGN file as a match between two of its players."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from aetherjudge.bench.match_summary import match_of
from aetherjudge.bench.plan import Side
from aetherjudge.bench.results import Failures, Match
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.settings import among
from aetherjudge.io.tables import Table
from aetherjudge.io.tables.pgn import BOOK_MOVES, FIRST_MOVES

OPENING = "(opening)"
POINTS: dict[Side, str] = {"baseline": "(baseline's points)", "candidate": "(candidate's points)"}
_AS_WHITE = "(candidate is White)"
_WHITE_POINTS = {"1-0": 1.0, "0-1": 0.0, "1/2-1/2": 0.5, "½-½": 0.5, "0.5-0.5": 0.5}
_FORFEIT = "forfeit|illegal|infraction|abandon|stall|disconnect"


def between(table: Table, systems: Mapping[Side, str], shared_only: bool) -> Table:
    """The two players' games with each other, with the columns `POINTS` and `OPENING`."""
    remedy = 'write each tag as [Name "value"], on a line of its own'
    white, black = table.text("White", remedy), table.text("Black", remedy)
    players = pl.concat([white, black]).unique(maintain_order=True).to_list()
    old, new = (among(systems[side], players) for side in POINTS)
    for name in (old, new):
        if name not in players:
            raise InputError(f"{table.name}: {unknown('player', name, players)}")
    met = ((white == old) & (black == new)) | ((white == new) & (black == old))
    if old == new or not met.any():
        raise InputError(
            f"{table.name}: has no game between two players {old!r} and {new!r}; name two that met"
        )
    table, as_white = table.filter(met), (white == new).filter(met)
    results = table.written("Result")
    points = (
        results.str.replace_all(r"\s", "")
        .str.replace("[–—]", "-")
        .replace_strict(_WHITE_POINTS, default=None)
    )
    remedy = "give its result, or leave out unfinished games with --shared-only"
    unknown_result = points.is_null() & ~((results == "*") & shared_only)
    table.refuse(unknown_result, results, "is not that of a finished game ({})", remedy)
    ours = points.zip_with(as_white, 1 - points)
    return table.with_columns(
        {
            POINTS["baseline"]: 1 - ours,
            POINTS["candidate"]: ours,
            OPENING: _openings(table),
            _AS_WHITE: as_white,
        }
    )


def particulars(table: Table) -> pl.DataFrame:
    """Each game's `pair`, shared with the game from its start with colours reversed, and its `forfeit`."""
    start = _tag(table, "FEN") + _tag(table, BOOK_MOVES)
    ending = _tag(table, "Termination").str.to_lowercase()
    games = pl.DataFrame(
        # An opening's name may depend on moves after the book's, and so differ within a pair.
        {"start": start.zip_with(start != "", table.written(OPENING)), "white": table.written(_AS_WHITE)}
    )
    return games.select(
        pair=pl.format("{} {}", "start", pl.int_range(pl.len()).over("start", "white")),
        forfeit=pl.when(ending.str.contains(_FORFEIT)).then(ending),
    )


def match_in(pairs: pl.DataFrame) -> Match | None:
    """The match, if the rows are games. Their clusters are numbered."""
    if "pair" not in pairs.columns:
        return None
    games = pairs.select("cluster", "pair", "forfeit", points="candidate_score")
    causes = (
        dict(sorted(Counter(games.filter(points=lost)["forfeit"].drop_nulls()).items())) for lost in (1, 0)
    )
    return match_of(games).model_copy(
        update={"forfeits": Failures(baseline=next(causes), candidate=next(causes))}
    )


def _openings(table: Table) -> pl.Series:
    """The first that every game has of the opening's name, a position to start from, and the first moves."""
    name, position = _tag(table, "Opening"), _tag(table, "FEN")
    if (name != "").all():
        return name
    if (position != "").all() and position.n_unique() > 1:
        return position
    return (position + " " + _tag(table, FIRST_MOVES)).str.strip_chars().replace("", "no moves")


def _tag(table: Table, name: str) -> pl.Series:
    """Blank where a game lacks the tag, or has PGN's mark for unknown."""
    if name not in table.columns:
        return pl.repeat("", table.height, eager=True)
    return table.written(name).replace(["?", "-"], "")
