"""Running a workspace's league: who plays, the check against the exemplar, and the report."""

from pathlib import Path

from aetherjudge.bench.executor import Executor
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import WorldName
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.page import render
from aetherjudge.study.champions import check_champion
from aetherjudge.study.league.exemplar import compare_with_exemplar, read_exemplars, write_exemplars
from aetherjudge.study.league.figure import strength_against_cost
from aetherjudge.study.league.play import Ground, play_league
from aetherjudge.study.league.view import LeagueView
from aetherjudge.study.lookup import identity_of, reranks
from aetherjudge.study.spending import check_held_out
from aetherjudge.study.staging import sole_writer, staged

FOLDER = Path("reports/league")
REPORT = FOLDER / "report.html"
EXEMPLAR = FOLDER / "exemplar.json"


def run_league(
    workspace: Path,
    corpus: Corpus,
    game: GameSpec,
    *,
    world: WorldName = "sampled",
    seeds: int | None = None,
    spend: bool = False,
    fresh: bool = False,
    executor: Executor | None = None,
) -> LeagueView:
    """Whatever fails, the last good report and exemplar stay."""
    ledger = read_ledger(workspace)
    check_champion(workspace, ledger, "bench", game.name)
    champion, registered = ledger.production("bench", game.name), ledger.engines(game.name)
    identities, left_out = {}, {}
    for key, spec in registered.items():
        if key in ENGINES and not ENGINES[key].in_league and key != champion:
            continue
        try:
            identities[key] = identity_of(spec, game, workspace, key)
        except InputError as error:
            # The ledger never forgets a variant, though its code may since have gone.
            if key == champion:
                raise
            left_out[key] = str(error).removeprefix(f"{key}: ")
    engines = {key: registered[key] for key in identities}
    ground = Ground(champion, engines, game, world, seeds, workspace, fresh)
    with sole_writer(workspace, FOLDER, "a league"), staged(workspace / FOLDER, workspace) as folder:
        kept = read_exemplars(workspace / EXEMPLAR)
        check_held_out(workspace, corpus, game, engines, spend, "league")()
        league = play_league(ground, corpus, executor)
        unbeaten = [each.key for each in league.entrants if world == "exact" and not each.raw.losses]
        view = LeagueView(
            league,
            kinds={key: ledger.status(key, "bench", game.name) for key in engines},
            comparison=compare_with_exemplar(league, kept),
            by_construction=[k for k in unbeaten if reranks(identities[k], identities[champion])],
            left_out=left_out,
        )
        write_exemplars(folder / EXEMPLAR.name, kept, view.comparison.exemplar)
        figure = strength_against_cost(view).save(folder / "figures")
        write_atomically(folder / REPORT.name, render(view.page(figure.as_image())))
    return view
