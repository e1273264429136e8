"""Digests of Python code, in which comments, layout and line ends do not count."""

import ast
import functools
import inspect
import sys
import textwrap
import threading
from collections.abc import Callable
from typing import Any

from aetherjudge.io.files import digest

_PARSING = threading.Lock()
"""Some releases of Python fail if two threads parse at once, as a Dask worker's threads would."""


def parsed(source: str | bytes) -> ast.Module:
    with _PARSING:
        return ast.parse(source)


@functools.lru_cache(maxsize=256)
def code_digest(source: str | bytes) -> str:
    return digest(ast.unparse(parsed(source)))


@functools.cache
def module_digest(module: str, without: str | None = None) -> str:
    """The digest of an imported module's code, less its function named `without`."""
    try:
        tree = parsed(inspect.getsource(sys.modules[module]))
    except (OSError, TypeError):
        return "unknown"
    tree.body = [
        each for each in tree.body if not (isinstance(each, ast.FunctionDef) and each.name == without)
    ]
    return digest(ast.unparse(tree))


def outside_code(
    name: str, *functions: Callable[..., Any], but: Callable[..., Any] | None = None
) -> dict[str, str]:
    """A slice's fingerprint entry for the user's modules that define these functions, if any.

    The function `but` is left out of its module, so that editing it moves nothing.
    """
    homes = {getattr(each, "func", each).__module__ for each in functions}
    skipped = {getattr(but, "__module__", None): getattr(but, "__name__", None)}
    digests = [
        module_digest(each, skipped.get(each))
        for each in sorted(homes)
        if not each.startswith("aetherjudge.")
    ]
    return {f"code of {name}": digest(digests)} if digests else {}


def definition_digest(defined: Callable[..., Any]) -> str | None:
    """Digest a class or function, with all else in its module that it names. None if it has no source."""
    try:
        body = parsed(inspect.getsource(sys.modules[defined.__module__])).body
    except (OSError, TypeError):
        return None
    wanted, used = {defined.__qualname__.partition(".")[0]}, list[ast.stmt]()
    while more := [each for each in body if each not in used and _defined_by(each) & wanted]:
        used += more
        wanted |= {node.id for each in more for node in ast.walk(each) if isinstance(node, ast.Name)}
    return digest([ast.unparse(each) for each in body if each in used])


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    names = (each for each in ast.walk(statement) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Store)}


def only_imports(source: str | bytes) -> bool:
    return all(isinstance(each, ast.Import | ast.ImportFrom) for each in parsed(source).body)


def nameless_digest(factory: Callable[..., Any]) -> str | None:
    """Digest a class's or function's code, ignoring its name and location. None if it has no source."""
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
