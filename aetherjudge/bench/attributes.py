"""Saving an object's attributes, to notice later that they changed and to put them back.

Loading a game again does not mend its class, its module's constants or the tables in its caches, since
every game object in the process shares those.
"""

import functools
import itertools
import sys
from collections import deque
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

_LIBRARIES = sys.stdlib_module_names - {"__main__"} | {"numba", "numpy", "pydantic", "pydantic_core"}
_ATOMS = frozenset((str, int, float, bool, bytes, type(None), FunctionType))
_ABSENT = object()
_MOST_CONTAINERS = 50_000


class _Container(NamedTuple):
    place: str
    """How to reach it, such as `game.rules`."""
    contents: Any
    """A list, a set, a dict, or the `vars` of `owner`."""
    owner: Any = None


class SavedAttributes:
    """Shallow copies of all that an object leads to: attributes, containers, classes and their modules.

    What is likely to be a cache or a counter is left out: a container that is private or empty, an attribute
    that is new, or private and None, and a module's variables, which are None or not named in capitals.

    Args:
        root: The object.
        place: Its name, for messages.
        deep: If false, save only its own attributes, those of the objects that it holds, and their classes.
    """

    def __init__(self, root: object, place: str, *, deep: bool = True) -> None:
        self._containers = list(itertools.islice(_reachable(root, place, deep), _MOST_CONTAINERS))
        self._owners = {id(each.owner) for each in self._containers}
        self._live = [each.contents for each in self._containers]
        self._saved = [each.copy() for each in self._live]
        self._expected = self._saved.copy()
        self._accepted: dict[int, set[str | None]] = {}
        """For each container that has ever differed, the names to ignore. None stands for all of it."""

    def __contains__(self, thing: object) -> bool:
        return id(thing) in self._owners

    def changed(self) -> str | None:
        """The place of one change, if there is any."""
        for index, name in self._changes():
            return self._containers[index].place + (f".{name}" if name else "")
        return None

    def replaced_method(self) -> str | None:
        """The place of one method that was replaced, hidden or deleted, if there is any."""
        for index, name in self._changes():
            place, _, owner = self._containers[index]
            kind = owner if isinstance(owner, type) else type(owner)
            definitions = [self._saved[index] if each is owner else vars(each) for each in kind.__mro__]
            if name and any(isinstance(each.get(name), FunctionType) for each in definitions):
                return f"{place}.{name}"
        return None

    def accept(self) -> None:
        """Stop watching whatever has changed so far."""
        for index, name in list(self._changes()):
            self._accepted[index].add(name)

    def restore(self) -> None:
        """Undo every change in place, so that whatever shares a container is mended too."""
        for index, name in list(self._changes()):
            (_, live, owner), saved = self._containers[index], self._saved[index]
            if name is None:
                live.clear()
                (live.extend if isinstance(live, list) else live.update)(saved)
            elif isinstance(owner, type):
                setattr(owner, name, saved[name]) if name in saved else delattr(owner, name)
            elif name in saved:
                live[name] = saved[name]
            else:
                del live[name]

    def _changes(self) -> Iterator[tuple[int, str | None]]:
        # One comparison of two lists runs in C. A container that has once differed is compared with itself
        # there, and is looked at name by name below.
        if not _same(self._live, self._expected):
            for index, live in enumerate(self._live):
                if not _same(live, self._expected[index]):
                    self._accepted[index], self._expected[index] = set(), live
        for index, accepted in self._accepted.items():
            (_, live, owner), saved = self._containers[index], self._saved[index]
            if None in accepted:
                continue
            # Keeping up with what is ignored lets the next comparison settle the usual case.
            for name in accepted:
                saved[name] = live.get(name)
            if _same(live, saved):
                continue
            if owner is None:
                yield index, None
                continue
            for name in sorted({*live, *saved} - accepted, key=str):
                if _same(live.get(name, _ABSENT), was := saved.get(name, _ABSENT)):
                    continue
                if _is_watched(owner, name, was):
                    yield index, name
                else:
                    accepted.add(name)


def _reachable(root: object, place: str, deep: bool) -> Iterator[_Container]:
    """Nearest first. Of a private attribute, only its own attributes and its class are reached."""
    seen, queue = set(), deque([(root, place, True)])
    while queue:
        thing, place, public = queue.popleft()
        kind: type = type(thing)
        if kind in _ATOMS or id(thing) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, type):
            if not _is_own(thing):
                continue
            queue += [(base, base.__name__, deep) for base in thing.__bases__]
            if deep:
                queue.append((sys.modules.get(thing.__module__), thing.__module__, True))
        elif _is_own(kind):
            queue.append((kind, kind.__name__, deep))
        if isinstance(thing, type | ModuleType) or (_is_own(kind) and hasattr(thing, "__dict__")):
            yield _Container(place, vars(thing), thing)
            queue += [
                (value, f"{place}.{name}", deep and not name.startswith("_"))
                for name, value in (vars(thing).items() if public else ())
                if not (type(value) in _ATOMS or isinstance(value, type | ModuleType))
                and _is_watched(thing, name, value)
            ]
        if deep and public and isinstance(thing, dict | list | set | tuple):
            if thing and kind in (dict, list, set):
                yield _Container(place, thing)
            items = thing.items() if isinstance(thing, dict) else enumerate(thing)
            queue += [
                (value, f"{place}[{key!r}]", True)
                for key, value in items
                if not (type(value) in _ATOMS or isinstance(value, ModuleType))
            ]


def _is_watched(owner: object, name: str, saved: object) -> bool:
    if str(name).startswith("__"):
        return False
    if saved is _ABSENT:
        # A new attribute matters only if it hides one of a class, such as a method.
        classes = owner.__mro__[1:] if isinstance(owner, type) else type(owner).__mro__
        hidden = next((vars(each)[name] for each in classes if name in vars(each)), None)
        return hidden is not None and not isinstance(hidden, functools.cached_property)
    if isinstance(owner, ModuleType):
        return saved is not None and (name.isupper() or callable(saved))
    return saved is not None or not name.startswith("_")


def _same(live: object, saved: object) -> bool:
    try:
        return live is saved or bool(live == saved)
    except Exception:
        # An array that was replaced has no single truth value.
        return False


@functools.cache
def _is_own(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in _LIBRARIES
