"""`aetherjudge league`."""

from typing import Annotated

import typer

from aetherjudge.cli.options import (
    ContentOption,
    FreshOption,
    GameOption,
    LeagueSeedsOption,
    SchedulerOption,
    SpendOption,
    WorkersOption,
    WorldOption,
)
from aetherjudge.cli.output import JsonOption, bullets, paragraph, show, table
from aetherjudge.cli.playing import game_of, playing
from aetherjudge.cli.workspace import named_corpus, workspace


def league(
    *,
    corpus: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A corpus's id, or its folder. By default league, or else design."),
    ] = None,
    game: GameOption = None,
    champion: Annotated[
        str | None, typer.Option(metavar="KEY", help="The engine to beat, in a game that has no champion.")
    ] = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="One more: a key, module:factory or a TOML file; repeatable."),
    ] = None,
    world: WorldOption = "sampled",
    seeds: LeagueSeedsOption = None,
    content: ContentOption = None,
    spend: SpendOption = False,
    fresh: FreshOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a game's engines against its champion, and plot strength against cost. No verdict."""
    from aetherjudge.study.index import write_index

    found = named_corpus(corpus or _usual_corpus(game))
    spec = game_of(found, None, game, content)
    with playing(workers, scheduler, fresh) as pool:
        from aetherjudge.study.league.run import REPORT, league_folder, run_league
        from aetherjudge.study.league.view import COST

        view = run_league(
            workspace(),
            found,
            spec,
            champion=champion,
            entrants=engine or (),
            world=world,
            seeds=seeds,
            spend=spend,
            fresh=fresh,
            executor=pool,
        )
    if (workspace() / "slices").is_dir():
        write_index(workspace())
    comparison, report = view.comparison, (workspace() / league_folder(spec.name) / REPORT).as_posix()
    data = view.league.model_dump(mode="json") | {
        "finding": view.record.finding,
        "kinds": view.record.kinds,
        "by_construction": view.by_construction,
        "left_out": view.left_out,
        "caveats": view.caveats(),
        "exemplar": {"status": comparison.status, "moved": comparison.moved}
        | comparison.exemplar.model_dump(mode="json"),
        "report": report,
    }
    blocks = [
        paragraph(view.record.finding),
        paragraph(f"HYPOTHESIS-GENERATING: a league gives no verdict. {view.record.provenance}"),
        table(view.strength_header, view.strength_rows()),
        table(COST, view.cost_rows()),
        paragraph(f"Brackets hold 95% intervals by {view.league.cluster}. {view.reading()}"),
        *bullets("Caveats:", view.caveats()),
        paragraph(view.exemplar_news()),
        f"Pairs: {view.league.played:,} played, {view.league.reused:,} reused. Report: {report}",
    ]
    show(data, "\n\n".join(blocks), as_json=as_json)


def _usual_corpus(game: str | None) -> str:
    from aetherjudge.core.corpus.storage import corpus_ids

    has_own = "league" in corpus_ids(workspace()) and game in (None, named_corpus("league").manifest.game)
    return "league" if has_own else "design"
