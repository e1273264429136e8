"""Find an engine by its key, build it, and fingerprint it.

A factory is called as `factory(game, rng, **parameters)`, omitting arguments that it does not declare. The
parameters are validated against its annotations.
"""

import contextlib
import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from aetherjudge.core import registry
from aetherjudge.core.catalogue import ENGINES, IDENTITIES, PROGRAM_PACKAGE, PROGRAMS, EngineEntry
from aetherjudge.core.engines.by_value import Packed, is_importable, pack, unpack
from aetherjudge.core.engines.code import code_digest, module_digest, nameless_digest, only_imports
from aetherjudge.core.engines.outside import Outside, Recipe, recipe_of
from aetherjudge.core.protocol import AnyEngine, AnyGame, RankingEngine
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import digest


@dataclass(frozen=True, init=False)
class EngineSpec:
    """An engine and its configuration, as plain data.

    Args:
        key: A shipped key, an entry point's name, `module:name`, or the class or function itself. One from a
            notebook or a script is copied as it is now, with the helpers and globals that it uses.
        parameters: The factory's arguments, as numbers, text, lists and dicts.
        packed: Such a copy, made earlier. Leave it out.
    """

    key: str
    parameters: Mapping[str, Any]
    packed: Packed | None
    # No field: an engine is the same, whoever names it.
    _is_recorded = False

    def __init__(
        self,
        key: str | Callable[..., Any],
        parameters: Mapping[str, Any] | None = None,
        packed: Packed | None = None,
    ) -> None:
        if not isinstance(key, str):
            key, packed = _named(key)
        vars(self).update(key=key, parameters={} if parameters is None else parameters, packed=packed)

    @property
    def entry(self) -> EngineEntry:
        if shipped := ENGINES.get(self.key) or PROGRAMS.get(self.key):
            return shipped
        if ":" in self.key:
            return EngineEntry(self.key, "candidate", self.key)
        return _installed(self.key)

    @property
    def is_outside(self) -> bool:
        """Whether it runs a user's code, either directly or inside a shipped wrapper."""
        named = (each for each in self.parameters.values() if isinstance(each, str) and each not in ENGINES)
        return (
            bool(self.packed)
            or self.key not in ENGINES
            or any(":" in each or each in registry.engines for each in named)
        )

    @property
    def is_program(self) -> bool:
        """Whether building it runs a command."""
        return self.key in PROGRAMS or self.key.startswith(PROGRAM_PACKAGE)

    def as_recorded(self) -> "EngineSpec":
        """An equal spec, marked as coming from a record and not from the user. It will run no command."""
        marked = copy.copy(self)
        vars(marked).update(_is_recorded=True)
        return marked

    def check_named(self) -> None:
        """Raise InputError if building it would run a command that only a record names."""
        if self._is_recorded and self.is_program:
            raise InputError(
                f"only the ledger names the program {self.parameters.get('command')}, so it is not run; name "
                "its engine file (a champion's with --baseline, or in a league --champion), or give its "
                "parameters in the slice"
            )

    def build(self, game: AnyGame, seed: int = 0) -> AnyEngine:
        """A new engine. If it has a method `close`, as a program has, call that when you are done.

        Args:
            game: The game that it will play.
            seed: Starts its own random stream. It must not be the world's seed.
        """
        self.check_named()
        wrap = _wrap.get()
        # A user's code gets engines as they are: it may reach into them, or search until a time is up.
        with wrapping(wrap if self._is_ours() else None):
            engine: AnyEngine = self._recipe().make(game, np.random.default_rng(seed), dict(self._checked()))
        if not callable(getattr(engine, "decide", None)):
            raise InputError(
                f"engine {self.key}: makes a {type(engine).__name__}, which has no method "
                "decide(self, state); add one"
            )
        engine = engine if self._is_ours() else Outside(engine, game)
        return wrap(self, engine, game) if wrap else engine

    def build_ranking(self, game: AnyGame, seed: int = 0) -> RankingEngine[Any, Any]:
        """Build an engine that has `top_k`, for a wrapper that chooses among its plans."""
        engine = self.build(game, seed)
        if not hasattr(engine, "top_k"):
            raise InputError(f"engine {self.key} has no top_k, so it cannot be wrapped; use base = 'beam'")
        return cast(RankingEngine[Any, Any], engine)

    def configuration(self, game: AnyGame, engine: AnyEngine | None = None) -> dict[str, Any]:
        """The factory, version, parameters and `details` (such as weights) of `engine`, or a new one."""
        settings = self.settings()
        # A program that is built here is closed as soon as it is dropped.
        details = getattr(self.build(game) if engine is None else engine, "details", None)
        if self.packed:
            origin = {"factory": self.key, "version": self.packed.digest, "by_value": True}
        else:
            origin = {"factory": self._identity(), "version": self._version()}
        return {**origin, "parameters": settings, "details": details}

    def unstarted(self) -> dict[str, Any]:
        """A substitute for `configuration`, for an engine that raises while it is built."""
        code = {"version": self.packed.digest, "by_value": True} if self.packed else {}
        factory = IDENTITIES.get(self.entry.factory, self.entry.factory)
        return {"factory": factory, "parameters": repr(self.parameters), "starts": False, **code}

    def settings(self) -> dict[str, Any]:
        """Every parameter, defaults included, as plain data. It builds no engine."""

        def refuse(value: object) -> None:
            raise TypeError(type(value).__name__)

        try:
            to_jsonable_python(dict(self.parameters), fallback=refuse)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"engine {self.key}: a parameter is not plain data ({error}); give numbers, text, lists "
                "and tables, and name anything else in the engine's code"
            ) from error
        # A default that is no data is part of the code, which the version covers.
        return self._checked().model_dump(mode="json", fallback=lambda value: type(value).__name__)

    def fingerprint(self, game: AnyGame) -> str:
        """A digest of its code or version, its parameters and its `details`.

        Args:
            game: The game to build it for.
        """
        return digest(self.configuration(game))

    def code(self) -> str | None:
        """A digest of a user's factory that survives renaming or moving it. None for a shipped factory."""
        if self._is_ours():
            return None
        return nameless_digest(self._recipe().factory) or digest(self.key)

    def alias(self) -> str | None:
        """The digest of the module that the key names, if all it does is import the factory from another."""
        with contextlib.suppress(KeyError, OSError, TypeError):
            source = inspect.getsource(sys.modules[self.entry.factory.partition(":")[0]])
            return code_digest(source) if only_imports(source) else None
        return None

    def check_factory(self) -> None:
        """Raise InputError unless the factory can be imported and called."""
        self._recipe()

    def _is_ours(self) -> bool:
        return not self.packed and self.entry.factory.startswith("aetherjudge.")

    def _recipe(self) -> Recipe:
        name = self.entry.factory
        return _unpacked_recipe(name, self.packed) if self.packed else _imported_recipe(self._factory(), name)

    def _factory(self) -> Callable[..., AnyEngine]:
        return _imported(self.key, self.entry.factory)

    def _version(self) -> str:
        """The catalogue's version for a shipped factory; else its `version`, or a digest of its module."""
        factory = self._factory()
        if factory.__module__.partition(".")[0] == "aetherjudge":
            return self.entry.version
        return str(getattr(factory, "version", None) or module_digest(factory.__module__))

    def _identity(self) -> str:
        """Where the factory is defined, so that importing it under another name makes no new engine."""
        factory = self._factory()
        name = getattr(factory, "__qualname__", "")
        is_defined_there = getattr(sys.modules.get(factory.__module__), name, None) is factory
        home = f"{factory.__module__}:{name}" if is_defined_there else self.entry.factory
        return IDENTITIES.get(home, home)

    def _checked(self) -> BaseModel:
        try:
            # A copy, or an engine that changes a list would change it for its next trial.
            given = copy.deepcopy({**self.entry.parameters, **self.parameters})
            return self._recipe().parameters.model_validate(given)
        except ValidationError as error:
            unset = any(each["type"] == "missing" and len(each["loc"]) == 1 for each in error.errors())
            remedy = ". Set that parameter or, if it stands for the random stream, name it rng" * unset
            raise InputError(f"{invalid(f'engine {self.key}', error)}{remedy}") from error


Wrap = Callable[[EngineSpec, AnyEngine, AnyGame], AnyEngine]
_wrap: ContextVar[Wrap | None] = ContextVar("wrap", default=None)


@contextlib.contextmanager
def wrapping(wrap: Wrap | None) -> Iterator[None]:
    """Pass each engine that is built meanwhile through `wrap`, and those that a shipped wrapper builds."""
    token = _wrap.set(wrap)
    try:
        yield
    finally:
        _wrap.reset(token)


def _named(factory: object) -> tuple[str, Packed | None]:
    if not callable(factory):
        raise InputError(
            f"engine: a {type(factory).__name__} cannot be built afresh for each trial; give a class or a "
            "function, not an instance, as in EngineSpec(MyEngine, {'depth': 2})"
        )
    inner = factory.func if isinstance(factory, functools.partial) else factory
    key = f"{inner.__module__}:{getattr(inner, '__qualname__', type(inner).__name__)}"
    return key, None if is_importable(factory) else pack(factory, key)


def _installed(key: str) -> EngineEntry:
    if key.lower().endswith(".toml"):
        raise InputError(
            f"engine {key}: an engine file cannot stand here; `aetherjudge slice new ID --candidate {key}` "
            "copies it into a slice"
        )
    offer = registry.engines.offer(key)
    return EngineEntry(offer.target, "candidate", f"{offer.target}, from {offer.package}", offer.version)


@functools.lru_cache(maxsize=256)
def _unpacked_recipe(name: str, packed: Packed) -> Recipe:
    return recipe_of(unpack(packed), name)


_imported_recipe = functools.cache(recipe_of)


@functools.cache
def _imported(key: str, target: str) -> Callable[..., AnyEngine]:
    """Import a factory. `target` is in the cache key because an entry point can change what `key` means."""
    factory: Callable[..., AnyEngine] = registry.engines.load(target if key in PROGRAMS else key)
    if not callable(factory):
        raise InputError(f"engine {target}: cannot be called; name a class or a function")
    return factory
