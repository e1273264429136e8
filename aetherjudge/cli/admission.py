"""`aetherjudge corpus check`."""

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
from aetherjudge.cli.output import JsonOption, bullets, paragraph, show
from aetherjudge.cli.playing import league_game, playing
from aetherjudge.cli.workspace import named_corpus, workspace


def check(
    corpus: Annotated[str, typer.Argument(metavar="ID", help="A corpus's id, or its folder.")],
    *,
    against: Annotated[str | None, typer.Option(metavar="ID", help="Another, to compare it with.")] = None,
    world: WorldOption = "sampled",
    seeds: LeagueSeedsOption = None,
    content: ContentOption = None,
    spend: SpendOption = False,
    fresh: FreshOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether a corpus can tell engines apart, and how it differs from another."""

    corpora = [named_corpus(name) for name in (corpus, against) if name is not None]
    game = league_game(corpora, content)
    with playing(workers, scheduler, fresh) as pool:
        from aetherjudge.judge.ledger.ledger import read_ledger
        from aetherjudge.study.admission.figures import FLOOR, WEAK, check_corpus
        from aetherjudge.study.admission.sentences import read_admission
        from aetherjudge.study.champions import check_champion
        from aetherjudge.study.league.play import Ground
        from aetherjudge.study.spending import admit

        ledger = read_ledger(workspace())
        check_champion(workspace(), ledger, "bench")
        champion = ledger.production("bench")
        engines = {key: ledger.engines()[key] for key in (champion, WEAK, FLOOR)}
        ground = Ground(champion, engines, game, world, seeds, workspace=workspace(), fresh=fresh)
        for each in corpora:
            admit(workspace(), each, game, engines, spend, "corpus check")()
        found = check_corpus(ground, corpora[0], corpora[1] if corpora[1:] else None, pool)
    reading = read_admission(found)
    blocks = [paragraph(reading.title)]
    for heading, sentences in reading.findings.items():
        blocks += bullets(f"{heading}:", sentences)
    warnings = [f"{code}: {text}" for code, text in reading.warnings.items()]
    blocks += bullets("Warnings:", warnings) or ["No warning."]
    data = found.model_dump(mode="json") | {"findings": reading.findings, "warnings": reading.warnings}
    show(data, "\n\n".join(blocks), as_json=as_json)
