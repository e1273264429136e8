"""The errors that users see, and the wording that they share."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_MOST_LISTED = 12
_DISK_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "free some space"),
    **dict.fromkeys((errno.EROFS, errno.EACCES, errno.EPERM), "allow access, or work in a writable folder"),
}


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the remedy."""


class NotInstalledError(InputError):
    """An optional library is missing. That says nothing of the input."""


class WorkerError(RuntimeError):
    """The bench cannot go on, through no fault of either engine."""


@contextmanager
def disk_errors() -> Iterator[None]:
    """A full or read-only disk is the user's to mend, wherever it is met."""
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_REMEDIES:
            raise
        place, remedy = error.filename or "the disk", _DISK_REMEDIES[error.errno]
        raise InputError(f"{place}: {error.strerror}; {remedy}, and run the command again") from error


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Say that a name is unknown, and what could have been meant."""
    names = list(choices)
    if not names:
        return f"unknown {kind} {name!r}; there is none to choose from"
    if len(names) <= _MOST_LISTED:
        return f"unknown {kind} {name!r}; choose from: {', '.join(names)}"
    return f"unknown {kind} {name!r}; the nearest are: {', '.join(get_close_matches(name, names, 3, 0))}"


def later_format(place: object, version: int) -> InputError:
    return InputError(f"{place}: is in format {version}, which a later release wrote; upgrade AetherJudge")


def invalid(place: object, error: "ValidationError") -> InputError:
    """Turn a failed validation into one message that names each bad field."""
    faults = []
    for fault in error.errors()[:_MOST_LISTED]:
        field = ".".join(str(part) for part in fault["loc"])
        cause = fault["msg"].removeprefix("Value error, ")
        if field in ("format", "format_version") and type(fault["input"]) is int and fault["input"] > 1:
            # Its other faults are then no mistakes.
            return later_format(place, fault["input"])
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            cause = "no such setting; check its spelling or remove it"
        elif fault["type"] == "too_long":
            cause = f"has more than the {fault.get('ctx', {})['max_length']} entries allowed; remove some"
        elif fault["type"] == "string_type" and type(fault["input"]) in (int, float):
            cause = "should be text; write it in quotes"
        elif fault["type"] in ("tuple_type", "list_type"):
            cause = "should be a list; write it in square brackets"
        faults.append(f"{field}: {cause}" if field else cause)
    return InputError(f"{place}: {'; '.join(faults)}")
