"""What the commands that play a game share: finding it, and the workers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli.output import note
from aetherjudge.io.errors import InputError

if TYPE_CHECKING:
    from aetherjudge.bench.executor import Executor
    from aetherjudge.core.corpus.model import Corpus
    from aetherjudge.core.games import GameSpec

MatchOption = Annotated[bool, typer.Option("--match", help="They play each other, once in each seat.")]


def game_of(
    corpus: "Corpus",
    rules: str | None,
    named: str | None,
    content: Path | None = None,
    played: Sequence["Corpus"] | None = None,
) -> "GameSpec":
    """The game that a corpus is for. A user's module must be `named`, since importing it runs its code.

    With no `content`, it has the tables of the corpora that are `played`; by default, of this one.
    """
    from aetherjudge.core.corpus.tables import with_tables
    from aetherjudge.study import lookup

    name = named or lookup.game_of(corpus).name
    game = named_game(name, rules or corpus.manifest.rules, content)
    return with_tables(game, *([corpus] if played is None else played))


def named_game(name: str, rules: str | None, content: Path | None = None) -> "GameSpec":
    from aetherjudge.core.games import GameSpec

    if not GameSpec(name).profile.has_tables and content:
        raise InputError(f"--content: the outside game {name} has no content tables; leave it out")
    options = {"rules": rules, "content": content and str(content)}
    return GameSpec(name, {option: value for option, value in options.items() if value})


@contextmanager
def playing(workers: int | None, scheduler: str | None, fresh: bool) -> Iterator["Executor"]:
    from aetherjudge.bench.dispatch import open_executor

    with open_executor(workers, scheduler) as pool:
        try:
            yield pool
        except KeyboardInterrupt:
            note(f"Stopped. Finished pairs are kept: run it again{' without --fresh' * fresh} to resume.")
            raise
