"""`aetherjudge corpus reconcile`."""

from dataclasses import asdict
from typing import Annotated

import typer

from aetherjudge.cli.options import ContentOption
from aetherjudge.cli.output import JsonOption, note, show
from aetherjudge.cli.workspace import named_folder


def reconcile(
    recording: Annotated[str, typer.Argument(metavar="ID", help="A recording's id, or its folder.")],
    rules: Annotated[
        str | None, typer.Option(help="A preset or a rules file. By default, the recording's own.")
    ] = None,
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild a recording's corpus, capture and observed tables from its frames, as after a kill."""
    from aetherjudge.aethermancer.live.recording import recorder

    summary = recorder.reconcile(
        named_folder(recording), rules=rules, content=content, say=note, progress=True
    )
    show(asdict(summary), str(summary), as_json=as_json)
