"""Gymnasium's environments, as episodes."""

from typing import Any

import numpy as np

from aetherjudge.core.episodes import Episodes, IllegalActionError, Policy
from aetherjudge.core.games import episodes_profile
from aetherjudge.io.errors import InputError, NotInstalledError
from aetherjudge.io.files import digest


class Gym(Episodes):
    """`name` is an environment's id. A policy may read `observation_space` and `action_space` here."""

    def __init__(self, name: str, **options: object) -> None:
        place = f"game gym:{name}"
        if options:
            raise InputError(f"{place}: has no {min(options)}; to set it up, write a function that plays it")
        # Gymnasium would import the module, and a name can come from a corpus.
        if ":" in name:
            raise InputError(f"{place}: names a module; write a function that imports and plays it")
        self._gymnasium, self._name = _import_gymnasium(), name
        try:
            with self._make() as env:
                self.observation_space, self.action_space = env.observation_space, env.action_space
                rules = [env.spec.id, env.spec.max_episode_steps, repr(sorted(env.spec.kwargs.items()))]
        except (self._gymnasium.error.Error, ImportError) as error:
            raise InputError(f"{place}: Gymnasium cannot make it ({error}); correct its id") from error
        super().__init__(self._episode, digest(rules))

    def random_action(self, rng: np.random.Generator) -> Any:
        self.action_space.seed(int(rng.integers(2**31)))
        return self.action_space.sample()

    def _make(self) -> Any:
        return self._gymnasium.make(self._name, disable_env_checker=True)

    def _episode(self, policy: Policy, seed: int) -> float:
        total, is_over = 0.0, False
        with self._make() as env:
            observation, _ = env.reset(seed=seed)
            while not is_over:
                observation, reward, terminated, truncated, _ = env.step(self._checked(policy(observation)))
                total, is_over = total + float(reward), terminated or truncated
        return total

    def _checked(self, action: Any) -> Any:
        """The action as the environment takes it. One beyond a Box's bounds is the environment's to clip."""
        space, spaces = self.action_space, self._gymnasium.spaces
        try:
            if isinstance(space, spaces.Box):
                given = np.asarray(action, space.dtype).reshape(space.shape)
                if np.isfinite(given).all():
                    return given
            elif isinstance(space, spaces.Discrete):
                if (given := np.asarray(action).item()) == int(given) and space.contains(int(given)):
                    return int(given)
            elif space.contains(action):
                return action
        except (TypeError, ValueError, OverflowError):
            pass
        raise IllegalActionError(f"{action!r} is no action of {space}")


def _import_gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError as error:
        raise NotInstalledError(
            "Gymnasium is not installed; add the extra `gym`, with `make setup` in a checkout, "
            "or else `pip install gymnasium`"
        ) from error
    return gymnasium


PROFILE = episodes_profile(Gym, libraries=("gymnasium",))
