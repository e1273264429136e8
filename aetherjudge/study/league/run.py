"""Running a workspace's league: who plays, the check against the exemplar, and the report."""

import re
from collections.abc import Sequence
from pathlib import Path

from aetherjudge.bench.executor import Executor
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import WorldName
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.page import file_figures, render
from aetherjudge.study.league.entrants import champion_of, league_engines
from aetherjudge.study.league.exemplar import compare_with_exemplar, read_exemplars, write_exemplars
from aetherjudge.study.league.figure import strength_against_cost
from aetherjudge.study.league.play import Ground, play_league
from aetherjudge.study.league.record import LeagueRecord
from aetherjudge.study.league.view import LeagueView
from aetherjudge.study.lookup import identity_of, reranks
from aetherjudge.study.spending import check_held_out
from aetherjudge.study.staging import sole_writer, staged

REPORT, EXEMPLAR = "report.html", "exemplar.json"


def league_folder(game: str, match: bool = False) -> Path:
    """Where a game's league is kept in the workspace. Each game has a folder, and its matches another."""
    name = "league" if game == DEFAULT_GAME else "-".join(["league", *re.findall(r"[\w.]+", game)])
    return Path("reports", name + "-match" * match)


def run_league(
    workspace: Path,
    corpus: Corpus,
    game: GameSpec,
    *,
    champion: str | None = None,
    entrants: Sequence[str] = (),
    world: WorldName = "sampled",
    seeds: int | None = None,
    match: bool = False,
    spend: bool = False,
    fresh: bool = False,
    executor: Executor | None = None,
) -> LeagueView:
    """Play a league and write its report. Whatever fails, the last good files stay.

    `champion` is for a game that has none, and `entrants` join the engines that are known to play it.
    """
    ledger, home = read_ledger(workspace), league_folder(game.name, match)
    named = [] if game.name == DEFAULT_GAME else ["--game", game.name]
    named += ["--match"] * match
    named += ["--champion", champion] if champion else []
    named += [word for name in entrants for word in ("--engine", name)]
    champion, defender = champion_of(workspace, ledger, game, champion)
    engines = league_engines(workspace, ledger, game, {champion: defender}, entrants)
    identities, left_out = {}, {}
    for key, spec in engines.items():
        try:
            identities[key] = identity_of(spec, game, workspace, key)
        except InputError as error:
            # The ledger never forgets a variant, though its code may since have gone.
            if key in (champion, *entrants):
                raise
            left_out[key] = str(error).removeprefix(f"{key}: ")
    engines = {key: engines[key] for key in identities}
    ground = Ground(champion, engines, game, world, seeds, workspace, fresh, match=match)
    with sole_writer(workspace, home, "a league"), staged(workspace / home, workspace) as folder:
        kept = read_exemplars(workspace / home / EXEMPLAR)
        check_held_out(workspace, corpus, game, engines, spend, "league")()
        league = play_league(ground, corpus, executor)
        foreseen = world == "exact" and not match
        unbeaten = [each.key for each in league.entrants if foreseen and not each.raw.losses]
        kinds = {key: ledger.status(key, "bench", game.name) for key in engines}
        view = LeagueView(
            LeagueRecord(league=league, kinds=kinds, first_champion=game.profile.champion),
            comparison=None if match else compare_with_exemplar(league, kept),
            by_construction=[k for k in unbeaten if reranks(identities[k], identities[champion])],
            left_out=left_out,
            named=named,
        )
        if view.comparison:
            write_exemplars(folder / EXEMPLAR, kept, view.comparison.exemplar)
        view.record.write(folder)
        page = view.page(strength_against_cost(view))
        file_figures(page, folder)
        write_atomically(folder / REPORT, render(page))
    return view
