"""Engines by key. Entries name their factories as text, so that listing them imports no kernel.

A factory is called as `factory(game, rng, **parameters)`. Its annotations type the parameters.
"""

import ast
import functools
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from aetherjudge.errors import InputError, invalid, unknown
from aetherjudge.files import digest
from aetherjudge.games.protocol import AnyEngine, AnyGame, RankingEngine

Kind = Literal["production", "baseline", "candidate", "archive", "rejected"]


@dataclass(frozen=True)
class EngineEntry:
    factory: str
    kind: Kind
    summary: str
    version: str = "1"
    """Raised whenever the engine's play changes."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What sets this key apart from its factory's defaults."""


ENGINES = {
    "heuristic-baseline": EngineEntry(
        "aetherjudge.engines.heuristic:HeuristicBaseline", "baseline", "Rules of thumb, with no lookahead"
    ),
    "beam": EngineEntry("aetherjudge.engines.beam.engine:Beam", "production", "Three-round beam search"),
    "beam-rerank-v1": EngineEntry(
        "aetherjudge.engines.rerank:Rerank", "candidate", "The beam's best plans, each played to the end"
    ),
    "beam-rerank-skip-v1": EngineEntry(
        "aetherjudge.engines.rerank:Rerank",
        "candidate",
        "The reranker, skipped whenever the beam is sure",
        parameters={"top_k": 2, "early_exit": "dominance", "margin": 6},
    ),
    "beam-antiwaste-v1": EngineEntry(
        "aetherjudge.engines.antiwaste:AntiWaste", "candidate", "The beam, less wasteful Flasks and Whips"
    ),
    "beam-debt-v1": EngineEntry(
        "aetherjudge.engines.debt:DebtPenalty", "candidate", "The beam, with a penalty on damage debt"
    ),
    "mcts-archive": EngineEntry(
        "aetherjudge.engines.mcts.engine:Mcts",
        "archive",
        "Gumbel AlphaZero, with the beam's score as its value",
    ),
    "beam-dither": EngineEntry(
        "aetherjudge.engines.chance:Dither", "baseline", "One of the beam's best plans, at random"
    ),
    "random": EngineEntry("aetherjudge.engines.chance:RandomPlayer", "baseline", "Any legal move, at random"),
}


@dataclass(frozen=True)
class EngineSpec:
    """An engine and its configuration, as plain data."""

    key: str
    """A key of ENGINES, or `module:factory`."""
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @property
    def entry(self) -> EngineEntry:
        if self.key in ENGINES:
            return ENGINES[self.key]
        if ":" in self.key:
            return EngineEntry(self.key, "candidate", self.key)
        raise InputError(unknown("engine", self.key, ENGINES))

    def build(self, game: AnyGame, seed: int = 0) -> AnyEngine:
        """A new engine. `seed` starts its own random stream, and must not be the world's seed."""
        return _factory(self.entry.factory)(game, np.random.default_rng(seed), **dict(self._checked()))

    def build_ranking(self, game: AnyGame, seed: int = 0) -> RankingEngine[Any, Any]:
        """As `build`, for a wrapper that chooses among the engine's plans."""
        engine = self.build(game, seed)
        if not hasattr(engine, "top_k"):
            raise InputError(f"engine {self.key} has no top_k, so it cannot be wrapped; use base = 'beam'")
        return cast(RankingEngine[Any, Any], engine)

    def configuration(self, game: AnyGame) -> dict[str, Any]:
        """All that decides its play: version, parameters, and the engine's `details`, such as weights."""
        return {
            "factory": _home(self.entry.factory),
            "version": _version(self.entry),
            "parameters": self.settings(),
            "details": getattr(self.build(game), "details", None),
        }

    def settings(self) -> dict[str, Any]:
        """Every parameter, defaults included, as plain data. It builds no engine."""
        return self._checked().model_dump(mode="json")

    def fingerprint(self, game: AnyGame) -> str:
        return digest(self.configuration(game))

    def _checked(self) -> BaseModel:
        try:
            return _parameter_model(self.entry.factory).model_validate(
                {**self.entry.parameters, **self.parameters}
            )
        except ValidationError as error:
            raise invalid(f"engine {self.key}", error) from error


@functools.cache
def _factory(name: str) -> Callable[..., AnyEngine]:
    try:
        factory: Callable[..., AnyEngine] = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"engine {name}: cannot be imported ({error}); name it as module:factory") from error
    if not callable(factory):
        raise InputError(f"engine {name}: cannot be called; name a class or a function")
    return factory


def _version(entry: EngineEntry) -> str:
    """An outside factory may declare a `version`. If it does not, its module's code stands for one."""
    factory = _factory(entry.factory)
    if factory.__module__.partition(".")[0] == "aetherjudge":
        return entry.version
    return str(getattr(factory, "version", None) or _code_digest(factory.__module__))


@functools.cache
def _code_digest(module: str) -> str:
    """Comments, layout and line ends do not count."""
    try:
        return digest(ast.unparse(ast.parse(inspect.getsource(sys.modules[module]))))
    except (OSError, TypeError):
        return "unknown"


def _home(name: str) -> str:
    """Where a factory is defined, so that importing it under another name makes no new engine."""
    factory = _factory(name)
    home = f"{factory.__module__}:{getattr(factory, '__qualname__', '')}"
    return (
        home
        if getattr(sys.modules.get(factory.__module__), home.partition(":")[2], None) is factory
        else name
    )


@functools.cache
def _parameter_model(name: str) -> type[BaseModel]:
    parameters = list(inspect.signature(_factory(name), eval_str=True).parameters.values())[2:]
    fields: dict[str, Any] = {
        each.name: (
            Any if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for each in parameters
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    return create_model("Parameters", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)
