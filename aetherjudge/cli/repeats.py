"""An option that takes one value may be given only once. Typer would keep the last, in silence."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import typer
from typer.core import TyperGroup, TyperOption

from aetherjudge.io.errors import InputError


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
