"""Running a workspace's league: who plays, the check against the exemplar, and the report."""

from pathlib import Path

from aetherjudge.bench.executor import Executor
from aetherjudge.bench.exemplar import compare_with_exemplar, read_exemplars, write_exemplars
from aetherjudge.bench.league import Ground, play_league
from aetherjudge.corpus.model import Corpus
from aetherjudge.engines.catalogue import ENGINES
from aetherjudge.errors import InputError
from aetherjudge.files import write_atomically
from aetherjudge.games.protocol import WorldName
from aetherjudge.games.registry import GameSpec
from aetherjudge.ledger.standing import read_standing
from aetherjudge.report.league.figure import strength_against_cost
from aetherjudge.report.league.page import render_league
from aetherjudge.report.league.view import LeagueView
from aetherjudge.study.champions import check_champion
from aetherjudge.study.engines import identity_of, reranks
from aetherjudge.study.spending import admit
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
    standing = read_standing(workspace)
    check_champion(workspace, standing, "bench")
    champion, registered = standing.production("bench"), standing.engines()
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
        admit(workspace, corpus, game, engines, spend, "league")()
        league = play_league(ground, corpus, executor)
        unbeaten = [each.key for each in league.entrants if world == "exact" and not each.raw.losses]
        view = LeagueView(
            league,
            kinds={key: standing.kind(key, "bench") for key in engines},
            comparison=compare_with_exemplar(league, kept),
            by_construction=[k for k in unbeaten if reranks(identities[k], identities[champion])],
            left_out=left_out,
        )
        write_exemplars(folder / EXEMPLAR.name, kept, view.comparison.exemplar)
        figure = strength_against_cost(view).save(folder / "figures")
        write_atomically(folder / REPORT.name, render_league(view, figure))
    return view
