"""The `aetherjudge` command. Commands import the library in their bodies, so that `--help` is quick."""

import functools
import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from aetherjudge.cli import (
    advise,
    bench,
    compare,
    content,
    corpus,
    crosscheck,
    engines,
    game,
    init,
    league,
    ledger,
    live,
    power,
    speed,
    standin,
    train,
)
from aetherjudge.cli import slice as slice_
from aetherjudge.cli.options import refuse_repeats
from aetherjudge.cli.output import note
from aetherjudge.cli.workspace import workspace
from aetherjudge.io.errors import InputError, disk_errors

BAD_INPUT = 2
INTERRUPTED = 130

app = typer.Typer(
    help="Is this candidate engine really better than the one I have, and can I afford it?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"aetherjudge {version('aetherjudge')}")
        raise typer.Exit


@app.callback()
def _group(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    # A `module:factory` name, given here or read from the ledger, may mean a module here or at the top.
    for folder in map(str, (Path.cwd(), workspace().resolve())):
        if folder not in sys.path:
            sys.path.append(folder)


app.command()(init.init)
app.command()(init.upgrade)
app.command()(init.notebook)
app.command()(advise.advise)
app.command()(advise.play)
app.command()(live.live)
app.command()(standin.standin)
app.command()(engines.engines)
app.command()(content.content)
app.command()(bench.bench)
app.command()(compare.compare)
app.command()(power.power)
app.command()(league.league)
app.command()(speed.speed)
app.command()(crosscheck.crosscheck)
app.command()(ledger.verify)
app.add_typer(corpus.app, name="corpus")
app.add_typer(game.app, name="game")
app.add_typer(ledger.app, name="ledger")
app.add_typer(slice_.app, name="slice")
app.add_typer(train.app, name="train")


@functools.cache
def _command() -> Any:
    """Typer would build it from every command's signature at each use."""
    return typer.main.get_command(app)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. It always ends in SystemExit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not cost the whole result.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        refuse_repeats(_command(), sys.argv[1:] if arguments is None else arguments)
        with disk_errors():
            _command()(arguments, prog_name="aetherjudge")
    except InputError as error:
        note("\n".join((f"error: {error}", *getattr(error, "__notes__", ()))))
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
