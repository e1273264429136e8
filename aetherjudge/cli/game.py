"""`aetherjudge game`."""

from dataclasses import asdict
from typing import Annotated

import typer

from aetherjudge.cli.options import ContentOption
from aetherjudge.cli.output import JsonOption, show
from aetherjudge.cli.playing import named_game
from aetherjudge.cli.workspace import named_corpus

app = typer.Typer(help="Check a game against the Game protocol.", no_args_is_help=True)


@app.command()
def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="aethermancer, spiel:GAME or module:factory.")],
    corpus: Annotated[str | None, typer.Option(metavar="ID", help="Play from its snapshots.")] = None,
    games: Annotated[int, typer.Option(min=2, help="How many to play.")] = 8,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the moves and the luck.")] = 0,
    most_moves: Annotated[int, typer.Option(min=1, help="A longer game counts as endless.")] = 5000,
    rules: Annotated[str | None, typer.Option(help="The factory's `rules`.")] = None,
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a game at random, and check all that the bench relies on. Exits 1 if a clause fails."""
    from aetherjudge.core.conformance import REMEDIES, check_game
    from aetherjudge.core.corpus.distinct import decode
    from aetherjudge.core.corpus.tables import with_tables

    corpora = [named_corpus(corpus)] if corpus else []
    spec = with_tables(named_game(name, rules, content), *corpora)
    game = spec.load()
    if corpus:
        (found,) = corpora
        states = [decode(game, found, snapshot) for snapshot in found.snapshots]
    else:
        states = spec.profile.openings(game, games, seed)
    result = check_game(game, states, games=games, seed=seed, most_moves=most_moves)
    played = f"{result.games} random games of {result.moves:,} moves in all"
    text = f"{name} conforms: none of {len(REMEDIES)} clauses failed in {played}."
    if not result.holds:
        text = "\n  ".join([f"{name} does NOT conform, in {played}:", *map(str, result.breaches)])
    breaches = [asdict(each) | {"remedy": REMEDIES[each.clause]} for each in result.breaches]
    data = {"game": name, "conforms": result.holds, **asdict(result), "breaches": breaches}
    show(data, text, as_json=as_json)
    raise typer.Exit(0 if result.holds else 1)
