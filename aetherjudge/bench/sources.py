"""Digests of the code that decides play. They key the trial store, and appear in no result."""

import ast
import functools
import hashlib
import importlib.util
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from aetherjudge.core.catalogue import PLAYING_CODE
from aetherjudge.core.engines.code import parsed
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import package_files

_OURS = "aetherjudge"
_CODE = (".py", ".so", ".pyd")
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "purelib", "platlib")]


def source_digests(factories: Iterable[str]) -> dict[str, str]:
    """A digest of our own playing code, and one for each outside package among the `module:factory` names."""
    digests = {_OURS: _digest(package_files(*PLAYING_CODE))}
    for name in sorted({_top_level(factory.partition(":")[0]) for factory in factories} - {_OURS}):
        if name == "__main__":
            raise InputError(
                "a worker cannot import from __main__; give an engine as the class itself, as in "
                "EngineSpec(MyEngine), and move a game into a module"
            )
        digests[name] = _digest(_with_imports(name))
    return digests


def own_modules(names: Iterable[str]) -> list[str]:
    """Those of these modules that are the user's own code, and no installed library's."""
    return [name for name in names if name and _files(_top_level(name), skip=_INSTALLED)]


def _with_imports(name: str) -> set[Path]:
    """The files of a package or module, and of the user's own code that it imports, however indirectly."""
    files: set[Path] = set()
    seen, waiting = {name, _OURS}, _files(name)
    while waiting:
        files.add(path := waiting.pop())
        for imported in (_imports(path.read_bytes()) if path.suffix == ".py" else frozenset()) - seen:
            seen.add(imported)
            waiting += _files(imported, skip=_INSTALLED)
    return files


def _files(name: str, skip: Iterable[Path] = ()) -> list[Path]:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else [])
    roots = [root for root in map(Path, places) if not any(root.is_relative_to(folder) for folder in skip)]
    return [path for root in roots for path in (root, *root.rglob("*")) if path.suffix in _CODE]


@functools.lru_cache(maxsize=256)
def _imports(source: bytes) -> frozenset[str]:
    try:
        tree = parsed(source)
    except (SyntaxError, ValueError):
        return frozenset()
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return frozenset(map(_top_level, modules))


def _top_level(module: str) -> str:
    return module.partition(".")[0]


def _digest(paths: Iterable[Path]) -> str:
    """Digest the files' names and contents but not their folders, so that moving a tree changes nothing."""
    files = sorted(hashlib.sha256(path.name.encode() + b"\0" + path.read_bytes()).digest() for path in paths)
    return hashlib.sha256(b"".join(files)).hexdigest()
