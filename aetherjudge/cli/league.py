"""`aetherjudge league`."""

from typing import Annotated

import typer

from aetherjudge.cli.options import (
    ContentOption,
    FreshOption,
    LeagueSeedsOption,
    SchedulerOption,
    SpendOption,
    WorkersOption,
    WorldOption,
)
from aetherjudge.cli.output import JsonOption, bullets, paragraph, show, table
from aetherjudge.cli.playing import league_game, playing
from aetherjudge.cli.workspace import named_corpus, workspace


def league(
    *,
    corpus: Annotated[str, typer.Option(metavar="ID", help="A corpus's id, or its folder.")] = "design",
    world: WorldOption = "sampled",
    seeds: LeagueSeedsOption = None,
    content: ContentOption = None,
    spend: SpendOption = False,
    fresh: FreshOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play every registered engine against the champion, and plot strength against cost. No verdict."""

    found = named_corpus(corpus)
    game = league_game([found], content)
    with playing(workers, scheduler, fresh) as pool:
        from aetherjudge.study.league.run import REPORT, run_league
        from aetherjudge.study.league.view import COST, STRENGTH

        view = run_league(
            workspace(), found, game, world=world, seeds=seeds, spend=spend, fresh=fresh, executor=pool
        )
    comparison, report = view.comparison, (workspace() / REPORT).as_posix()
    data = view.league.model_dump(mode="json") | {
        "kinds": view.kinds,
        "by_construction": view.by_construction,
        "left_out": view.left_out,
        "caveats": view.caveats(),
        "exemplar": {"status": comparison.status, "moved": comparison.moved}
        | comparison.exemplar.model_dump(mode="json"),
        "report": report,
    }
    blocks = [
        paragraph(f"HYPOTHESIS-GENERATING: a league gives no verdict. {view.provenance()}"),
        table(STRENGTH, view.strength_rows()),
        table(COST, view.cost_rows()),
        paragraph(f"Brackets hold 95% intervals by combat. {view.reading()}"),
        *bullets("Caveats:", view.caveats()),
        paragraph(view.exemplar_news()),
        f"Pairs: {view.league.played:,} played, {view.league.reused:,} reused. Report: {report}",
    ]
    show(data, "\n\n".join(blocks), as_json=as_json)
