"""`aetherjudge league`."""

import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aetherjudge.cli.corpus import game_of
from aetherjudge.cli.options import ContentOption, SchedulerOption
from aetherjudge.cli.output import JsonOption, bullets, note, show, table
from aetherjudge.errors import InputError

if TYPE_CHECKING:
    from aetherjudge.bench.executor import Executor
    from aetherjudge.corpus.model import Corpus
    from aetherjudge.games.registry import GameSpec

WorldOption = Annotated[Literal["exact", "sampled"], typer.Option(help="Without luck, or with.")]
SeedsOption = Annotated[int | None, typer.Option(help="Pairs a snapshot in the sampled world; 3.")]
SpendOption = Annotated[bool, typer.Option("--spend", help="Let candidates see a held-out corpus.")]
FreshOption = Annotated[bool, typer.Option("--fresh", help="Ignore stored trials.")]
WorkersOption = Annotated[int | None, typer.Option(help="Processes; by default, one a core.")]

_COLUMNS = 100


def league(
    *,
    corpus: Annotated[str, typer.Option(metavar="ID", help="A corpus's id, or its folder.")] = "design",
    world: WorldOption = "sampled",
    seeds: SeedsOption = None,
    content: ContentOption = None,
    spend: SpendOption = False,
    fresh: FreshOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play every registered engine against the champion, and plot strength against cost. No verdict."""
    from aetherjudge.corpus.storage import find_corpus

    found = find_corpus(corpus)
    game = registered_game(found, content)
    with playing(workers, scheduler, fresh) as pool:
        from aetherjudge.report.league.view import COST, STRENGTH
        from aetherjudge.study.league import REPORT, run_league

        view = run_league(
            Path(), found, game, world=world, seeds=seeds, spend=spend, fresh=fresh, executor=pool
        )
    comparison = view.comparison
    data = view.league.model_dump(mode="json") | {
        "kinds": view.kinds,
        "by_construction": view.by_construction,
        "left_out": view.left_out,
        "caveats": view.caveats(),
        "exemplar": {"status": comparison.status, "moved": comparison.moved}
        | comparison.exemplar.model_dump(mode="json"),
        "report": REPORT.as_posix(),
    }
    blocks = [
        paragraph(f"HYPOTHESIS-GENERATING: a league gives no verdict. {view.provenance()}"),
        table(STRENGTH, view.strength_rows()),
        table(COST, view.cost_rows()),
        paragraph(f"Brackets hold 95% intervals by combat. {view.reading()}"),
        *bullets("Caveats:", view.caveats()),
        paragraph(view.exemplar_news()),
        f"Pairs: {view.league.played:,} played, {view.league.reused:,} reused. Report: {REPORT}",
    ]
    show(data, "\n\n".join(blocks), as_json=as_json)


def registered_game(corpus: "Corpus", content: Path | None) -> "GameSpec":
    from aetherjudge.games.registry import GAMES

    if corpus.manifest.game not in GAMES:
        raise InputError(
            f"corpus {corpus.id}: is for the outside game {corpus.manifest.game!r}, which the registered "
            "engines do not play; use `aetherjudge bench` with --game"
        )
    return game_of(corpus, None, None, content)


@contextmanager
def playing(workers: int | None, scheduler: str | None, fresh: bool) -> Iterator["Executor"]:
    from aetherjudge.bench.dispatch import open_executor

    # The ledger may name an engine whose module is in the workspace.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with open_executor(workers, scheduler) as pool:
        try:
            yield pool
        except KeyboardInterrupt:
            note(f"Stopped. Finished pairs are kept: run it again{' without --fresh' * fresh} to resume.")
            raise


def paragraph(text: str) -> str:
    return textwrap.fill(text, _COLUMNS, break_on_hyphens=False)
