"""A program's command, as a list of words. No shell ever reads it."""

import os
import re
import shlex
from typing import Annotated

from pydantic import BeforeValidator, Field

_FOR_A_SHELL = re.compile(r"\|\|?|&&?|;|<|[12]?>.*")


def _words(command: object) -> object:
    if not isinstance(command, str):
        return command
    # A backslash is part of a path on Windows.
    words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    if operator := next(filter(_FOR_A_SHELL.fullmatch, words), None):
        raise ValueError(
            f"no shell runs it, so {operator} would be an argument; put that in a script, or give the "
            "command as a list"
        )
    return words


Command = Annotated[
    list[Annotated[str, Field(pattern=r"^[^\x00]*$", coerce_numbers_to_str=True)]],
    Field(min_length=1),
    BeforeValidator(_words),
]
"""A list, or text that is split at spaces outside quotes."""
