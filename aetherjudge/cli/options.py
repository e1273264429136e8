"""Options that several commands share, and refusing one that is given twice."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup, TyperOption

from aetherjudge.io.errors import InputError


def _some_workers(workers: int | None) -> int | None:
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}; give 1 or more")
    return workers


RulesOption = Annotated[str, typer.Option(help="A preset (`game` or `paper`), or a rules file.")]
ContentOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", exists=True, file_okay=False, help="Your own tables, to lay over ours."),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play the pairs on this Dask scheduler's workers.")
]
GameOption = Annotated[
    str | None, typer.Option(help="Another game: spiel:GAME, gym:ENV_ID, or your own as module:factory.")
]
WorldOption = Annotated[Literal["exact", "sampled"], typer.Option(help="Without luck, or with.")]
LeagueSeedsOption = Annotated[int | None, typer.Option(help="Pairs a snapshot in the sampled world; 3.")]
SpendOption = Annotated[bool, typer.Option("--spend", help="Play on a held-out corpus, on the record.")]
FreshOption = Annotated[bool, typer.Option("--fresh", help="Ignore stored trials.")]
WorkersOption = Annotated[
    int | None, typer.Option(callback=_some_workers, help="Processes; by default, one a core.")
]
OutOption = Annotated[Path, typer.Option(metavar="FILE", help="Where to write the result.")]
ReplaceOption = Annotated[bool, typer.Option("--replace", help="Write over the file if it exists.")]
SettingsOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter; repeatable.")
]


def parameters_of(option: str, settings: list[str] | None) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for setting in settings or ():
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not name or not equals:
            raise InputError(f"{option} {setting!r}: write it as NAME=VALUE, such as top_k=5")
        if name in parameters:
            raise InputError(f"{option}: {name} is given twice; keep one")
        try:
            parameters[name] = json.loads(text, parse_constant=str)
        except (ValueError, RecursionError):
            parameters[name] = text
    return parameters


def check_out(out: Path, replace: bool) -> None:
    """Refuse an `--out` that cannot be written, before a long run begins."""
    if os.path.isdir(out):
        raise InputError(f"{out}: is a folder; give --out a file's name")
    if os.path.exists(out) and not replace:
        raise InputError(f"{out}: already exists; choose another --out, or give --replace")
    folder = next(each for each in out.absolute().parents if os.path.exists(each))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{out}: cannot be written in {folder}; choose another --out")


def refuse_repeats(command: Any, arguments: Sequence[str]) -> None:
    """Check a command's arguments, and its subcommand's. Any other fault is left for the real parse."""
    parser = command.make_parser(typer.Context(command, resilient_parsing=True))
    _, rest, given = parser.parse_args(list(arguments))
    for option, times in Counter(given).items():
        if times > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
            often = "twice" if times == 2 else f"{times} times"
            raise InputError(f"{max(option.opts, key=len)}: is given {often}, and takes one value; keep one")
    if isinstance(command, TyperGroup) and rest and rest[0] in command.commands:
        refuse_repeats(command.commands[rest[0]], rest[1:])


def within(option: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        kind = "fraction" if most <= 1 else "number"
        raise InputError(f"{option} is {value:g}; give a {kind} from {least:g} to {most:g}")
