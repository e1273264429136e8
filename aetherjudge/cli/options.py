"""The options that choose the rules and the content."""

from pathlib import Path
from typing import Annotated

import typer

RulesOption = Annotated[str, typer.Option(help="A preset (`game` or `paper`), or a rules file.")]
ContentOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", exists=True, file_okay=False, help="Your own tables, to lay over ours."),
]
