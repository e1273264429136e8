"""Games that run their own episodes. An engine is then a policy: from an observation, it gives an action."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from aetherjudge.core.engines.code import definition_digest
from aetherjudge.core.measures import Measures
from aetherjudge.io.files import digest

Policy = Callable[..., Any]
_SEEDS = 2**31
"""The most that every library's `seed` accepts."""


class IllegalActionError(Exception):
    """A policy gave an action that its game does not have."""


class Episodes:
    """A game whose snapshots are seeds, and whose score is the return of one episode.

    Args:
        run: Plays an episode with the keyword arguments `policy` and `seed`, and returns its score.
        rules: A digest of what decides play.
    """

    chain_steps = ("score",)
    # A policy that lasts longer decides more often, and is no dearer for that.
    measures = Measures(guards=("defeats_saved",), cost_basis="per_decision")
    opening_moves = 0
    calls_a_policy = True
    """Read by `core.engines`, which this module imports, so that it cannot ask for the class."""

    def __init__(self, run: Callable[..., float], rules: str) -> None:
        self.run, self._rules = run, rules

    def start(self, seed: int) -> int:
        return seed % _SEEDS

    def outcome(self, state: int) -> None:
        return None

    def encode(self, state: int) -> dict[str, Any]:
        return {"seed": state}

    def decode(self, data: Mapping[str, Any]) -> int:
        if type(seed := data["seed"]) is not int:
            raise TypeError(f"its seed, {seed!r}, is no whole number")
        return seed

    def fingerprints(self) -> dict[str, str]:
        return {"rules": self._rules}

    def world_notes(self) -> dict[str, str]:
        return dict.fromkeys(("exact", "sampled"), "Each episode has a seed, which both policies meet")


def is_episode_function(found: object, options: Collection[str]) -> bool:
    """Whether this is a function of a policy and a seed. A game's factory needs only its `options`."""
    return inspect.isfunction(found) and len(_needed(found, options)) == 2


def episodes_of(function: Callable[..., float], /, **options: Any) -> Episodes:
    """The game that a function of a policy and a seed plays. `options` are its other arguments."""
    takes_seed_first = _needed(function, options)[0] == "seed"
    bound = partial(function, **options)

    def run(policy: Policy, seed: int) -> float:
        return bound(seed, policy) if takes_seed_first else bound(policy, seed)

    return Episodes(run, digest([definition_digest(function), repr(sorted(options.items()))]))


def _needed(function: Callable[..., Any], options: Collection[str]) -> list[str]:
    return [
        name
        for name, each in inspect.signature(function).parameters.items()
        if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD and name not in options
    ]
