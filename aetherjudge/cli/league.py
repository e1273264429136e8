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
from aetherjudge.cli.playing import MatchOption, game_of, playing
from aetherjudge.cli.workspace import named_corpus, workspace
from aetherjudge.io.errors import InputError


def league(
    *,
    corpus: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A corpus's id, or its folder. By default, one of the game's."),
    ] = None,
    game: GameOption = None,
    champion: Annotated[
        str | None, typer.Option(metavar="KEY", help="The engine to beat, in a game that has no champion.")
    ] = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="One more: a key, module:factory or a TOML file; repeatable."),
    ] = None,
    match: MatchOption = False,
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

        view = run_league(
            workspace(),
            found,
            spec,
            champion=champion,
            entrants=engine or (),
            world=world,
            seeds=seeds,
            match=match,
            spend=spend,
            fresh=fresh,
            executor=pool,
        )
    if (workspace() / "slices").is_dir():
        write_index(workspace())
    comparison, report = view.comparison, (workspace() / league_folder(spec.name, match) / REPORT).as_posix()
    data = view.league.model_dump(mode="json") | {
        "finding": view.record.finding,
        "kinds": view.record.kinds,
        "by_construction": view.by_construction,
        "left_out": view.left_out,
        "caveats": view.caveats(),
        "exemplar": comparison
        and {"status": comparison.status, "moved": comparison.moved}
        | comparison.exemplar.model_dump(mode="json"),
        "report": report,
    }
    blocks = [
        paragraph(view.record.finding),
        paragraph(f"HYPOTHESIS-GENERATING: a league gives no verdict. {view.record.provenance}"),
        table(view.strength_header, view.strength_rows()),
        table(view.cost_header, view.cost_rows()),
        paragraph(f"Brackets hold 95% intervals by {view.league.cluster}. {view.reading()}"),
        *bullets("Caveats:", view.caveats()),
        paragraph(view.exemplar_news()),
        f"Pairs: {view.league.played:,} played, {view.league.reused:,} reused. Report: {report}",
    ]
    show(data, "\n\n".join(filter(None, blocks)), as_json=as_json)


def _usual_corpus(game: str | None) -> str:
    """`league`, `design`, or else the largest of the game's that is not held out."""
    from aetherjudge.core.corpus.storage import corpus_ids, readable_corpora

    for name in ("league", "design"):
        if name in corpus_ids(workspace()) and game in (None, named_corpus(name).manifest.game):
            return name
    if game is None:
        return "design"
    manifests = (each.manifest for each in readable_corpora(workspace())[0])
    if not (own := [each for each in manifests if each.game == game and not each.held_out]):
        raise InputError(f"game {game}: has no corpus that is not held out; make one with `corpus generate`")
    return max(own, key=lambda each: each.counts.combats).id
