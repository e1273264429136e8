"""The integers that stand for names inside kernels. A module's CODES maps the notation's words to them.

Each family is a module of its own, because Numba compiles `status.BURN` to a constant only from a module.
"""

from typing import Any


def named(namespace: dict[str, Any]) -> dict[str, int]:
    """The constants defined so far in a module, by lower-case name."""
    return {name.lower(): code for name, code in namespace.items() if name.isupper() and type(code) is int}
