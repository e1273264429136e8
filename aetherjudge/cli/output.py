"""What every command shares: the `--json` option, and printing."""

import contextlib
import json
import sys
import textwrap
from collections.abc import Sequence
from typing import Annotated

import typer

COLUMNS = 100
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]


def prints_aside() -> contextlib.AbstractContextManager[object]:
    """Send what a user's engine or game prints to stderr, so that standard output stays valid JSON."""
    return contextlib.redirect_stdout(sys.stderr)


def show(data: object, text: str, *, as_json: bool) -> None:
    """Print a command's result: `data`, which is plain JSON data, or else `text`."""
    typer.echo(json.dumps(data, indent=2, allow_nan=False) if as_json else text)


def note(text: str) -> None:
    """Say something that is no part of the result. It goes to standard error."""
    typer.echo(text, err=True)


def paragraph(text: str) -> str:
    return textwrap.fill(text, COLUMNS, break_on_hyphens=False)


def bullets(title: str, lines: Sequence[str]) -> list[str]:
    """A titled list as one block of text, or no block."""
    items = [textwrap.fill(line, COLUMNS, initial_indent="  - ", subsequent_indent="    ") for line in lines]
    return ["\n".join([title, *items])] if items else []


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Plain text in aligned columns."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
