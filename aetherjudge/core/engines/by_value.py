"""Pickle and hash an engine factory that a worker cannot import, such as one from a notebook cell."""

import dis
import functools
import hashlib
import io
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from aetherjudge.io.errors import InputError

_MADE_AT_RUN_TIME = 1 << 9
_CACHED = type(functools.cache(len))
# What Python and pydantic note on a class by themselves, or derive from its source's position.
_BOOKKEEPING = (
    "__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_", "__pydantic_", "__signature__",
)  # fmt: skip


@dataclass(frozen=True)
class Packed:
    """A pickled factory, with the notebook's functions, classes and values as they were when packed."""

    digest: str
    """The same for the same code and values, in any process of one version of Python."""
    modules: tuple[str, ...] = field(repr=False, compare=False)
    """The modules that it uses. They are not pickled, so a worker must import them."""
    data: bytes = field(repr=False, compare=False)


def is_importable(thing: object) -> bool:
    module = getattr(thing, "__module__", None) or "__main__"
    found: object = sys.modules.get(module)
    for name in getattr(thing, "__qualname__", "?").split("."):
        found = getattr(found, name, None)
    return module != "__main__" and found is thing


def pack(factory: Callable[..., Any], name: str) -> Packed:
    stream, hasher = io.BytesIO(), _Hasher()
    try:
        _Pickler(stream).dump(factory)
        hasher.read(factory)
    except Exception as error:
        raise InputError(
            f"engine {name}: uses a value that cannot be sent to a worker ({error}). Open files and make "
            "games inside the engine, and use the `game` that it is given, not one of the notebook's"
        ) from error
    return Packed(hasher.hashed.hexdigest(), tuple(sorted(hasher.modules - {"__main__"})), stream.getvalue())


@functools.lru_cache(maxsize=32)
def unpack(packed: Packed) -> Callable[..., Any]:
    factory: Callable[..., Any] = pickle.loads(packed.data)
    return factory


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, _CACHED) and not is_importable(thing):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, functools.cached_property):
            return _cached_property, (thing.func, thing.attrname)
        reduced = super().reducer_override(thing)
        if reduced is not NotImplemented and reduced[0].__name__.startswith("_make_skeleton_"):
            # Without its tracking id, a class loads as a new one. With it, loading would rewrite the
            # notebook's own class, or that of another engine packed from it under other globals.
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _cached_property(function: Callable[..., Any], name: str) -> Any:
    made = functools.cached_property(function)
    made.attrname = name
    return made


class _Hasher:
    """Hashes what a pickle would hold, without what varies by kernel: file names, line numbers, set order."""

    def __init__(self, above: "_Hasher | None" = None) -> None:
        self.hashed = hashlib.sha256()
        self.modules: set[str] = above.modules if above else set()
        self._open: list[int] = above._open if above else []
        self._done: dict[int, tuple[int, object]] = dict(above._done) if above else {}

    def read(self, thing: Any) -> None:
        if type(thing) in (str, bytes, int, float, complex, bool, type(None)):
            text = thing if type(thing) is bytes else repr(thing).encode()
            self.hashed.update(f"{type(thing).__name__} {len(text)} ".encode() + text)
        elif id(thing) in self._done:
            self.read(f"definition {self._done[id(thing)][0]}")
        elif id(thing) in self._open:
            self.read(f"cycle {len(self._open) - self._open.index(id(thing))}")
        else:
            if isinstance(thing, FunctionType | type):
                self._done[id(thing)] = len(self._done), thing
            self._open.append(id(thing))
            self.hashed.update(f"({type(thing).__name__}".encode())
            for part in self._parts(thing):
                self.read(part)
            self.hashed.update(b")")
            self._open.pop()

    def _parts(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, ModuleType):
            self.modules.add(thing.__name__)
            yield thing.__name__
        elif callable(thing) and is_importable(thing):
            self.modules.add(thing.__module__)
            yield from (thing.__module__, thing.__qualname__)
        elif isinstance(thing, type) and not thing.__flags__ & _MADE_AT_RUN_TIME:
            yield thing.__qualname__
        elif isinstance(thing, FunctionType):
            yield from self._function(thing)
        elif isinstance(thing, CodeType):
            yield from (thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames, thing.co_freevars)
            yield from (thing.co_argcount, thing.co_kwonlyargcount, thing.co_flags, thing.co_exceptiontable)
        elif isinstance(thing, type):
            yield from (thing.__qualname__, thing.__bases__)
            # A copy lists them in another order, and reading a class's annotations can add an empty table.
            own = {name: each for name, each in vars(thing).items() if not name.startswith(_BOOKKEEPING)}
            yield from sorted(({"__annotations__": {}} | own).items())
        elif type(thing) in (list, tuple):
            yield from thing
        elif type(thing) is dict:
            yield from thing.items()
        elif isinstance(thing, set | frozenset):
            yield from sorted(map(self._apart, thing))
        else:
            yield from self._object(thing)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        steps = list(_instructions(function.__code__))
        self.modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__, function.__closure__)
        yield from (function.__annotations__, vars(function))
        yield {name: function.__globals__[name] for name in sorted(used & function.__globals__.keys())}

    def _object(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, _CACHED):
            yield thing.__wrapped__
        elif isinstance(thing, functools.cached_property):
            yield thing.func
        elif isinstance(thing, TypeVar):
            yield thing.__name__
        elif type(thing).__module__.startswith("numba.") and hasattr(thing, "py_func"):
            # Its own pickle holds a random id.
            yield from (thing.py_func, getattr(thing, "targetoptions", None))
        else:
            reducers: Mapping[type, Callable[[Any], Any]] = _Pickler.dispatch_table
            reduced = reducers[type(thing)](thing) if type(thing) in reducers else thing.__reduce_ex__(4)
            yield from (list(each) if isinstance(each, Iterator) else each for each in reduced)

    def _apart(self, thing: object) -> str:
        hasher = _Hasher(self)
        hasher.read(thing)
        return hasher.hashed.hexdigest()


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
