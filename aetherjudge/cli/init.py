"""`aetherjudge init`."""

from pathlib import Path
from typing import Annotated

import typer

from aetherjudge.cli.output import JsonOption, show


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new workspace. No file is replaced.")],
    empty: Annotated[
        bool, typer.Option("--empty", help="Leave out our slices and reports, and start your own ledger.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a workspace: a folder with corpora, slices, notebooks and reports."""
    from aetherjudge.core.workspace import init_workspace

    written = init_workspace(folder, empty=empty)
    first = "slice new mine --candidate beam-rerank-v1" if empty else "slice run 4.2ter"
    show(
        {"workspace": str(folder), "empty": empty, "files": written},
        f"Wrote {written} files to {folder}. The manual is in its docs/. From that folder, try:\n"
        f"  aetherjudge {first}",
        as_json=as_json,
    )
