"""Adapt a user's class or function to the Engine protocol.

It is given only the arguments that it names, and may answer with a move, a list of moves or a Decision.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import Parameter
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, create_model

from aetherjudge.core.protocol import AnyGame, Decision
from aetherjudge.io.errors import InputError

_PLAIN = (int, float, str, bool)
_OBSERVED = ("observation", "obs")
"""A policy's names for its state."""


@dataclass(frozen=True)
class Recipe:
    """How to call the class or function that makes an engine."""

    factory: Callable[..., Any]
    roles: Mapping[str, str]
    """For each argument that the bench supplies, in order: `game`, `rng` or `state`."""
    by_position: tuple[str, ...]
    """The arguments that cannot be passed by name."""
    parameters: type[BaseModel]
    """Checks the other arguments, which the user sets."""
    guessed: str | None = None
    """A first argument whose name says nothing. It takes the game or, in a policy, the observation."""

    def make(self, game: AnyGame, rng: np.random.Generator, parameters: Mapping[str, Any]) -> Any:
        """Make one engine.

        Args:
            game: The game that it will play.
            rng: Its own random stream.
            parameters: The user's settings, already checked.
        """
        is_policy = (
            getattr(game, "calls_a_policy", False) and self.guessed and not isinstance(self.factory, type)
        )
        roles = {**self.roles, str(self.guessed): "state"} if is_policy else self.roles

        def call(supplied: Mapping[str, Any], state: Any = None) -> Any:
            values = {**supplied, "state": state}
            named = {**parameters, **{name: values[role] for name, role in roles.items()}}
            return self.factory(*(named.pop(name) for name in self.by_position), **named)

        if "state" not in roles.values():
            return call({"game": game, "rng": rng})
        declared = {name: getattr(self.factory, name, None) for name in ("compiled", "details", "repeatable")}
        return SimpleNamespace(decide=partial(call, {"game": game, "rng": rng}), **declared)


def recipe_of(factory: Callable[..., Any], name: str) -> Recipe:
    """Read from a factory's signature how to call it.

    Args:
        factory: A function that takes `state` serves as the engine's `decide`. Any other function, or a
            class, must return the engine.
        name: The engine's name, for messages.
    """
    try:
        arguments = list(inspect.signature(factory, eval_str=True).parameters.values())
    except NameError:
        # An annotation names something that only a type checker imports.
        arguments = [
            each.replace(annotation=each.empty) if isinstance(each.annotation, str) else each
            for each in inspect.signature(factory).parameters.values()
        ]
    except (TypeError, ValueError) as error:
        raise InputError(f"engine {name}: has no signature to read; wrap it in a Python function") from error
    named = [each for each in arguments if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    known = ("game", "rng") if isinstance(factory, type) else ("game", "rng", "state")
    roles = {each.name: each.name for each in named if each.name in known}
    if "state" in known and "state" not in roles:
        roles |= {
            each.name: "state" for each in named if each.name in _OBSERVED and each.default is each.empty
        }
    guessed = None
    if named and "game" not in roles and named[0].name not in roles and _could_be_the_game(named[0]):
        roles[guessed := named[0].name] = "game"
    by_position = tuple(each.name for each in named if each.kind is each.POSITIONAL_ONLY)
    if arguments and arguments[0].kind is Parameter.VAR_POSITIONAL and not roles:
        roles, by_position = {"game": "game", "rng": "rng"}, ("game", "rng")
    fields: dict[str, Any] = {
        each.name: (
            Any if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for each in named
        if each.name not in roles
    }
    config = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
    parameters = create_model("Parameters", __config__=config, **fields)
    return Recipe(factory, roles, by_position, parameters, None if "state" in roles.values() else guessed)


def _could_be_the_game(argument: Parameter) -> bool:
    return argument.default is argument.empty and argument.annotation not in _PLAIN


class Outside:
    """Wraps a user's engine so that `decide` always returns a Decision. Other attributes pass through."""

    def __init__(self, engine: Any, game: AnyGame) -> None:
        self.unwrapped, self._game = engine, game

    def decide(self, state: Any) -> Decision[Any]:
        return as_decision(self.unwrapped.decide(state), self._game, state)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("unwrapped"), name)


def as_decision(answer: object, game: AnyGame, state: Any) -> Decision[Any]:
    """Turn an engine's answer into a Decision, or raise if it is malformed.

    Args:
        answer: What `decide` returned: a move, a list of moves or a Decision.
        game: The game, whose legal moves tell one move from a list of them.
        state: The state that the engine was asked about.
    """
    if not isinstance(answer, Decision):
        return Decision(_as_plan(answer, game, state))
    is_listed = type(answer.plan) in (tuple, list)
    return _checked(answer, tuple(answer.plan) if is_listed else _as_plan(answer.plan, game, state))


def as_action(answer: object) -> Decision[Any]:
    """Turn a policy's answer, an action or a Decision whose plan lists one, into a Decision.

    Args:
        answer: What `decide` returned.
    """
    if not isinstance(answer, Decision):
        return Decision((answer,))
    if type(answer.plan) not in (tuple, list) or len(answer.plan) != 1:
        raise TypeError("a policy's Decision lists one action, as in Decision([action], steps)")
    return _checked(answer, tuple(answer.plan))


def _checked(answer: Decision[Any], plan: tuple[Any, ...]) -> Decision[Any]:
    steps = None if answer.steps is None else int(answer.steps)
    if steps is not None and steps < 0:
        raise ValueError(f"a decision cannot take {steps} steps")
    return Decision(plan, steps, {str(name): _count(name, count) for name, count in answer.counts.items()})


def _count(name: str, count: float) -> float:
    """Check one of a decision's counts. It may be a fraction, such as a price."""
    if not math.isfinite(figure := float(count)):
        raise ValueError(f"the count {name} is {figure}")
    return int(figure) if figure.is_integer() else figure


def _as_plan(answer: object, game: AnyGame, state: Any) -> tuple[Any, ...]:
    legal = list(game.legal_moves(state))
    moves = tuple(answer) if isinstance(answer, Sequence) and not isinstance(answer, str | bytes) else None
    if answer in legal:
        if moves and moves[0] in legal:
            raise TypeError(f"{answer!r} is both a move and a list of moves; return Decision([move, ...])")
        return (legal[legal.index(answer)],)
    if legal and type(answer) is type(legal[0]) and type(answer) not in (tuple, list):
        return (answer,)
    if moves is None:
        raise TypeError(
            f"decide must return a move, a list of moves or a Decision, not {type(answer).__name__}"
        )
    return moves


def is_compiled(engine: object, depth: int = 3) -> bool:
    """Tell whether an engine works in machine code.

    Args:
        engine: Its attribute `compiled` answers. Without one, it is compiled if it holds an engine that is.
        depth: How many levels of engines within engines to look through.
    """
    engine = getattr(engine, "unwrapped", engine)
    if isinstance(declared := getattr(engine, "compiled", None), bool):
        return declared
    held = (each for each in getattr(engine, "__dict__", {}).values() if hasattr(each, "decide"))
    return depth > 0 and any(is_compiled(each, depth - 1) for each in held)


def is_repeatable(engine: object) -> bool:
    """Tell whether an engine says that its search depends on the state alone.

    Args:
        engine: A user's must say so itself, since a subclass may add chance or memory to what it inherits.
    """
    if not isinstance(engine, Outside):
        return bool(getattr(engine, "repeatable", False))
    own = engine.unwrapped
    return "repeatable" in {**vars(type(own)), **getattr(own, "__dict__", {})} and bool(own.repeatable)
