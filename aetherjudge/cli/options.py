"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from aetherjudge.errors import InputError

RulesOption = Annotated[str, typer.Option(help="A preset (`game` or `paper`), or a rules file.")]
ContentOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", exists=True, file_okay=False, help="Your own tables, to lay over ours."),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play the pairs on this Dask scheduler's workers.")
]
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
