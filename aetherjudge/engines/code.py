"""Digests of Python code, in which comments, layout and line ends do not count."""

import ast
import inspect
import textwrap
import threading
from collections.abc import Callable
from typing import Any

from aetherjudge.files import digest

_PARSING = threading.Lock()
"""Some releases of Python fail if two threads parse at once, as those of a cluster's worker would."""


def parsed(source: str | bytes) -> ast.Module:
    with _PARSING:
        return ast.parse(source)


def code_digest(source: str | bytes) -> str:
    return digest(ast.unparse(parsed(source)))


def only_imports(source: str | bytes) -> bool:
    return all(isinstance(each, ast.Import | ast.ImportFrom) for each in parsed(source).body)


def nameless_digest(factory: Callable[..., Any]) -> str | None:
    """Of a class or a function, whatever it is called and wherever it stands. None if it has no source."""
    try:
        tree = parsed(textwrap.dedent(inspect.getsource(factory)))
    except (OSError, TypeError, SyntaxError):
        return None
    name = getattr(factory, "__name__", None)
    for node in ast.walk(tree):
        for field in ("name", "id"):
            if getattr(node, field, "") == name:
                setattr(node, field, "_")
    return digest(ast.unparse(tree))
