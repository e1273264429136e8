"""Noticing that Python objects were changed, and putting them back.

A game may keep counters and caches, so a seal leaves out what an object's own methods assign, containers
that are private or still empty, and attributes that are merely new.
"""

import dis
import functools
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

_LIBRARIES = sys.stdlib_module_names - {"__main__"} | {"numba", "numpy", "pydantic", "pydantic_core"}
_MOST_PARTS = 50_000
_ATOMS = frozenset((str, int, float, bool, bytes, type(None), FunctionType))
_ABSENT = object()


class _Part(NamedTuple):
    place: str
    owner: Any
    """The instance, class or module whose attributes these are; None for a container."""
    free: frozenset[str] = frozenset()


class Seal:
    """Over an object, its class and the objects that it holds; if `deep`, over all that it leads to."""

    def __init__(self, root: object, place: str, *, deep: bool = True) -> None:
        self._deep = deep
        self._parts: list[_Part] = []
        self._live: list[Any] = []
        self._kept: list[Any] = []
        self._restless: set[int] = set()
        seen, waiting = set(), [(root, place, True)]
        while waiting and len(self._parts) < _MOST_PARTS:
            thing, place, descend = waiting.pop()
            if type(thing) not in _ATOMS and id(thing) not in seen:
                seen.add(id(thing))
                waiting += self._add(thing, place, descend)
        self._expected = self._kept.copy()

    def broken(self) -> str | None:
        """The place of one change, if there is any."""
        return next((place for place, _, _ in self._changes()), None)

    def restore(self) -> None:
        """In place, so that every cache that shares a part is mended with it."""
        for _, index, name in list(self._changes()):
            owner, live, kept = self._parts[index].owner, self._live[index], self._kept[index]
            if name is None:
                live.clear()
                (live.extend if isinstance(live, list) else live.update)(kept)
            elif isinstance(owner, type):
                setattr(owner, name, kept[name]) if name in kept else delattr(owner, name)
            elif name in kept:
                live[name] = kept[name]
            else:
                del live[name]

    def excuse(self) -> None:
        """Stop watching whatever has changed so far: call it after the object's own use of itself."""
        for _, index, name in list(self._changes()):
            if name is None:
                self._kept[index] = self._expected[index] = self._live[index]
            else:
                self._parts[index] = self._parts[index]._replace(free=self._parts[index].free | {name})

    def _changes(self) -> Iterator[tuple[str, int, str | None]]:
        # Comparing whole lists runs in C. A part that has ever differed is left out, and read by name.
        if not _same(self._live, self._expected):
            for index, live in enumerate(self._live):
                if not _same(live, self._expected[index]):
                    self._restless.add(index)
                    self._expected[index] = live
        for index in sorted(self._restless):
            (place, owner, free), live, kept = self._parts[index], self._live[index], self._kept[index]
            if _same(live, kept):
                continue
            if owner is None:
                yield place, index, None
                continue
            for name in sorted({*live, *kept} - free, key=str):
                if _same(live.get(name, _ABSENT), kept.get(name, _ABSENT)) or str(name).startswith("__"):
                    continue
                if name in kept or _shadows(owner, name):
                    yield f"{place}.{name}", index, name

    def _add(self, thing: Any, place: str, descend: bool) -> Iterator[tuple[object, str, bool]]:
        if type(thing) in (dict, list, set):
            if not (thing and descend):
                return
            self._keep(_Part(place, None), thing)
        if type(thing) is dict:
            yield from ((value, f"{place}[{key!r}]", True) for key, value in thing.items())
        elif isinstance(thing, list | tuple) and descend:
            yield from ((x, f"{place}[{n}]", True) for n, x in enumerate(thing) if type(x) not in _ATOMS)
        if isinstance(thing, type | ModuleType):
            if isinstance(thing, type) and _is_own(thing):
                yield from self._add_class(thing)
            return
        kind: type = type(thing)
        if not _is_own(kind):
            return
        yield kind, place, True
        if isinstance(attributes := getattr(thing, "__dict__", None), dict):
            self._keep(_Part(place, thing, free := _assigned(kind)), attributes)
            if descend:
                yield from self._inside(attributes, place, free)

    def _add_class(self, kind: type) -> Iterator[tuple[object, str, bool]]:
        self._keep(_Part(kind.__name__, kind, free := _assigned(kind)), vars(kind))
        yield from ((base, base.__name__, True) for base in kind.__bases__)
        if not self._deep:
            return
        yield from self._inside(vars(kind), kind.__name__, free)
        if module := sys.modules.get(kind.__module__):
            free, names = _assigned_globals(module), vars(module)
            if not any(live is names for live in self._live):
                self._keep(_Part(module.__name__, module, free), names)
            used = {name: names[name] for name in _mentioned(kind) if name in names}
            tables = {name: each for name, each in used.items() if type(each) in (dict, list, set)}
            yield from self._inside(tables, module.__name__, free)

    def _inside(
        self, attributes: Mapping[str, Any], place: str, free: frozenset[str]
    ) -> Iterator[tuple[object, str, bool]]:
        for name, value in list(attributes.items()):
            if type(value) not in _ATOMS and name not in free and not name.startswith("__"):
                yield value, f"{place}.{name}", self._deep and not name.startswith("_")

    def _keep(self, part: _Part, live: Any) -> None:
        self._parts.append(part)
        self._live.append(live)
        self._kept.append(live.copy())


def _same(live: object, kept: object) -> bool:
    try:
        return live is kept or bool(live == kept)
    except Exception:
        # Such as an array, which is compared only if it was replaced.
        return False


@functools.cache
def _is_own(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in _LIBRARIES


def _shadows(owner: object, name: str) -> bool:
    """Whether a new attribute hides a method, or another attribute of a class."""
    classes = owner.__mro__[1:] if isinstance(owner, type) else type(owner).__mro__
    hidden = next((vars(each)[name] for each in classes if name in vars(each)), _ABSENT)
    return hidden is not _ABSENT and not isinstance(hidden, functools.cached_property)


@functools.cache
def _assigned(kind: type) -> frozenset[str]:
    """The attributes that a class's methods assign once an instance is built."""
    codes = [code for base in kind.__mro__ if _is_own(base) for code in _codes(base)]
    return _stored([each for each in codes if each.co_name not in ("__init__", "__post_init__")], "ATTR")


@functools.cache
def _mentioned(kind: type) -> list[str]:
    return sorted({name for code in _codes(kind) for name in code.co_names})


@functools.cache
def _assigned_globals(module: ModuleType) -> frozenset[str]:
    own = (each for each in vars(module).values() if isinstance(each, type | FunctionType))
    codes = [code for each in own if each.__module__ == module.__name__ for code in _codes(each)]
    return _stored(codes, "GLOBAL")


def _stored(codes: list[CodeType], scope: str) -> frozenset[str]:
    steps = (step for code in codes for step in dis.get_instructions(code))
    return frozenset(step.argval for step in steps if step.opname in (f"STORE_{scope}", f"DELETE_{scope}"))


def _codes(thing: object) -> Iterator[CodeType]:
    """The code of a function, or of a class's methods, with all that is nested in it."""
    if isinstance(thing, CodeType):
        yield thing
        parts = [each for each in thing.co_consts if isinstance(each, CodeType)]
    elif isinstance(thing, type):
        parts = [each for each in vars(thing).values() if not isinstance(each, type)]
    elif callable(thing) or isinstance(thing, property | classmethod | functools.cached_property):
        names = ("__code__", "__wrapped__", "fget", "fset", "func")
        found = (getattr(thing, name, None) for name in names)
        parts = [each for each in found if isinstance(each, CodeType | FunctionType)]  # type: ignore[misc]
    else:
        parts = []
    for part in parts:
        yield from _codes(part)
